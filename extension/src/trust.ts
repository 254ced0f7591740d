/** Says so when an untrusted workspace names references, which VS Code then hides from us. */

import * as vscode from "vscode";

const SETTING = /^[^/\n]*"clonelens\.references"\s*:\s*\[\s*"/m;

export async function noteIgnoredReferences(): Promise<void> {
  if (vscode.workspace.isTrusted) {
    return;
  }
  const files = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) =>
    vscode.Uri.joinPath(uri, ".vscode/settings.json"),
  );
  const texts = await Promise.all([...files, vscode.workspace.workspaceFile].map(textOf));
  if (texts.some((text) => SETTING.test(text))) {
    const message = "clonelens ignores this workspace's clonelens.references until you trust the workspace.";
    if (await vscode.window.showWarningMessage(message, "Manage Workspace Trust")) {
      await vscode.commands.executeCommand("workbench.trust.manage");
    }
  }
}

async function textOf(file: vscode.Uri | undefined): Promise<string> {
  try {
    return file ? Buffer.from(await vscode.workspace.fs.readFile(file)).toString() : "";
  } catch {
    return "";
  }
}
