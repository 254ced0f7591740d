/** Has the server edit some copies, and then offers to save them or to take it back. */

import * as vscode from "vscode";

/** The user stands in a file that the edit leaves alone, where Ctrl+Z would undo their own change. */
export async function withAfterthought(editing: () => Promise<string[]>): Promise<void> {
  const versions = new Map<vscode.TextDocument, number>();
  const listener = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
    if (contentChanges.length) {
      versions.set(document, document.version);
    }
  });
  const named = await editing().finally(() => void listener.dispose());
  const uris = new Set(named.map((uri) => vscode.Uri.parse(uri).toString()));
  const [first, ...others] = [...versions.keys()].filter(({ uri }) => uris.has(uri.toString()));
  if (!first) {
    return;
  }
  const message = others.length ? `Changed ${others.length + 1} files.` : "Changed 1 file.";
  const choice = await vscode.window.showInformationMessage(message, "Save", "Undo");
  if (choice === "Save") {
    await Promise.all([first, ...others].map((document) => document.save()));
  } else if (choice === "Undo") {
    if (first.version !== versions.get(first)) {
      throw new Error("Those files were edited since. Use Undo in one of them.");
    }
    await vscode.window.showTextDocument(first);
    await vscode.commands.executeCommand("undo");
  }
}
