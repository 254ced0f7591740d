/** Which clonelens runs: the user's own, or the wheel that we carry, in a private environment. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";

const PYTHON_VERSIONS = ">=3.11,<3.14";
const READY = "ready";
const KEPT_MILLISECONDS = 14 * 24 * 3600 * 1000;
const IS_WINDOWS = process.platform === "win32";
/** These would point uv or Python at the project's interpreter or its packages. */
const PROJECT_VARIABLES =
  /^(VIRTUAL_ENV|CONDA_PREFIX|PYENV_VERSION|PYTHON[A-Z]+|UV_(PYTHON|SYSTEM_PYTHON|PROJECT.*|WORKING_DIR.*))$/i;

export class SetupError extends Error {}

/** A subcommand goes after its arguments. */
export async function serverExecutable(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  onInstall: () => void,
): Promise<Executable> {
  const storage = context.globalStorageUri.fsPath;
  await fs.mkdir(storage, { recursive: true });
  // Windows looks for a program in the working directory first.
  const cwd = (vscode.workspace.isTrusted && vscode.workspace.workspaceFolders?.[0]?.uri.fsPath) || storage;
  const chosen = vscode.workspace.getConfiguration("clonelens").get("path", "").trim();
  if (chosen) {
    const command = withHome(chosen);
    if (!path.isAbsolute(command) && path.basename(command) !== command) {
      throw new SetupError(`clonelens.path is relative (${chosen}). Give an absolute path, or clear it.`);
    }
    return { command, options: { cwd } };
  }
  const environment = await privateEnvironment(
    context.asAbsolutePath("extension/dist"),
    storage,
    log,
    onInstall,
  );
  const args = ["-P", "-m", "clonelens"];
  return { command: pythonOf(environment), args, options: { cwd, env: isolatedVariables() } };
}

export function withHome(given: string): string {
  return given.replace(/^~(?=[/\\])/, () => homedir());
}

/** Each attempt has a folder of its own, so a second window or a failure never spoils a working one. */
async function privateEnvironment(
  carried: string,
  storage: string,
  log: vscode.LogOutputChannel,
  onInstall: () => void,
): Promise<string> {
  const wheelName = (await fs.readdir(carried)).find((name) => name.endsWith(".whl"));
  if (!wheelName) {
    throw new SetupError("This build of the extension carries no server. Set clonelens.path.");
  }
  const wheel = path.join(carried, wheelName);
  const digest = createHash("sha256").update(await fs.readFile(wheel));
  const prefix = `server-${digest.digest("hex").slice(0, 12)}-`;
  const folders = (await fs.readdir(storage)).map((name) => path.join(storage, name));
  let environment = folders.find(
    (folder) =>
      path.basename(folder).startsWith(prefix) &&
      existsSync(path.join(folder, READY)) &&
      existsSync(pythonOf(folder)),
  );
  if (!environment) {
    onInstall();
    environment = await fs.mkdtemp(path.join(storage, prefix));
    await install(path.join(carried, IS_WINDOWS ? "uv.exe" : "uv"), wheel, environment, log);
  }
  await fs.utimes(environment, new Date(), new Date());
  void Promise.allSettled(folders.map(removeIfUnused));
  return environment;
}

async function install(uv: string, wheel: string, environment: string, log: vscode.LogOutputChannel) {
  const steps: [string, string[]][] = [
    ["finding a Python", ["venv", "--no-project", "--python", PYTHON_VERSIONS, environment]],
    ["installing packages", ["pip", "install", "--python", pythonOf(environment), wheel]],
  ];
  const title = "Setting up clonelens (once)";
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  await vscode.window.withProgress(options, async (progress, token) => {
    const abort = new AbortController();
    token.onCancellationRequested(() => abort.abort());
    const how = { cwd: path.dirname(environment), env: isolatedVariables(), signal: abort.signal };
    try {
      for (const [message, args] of steps) {
        progress.report({ message });
        const running = promisify(execFile)(uv, ["--color=never", "--system-certs", ...args], how);
        running.child.stderr?.on("data", (text: string) => {
          log.info(text.trimEnd());
          progress.report({ message: /^Downloading .*/m.exec(text)?.[0] });
        });
        await running;
      }
      await fs.writeFile(path.join(environment, READY), "");
    } catch (error) {
      await fs.rm(environment, { recursive: true, force: true, maxRetries: 3 });
      throw token.isCancellationRequested ? new vscode.CancellationError() : failureOf(error);
    }
  });
}

function failureOf(error: unknown): SetupError {
  const { stderr, message } = error as Error & { stderr?: string };
  const cause = /^\s*(?:error:|×) (.*)/m.exec(stderr ?? "")?.[1] ?? message.split("\n")[0] ?? "";
  return new SetupError(
    `Could not set up clonelens: ${cause.replace(/[.:]$/, "")}. The first start needs to reach PyPI. ` +
      "Check the connection and retry, or install clonelens yourself and set clonelens.path.",
  );
}

async function removeIfUnused(folder: string): Promise<void> {
  if (
    path.basename(folder).startsWith("server-") &&
    (await fs.stat(folder)).mtimeMs < Date.now() - KEPT_MILLISECONDS
  ) {
    await fs.rm(folder, { recursive: true, force: true });
  }
}

function pythonOf(environment: string): string {
  return path.join(environment, IS_WINDOWS ? "Scripts/python.exe" : "bin/python");
}

function isolatedVariables(): NodeJS.ProcessEnv {
  const proxy = vscode.workspace.getConfiguration("http").inspect<string>("proxy")?.globalValue;
  const kept = Object.entries(process.env).filter(([name]) => !PROJECT_VARIABLES.test(name));
  return { ...(proxy ? { HTTPS_PROXY: proxy } : {}), ...Object.fromEntries(kept) };
}
