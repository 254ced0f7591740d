/** The HTML report, or a plan, in a webview. Its locations open in the editor. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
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
  private page = { name: "", base: "" };

  constructor(
    private readonly connection: Connection,
    private readonly title: string,
  ) {}

  show({ name, html, base }: Page): void {
    this.page = { name, base };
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
      : vscode.Uri.joinPath(vscode.Uri.parse(this.page.base), path);
    const asked = { page: this.page.name, uri: uri.toString(), line };
    const at = (await this.connection.ask("followLine", asked).catch(() => line)) - 1;
    const selection = cell ? undefined : new vscode.Range(at, 0, at, 0);
    await reveal(cell ? await cellUri(uri, cell) : uri, { selection, viewColumn: this.columnBeside() });
  }

  /** "Beside" alone means beside the active column, which is a new one once a file has the focus. */
  private columnBeside(): vscode.ViewColumn {
    const own = this.panel?.viewColumn ?? vscode.ViewColumn.One;
    const others = vscode.window.tabGroups.all.map((group) => group.viewColumn).filter((one) => one !== own);
    return others.find((one) => one > own) ?? others.at(-1) ?? vscode.ViewColumn.Two;
  }
}
