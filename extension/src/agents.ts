/** Offers `clonelens mcp` to the editor's agents, where the editor has any. */

import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { withHome } from "./environment";

/** These came with VS Code 1.101, and the extension runs on older ones too. */
interface Definition {
  cwd?: vscode.Uri;
}
type Variables = Record<string, string | null>;
interface McpApi {
  McpStdioServerDefinition?: new (
    label: string,
    command: string,
    args: string[],
    env: Variables,
    version: string,
  ) => Definition;
  lm: {
    registerMcpServerDefinitionProvider?(
      id: string,
      provider: {
        onDidChangeMcpServerDefinitions: vscode.Event<void>;
        provideMcpServerDefinitions(): Promise<Definition[]>;
      },
    ): vscode.Disposable;
  };
}

export function offerToAgents(connection: Connection, version: string, log: vscode.LogOutputChannel) {
  try {
    return register(connection, version);
  } catch (error) {
    // VS Code 1.100 has the API as a proposal, and throws when an extension uses it.
    log.info(`This editor takes no MCP server from an extension: ${String(error)}`);
    return [];
  }
}

function register(connection: Connection, version: string): { dispose(): unknown }[] {
  const { McpStdioServerDefinition, lm } = vscode as unknown as McpApi;
  if (!McpStdioServerDefinition || !lm.registerMcpServerDefinitionProvider) {
    return [];
  }
  const changes = new vscode.EventEmitter<void>();
  const changed = () => changes.fire();
  const provider = lm.registerMcpServerDefinitionProvider("clonelens.mcp", {
    onDidChangeMcpServerDefinitions: changes.event,
    async provideMcpServerDefinitions() {
      const executable = await connection.executable();
      const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
      const roots = folders.map(({ uri }) => uri.fsPath);
      if (!executable || !folders[0] || !vscode.workspace.isTrusted) {
        return [];
      }
      const { command, args = [], options } = executable;
      const all = [...args, "mcp", ...roots, ...flagsFrom(folders[0].uri.fsPath)];
      const env = differences(options?.env as NodeJS.ProcessEnv | undefined);
      const definition = new McpStdioServerDefinition("clonelens", command, all, env, version);
      definition.cwd = folders[0].uri;
      return [definition];
    },
  });
  return [
    provider,
    changes,
    connection.onRestart(changed),
    vscode.workspace.onDidChangeWorkspaceFolders(changed),
    vscode.workspace.onDidGrantWorkspaceTrust(changed),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("clonelens") && changed(),
    ),
  ];
}

/** The language server names a missing library, so here it is only left out. */
function flagsFrom(root: string): string[] {
  const settings = vscode.workspace.getConfiguration("clonelens");
  const libraries = settings.get<string[]>("references", []).map((one) => path.resolve(root, withHome(one)));
  const [profile, modelDir] = [settings.get("profile", ""), settings.get("modelDir", "")];
  return [
    ...libraries.filter((one) => existsSync(one)).map((one) => `--against=${one}`),
    ...(profile ? [`--profile=${profile}`] : []),
    ...(modelDir ? [`--model-dir=${modelDir}`] : []),
  ];
}

/** The editor stores a definition, so it gets only what differs from its own environment. Null removes. */
function differences(wanted = process.env): Variables {
  const names = Object.keys({ ...process.env, ...wanted }).filter(
    (name) => wanted[name] !== process.env[name],
  );
  return Object.fromEntries(names.map((name) => [name, wanted[name] ?? null]));
}
