/** The way into a notebook's cells. The server knows their URIs only while the notebook is open. */

import * as vscode from "vscode";
import type { Site } from "./protocol";

export const CELL_SCHEME = "vscode-notebook-cell";

/** The same place in a text document, which in a notebook is a cell. */
export async function inText(site: Site): Promise<Site> {
  const uri = vscode.Uri.parse(site.uri);
  if (!site.cell || uri.scheme === CELL_SCHEME) {
    return site;
  }
  const { number, ...lines } = site.cell;
  return { ...site, ...lines, uri: (await cellUri(uri, number)).toString() };
}

/** Shows a text document or a cell, with the selection in it. */
export async function reveal(uri: vscode.Uri, options: vscode.TextDocumentShowOptions): Promise<void> {
  const cell = vscode.workspace.notebookDocuments
    .flatMap((notebook) => notebook.getCells())
    .find(({ document }) => document.uri.toString() === uri.toString());
  if (cell) {
    const selections = [new vscode.NotebookRange(cell.index, cell.index + 1)];
    await vscode.window.showNotebookDocument(cell.notebook, { selections, viewColumn: options.viewColumn });
  }
  await vscode.commands.executeCommand("vscode.open", uri, cell ? { selection: options.selection } : options);
}

export async function cellUri(notebook: vscode.Uri, number: number): Promise<vscode.Uri> {
  return (await vscode.workspace.openNotebookDocument(notebook)).cellAt(number - 1).document.uri;
}
