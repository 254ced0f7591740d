/** The HTML report, or a plan, in a webview. Its locations open in the editor. */

import * as vscode from "vscode";
import { cellUri, reveal } from "./notebooks";
import type { Page } from "./protocol";

interface Click {
  type: string;
  path: string;
  line: number;
  cell?: number;
}

export class ReportView implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private base = "";

  constructor(private readonly title: string) {}

  show({ html, base }: Page): void {
    this.base = base;
    this.panel ??= this.createPanel();
    this.panel.webview.html = html; // It carries its own content security policy.
    this.panel.reveal();
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private createPanel(): vscode.WebviewPanel {
    const options = {
      enableScripts: true,
      enableFindWidget: true,
      retainContextWhenHidden: true,
      localResourceRoots: [],
    };
    const panel = vscode.window.createWebviewPanel(
      "clonelens.report",
      this.title,
      vscode.ViewColumn.Active,
      options,
    );
    panel.onDidDispose(() => (this.panel = undefined));
    panel.webview.onDidReceiveMessage((click: Click) =>
      click.type === "open" ? this.open(click) : undefined,
    );
    return panel;
  }

  private async open({ path, line, cell }: Click): Promise<void> {
    const uri = path.startsWith("untitled:")
      ? vscode.Uri.parse(path)
      : vscode.Uri.joinPath(vscode.Uri.parse(this.base), path);
    const selection = cell ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
    await reveal(cell ? await cellUri(uri, cell) : uri, {
      selection,
      viewColumn: vscode.ViewColumn.Beside,
    });
  }
}
