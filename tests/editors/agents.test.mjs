// The MCP offer against a stand-in for each kind of editor. vscode.test.mjs tries it in a real one.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { buildSync } from "esbuild";

const [{ text }] = buildSync({
  entryPoints: [join(import.meta.dirname, "../../extension/src/agents.ts")],
  bundle: true,
  platform: "node",
  external: ["vscode"],
  write: false,
}).outputFiles;
const folder = { scheme: "file", fsPath: import.meta.dirname };

function offer(registerMcpServerDefinitionProvider, isTrusted = true) {
  const listen = () => ({ dispose() {} });
  const settings = { profile: "fast", references: ["..", "missing"] };
  const vscode = {
    lm: { registerMcpServerDefinitionProvider },
    EventEmitter: class {},
    McpStdioServerDefinition: class {
      constructor(label, command, args, env, version) {
        Object.assign(this, { label, command, args, env, version });
      }
    },
    workspace: {
      isTrusted,
      workspaceFolders: [{ uri: folder }, { uri: { scheme: "vscode-vfs", fsPath: "/remote" } }],
      getConfiguration: () => ({ get: (name, otherwise) => settings[name] ?? otherwise }),
      onDidChangeWorkspaceFolders: listen,
      onDidGrantWorkspaceTrust: listen,
      onDidChangeConfiguration: listen,
    },
  };
  const env = { ...process.env, PATH: undefined, ADDED: "1" };
  const executable = async () => ({ command: "python", args: ["-m", "clonelens"], options: { env } });
  const [module, builtIn] = [{}, createRequire(import.meta.url)];
  new Function("module", "require", text)(module, (name) => (name === "vscode" ? vscode : builtIn(name)));
  return module.exports.offerToAgents({ executable, onRestart: listen }, "1.2.3", { info() {} });
}

function definitions(isTrusted) {
  let provider;
  offer((_, given) => (provider = given), isTrusted);
  return provider.provideMcpServerDefinitions();
}

test("the server gets the folders, the settings and what differs in the environment", async () => {
  const library = join(folder.fsPath, "..");
  assert.deepEqual(structuredClone(await definitions(true)), [
    {
      label: "clonelens",
      command: "python",
      args: ["-m", "clonelens", "mcp", folder.fsPath, `--against=${library}`, "--profile=fast"],
      env: { PATH: null, ADDED: "1" },
      version: "1.2.3",
      cwd: folder,
    },
  ]);
});

test("an untrusted workspace is offered nothing", async () => {
  assert.deepEqual(await definitions(false), []);
});

test("an editor that lacks the API, or has it only as a proposal, still activates", () => {
  assert.deepEqual(offer(undefined), []);
  assert.deepEqual(
    offer(() => assert.fail("CANNOT use API proposal")),
    [],
  );
});
