/** What the views share: rows, and a tree that keeps itself current. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { fileName, place, type Site, title } from "./protocol";

const SETTLE_MILLISECONDS = 400;
const LONGEST_SETTLE_MILLISECONDS = 5000;

/** `site` and `twin` are what Compare with Clone shows for the row. */
export class Row extends vscode.TreeItem {
  site?: Site;
  twin?: Site;
  familyId?: string;
  findingId?: string;
  children?: () => Row[];
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  protected readonly view: vscode.TreeView<Row>;
  private rows: Row[] = [];

  constructor(
    protected readonly id: string,
    showCollapseAll: boolean,
  ) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this, showCollapseAll });
  }

  getTreeItem = (row: Row): Row => row;
  getChildren = (row?: Row): Row[] => (row ? (row.children?.() ?? []) : this.rows);

  dispose(): void {
    this.view.dispose();
  }

  protected fill(rows: Row[], message: string): void {
    this.rows = rows;
    this.view.message = message;
    this.changes.fire();
  }
}

/** Asks the server after each change, but only while it is visible, and one question at a time. */
export abstract class LiveTree<Answer> extends Tree {
  private shownRevision: number | undefined;
  /** Grows with the time that an update takes, so that the server is mostly free for edits. */
  private settling = SETTLE_MILLISECONDS;
  private timer: NodeJS.Timeout | undefined;
  private asking: vscode.CancellationTokenSource | undefined;

  constructor(
    id: string,
    protected readonly connection: Connection,
    private readonly whileAsking: string,
  ) {
    super(id, true);
    connection.onStatus(() => this.schedule(this.settling));
    this.view.onDidChangeVisibility(() => this.schedule(0));
  }

  abstract show(answer: Answer): void;

  protected abstract ask(token: vscode.CancellationToken): Promise<Answer>;

  private schedule(delay: number): void {
    const { state, message, revision } = this.connection.status;
    clearTimeout(this.timer);
    if (state !== "ready" || !this.view.visible) {
      this.asking?.cancel();
    }
    if (state !== "ready") {
      this.shownRevision = undefined;
      const isWorking = state === "indexing" || state === "installing";
      this.fill([], isWorking ? message || "Reading the workspace…" : message);
    } else if (this.view.visible && revision !== this.shownRevision && !this.asking) {
      this.timer = setTimeout(() => void this.update(revision), delay);
    }
  }

  private async update(revision: number): Promise<void> {
    const { token } = (this.asking = new vscode.CancellationTokenSource());
    const [isFirst, started] = [this.shownRevision === undefined, Date.now()];
    if (isFirst) {
      this.view.message = this.whileAsking;
    }
    const asked = vscode.window.withProgress({ location: { viewId: this.id } }, () => this.ask(token));
    const showing = await asked.then(
      (answer) => () => this.show(answer),
      (error: unknown) => () => this.fill([], (error as Error).message),
    );
    this.asking = undefined;
    if (!token.isCancellationRequested) {
      const taken = isFirst ? 0 : Date.now() - started;
      this.settling = Math.min(SETTLE_MILLISECONDS + 3 * taken, LONGEST_SETTLE_MILLISECONDS);
      this.shownRevision = revision;
      showing();
    }
    this.schedule(this.settling);
  }
}

/** The file and the line come first, since a narrow view cuts off the end. */
export function siteRow(site: Site, other?: Site): Row {
  const { dir, base } = path.posix.parse(place(site));
  const row = new Row(site.kind === "block" && !site.cell ? `${base}-${site.endLine}` : base);
  row.description = [site.name === fileName(site) ? "" : site.name, dir].filter(Boolean).join("  ");
  row.tooltip = `${title(site)}\n${place(site)}`;
  const icon = site.library ? "library" : site.kind === "block" ? "symbol-snippet" : "symbol-method";
  row.iconPath = new vscode.ThemeIcon(icon);
  row.command = { title: "Open", command: "clonelens.goToTwin", arguments: [site] };
  row.contextValue = other && "clonelens.comparable";
  [row.site, row.twin] = [site, other];
  return row;
}
