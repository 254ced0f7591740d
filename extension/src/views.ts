/** The two trees: the workspace's families, and the matches of the last search in their ranking. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { described, type Family, type Overview, percent, place, type Ranking, type Site, title } from "./protocol";

const SETTLE_MILLISECONDS = 400;

/** `site` and `twin` are what Compare with Clone shows for the row. */
class Row extends vscode.TreeItem {
  site?: Site;
  twin?: Site;
  familyId?: string;
  children?: () => Row[];
}

class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  protected readonly view: vscode.TreeView<Row>;
  private rows: Row[] = [];

  constructor(id: string, showCollapseAll: boolean) {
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

/** Asks for the families only while it is visible, since they need every pair scored. */
export class FamilyTree extends Tree {
  private shownRevision: number | undefined;
  /** Grows with the time that an update takes, so that the server is mostly free for edits. */
  private settling = SETTLE_MILLISECONDS;
  private timer: NodeJS.Timeout | undefined;
  private asking = new vscode.CancellationTokenSource();

  constructor(private readonly connection: Connection) {
    super("clonelens.families", true);
    connection.onStatus(() => this.schedule(this.settling));
    this.view.onDidChangeVisibility(() => this.schedule(0));
  }

  show({ families, headline }: Overview): void {
    const seen = new Set<string>();
    const rows = families.map((family, index) => {
      const id = seen.has(family.id) ? `${family.id}-${index}` : family.id;
      seen.add(id);
      return familyRow(family, id);
    });
    this.fill(rows, headline);
  }

  private schedule(delay: number): void {
    const { state, message, revision } = this.connection.status;
    clearTimeout(this.timer);
    this.asking.cancel();
    if (state !== "ready") {
      this.shownRevision = undefined;
      const isWorking = state === "indexing" || state === "installing";
      this.fill([], isWorking ? message || "Reading the workspace…" : message);
    } else if (this.view.visible && revision !== this.shownRevision) {
      this.timer = setTimeout(() => void this.update(revision), delay);
    }
  }

  private async update(revision: number): Promise<void> {
    const { token } = (this.asking = new vscode.CancellationTokenSource());
    const [isFirst, started] = [this.shownRevision === undefined, Date.now()];
    if (isFirst) {
      this.view.message = "Comparing functions…";
    }
    try {
      const overview = await vscode.window.withProgress({ location: { viewId: "clonelens.families" } }, () =>
        this.connection.ask("families", {}, token),
      );
      if (!token.isCancellationRequested) {
        this.shownRevision = revision;
        this.settling = Math.min(SETTLE_MILLISECONDS + (isFirst ? 0 : 3 * (Date.now() - started)), 5000);
        this.show(overview);
      }
    } catch (error) {
      if (!token.isCancellationRequested) {
        this.fill([], (error as Error).message);
      }
    }
  }
}

/** The peek view sorts by path, so the order and the percentages are shown here. */
export class MatchList extends Tree {
  constructor() {
    super("clonelens.matches", false);
  }

  async show({ site, matches }: Ranking): Promise<void> {
    const rows = matches.map((match) => {
      const row = siteRow(match.site, match.part ?? site);
      row.label = (match.likeness ? `${percent(match.likeness.alike)}  ` : "") + match.site.name;
      row.tooltip = `${match.site.name}\n${place(match.site)}\n${described(match)}`;
      return row;
    });
    this.fill(rows, `Closest to ${title(site)}`);
    await vscode.commands.executeCommand("setContext", "clonelens.hasMatches", true);
    await vscode.commands.executeCommand("clonelens.matches.focus", { preserveFocus: true });
  }
}

function familyRow(family: Family, id: string): Row {
  const { members, removableLines } = family;
  const names = new Set(members.map((member) => member.name.slice(member.name.lastIndexOf(".") + 1)));
  const [name = ""] = names;
  const row = new Row(name, vscode.TreeItemCollapsibleState.Collapsed);
  row.id = id;
  row.familyId = family.id;
  row.contextValue = "clonelens.family";
  row.description = `${removableLines.toLocaleString()} lines · ${members.length} copies · ${described(family)}`;
  row.tooltip = `${[...names].slice(0, 10).join(", ")}\n${members.length} copies, with ${removableLines} removable lines`;
  row.children = () => members.map((member, index) => siteRow(member, members[index ? 0 : 1]));
  return row;
}

function siteRow(site: Site, other: Site | undefined): Row {
  const row = new Row(site.name);
  // The file comes first, since a narrow view cuts off the end.
  const { dir, base } = path.posix.parse(place(site));
  row.description = `${base}  ${dir}`;
  row.tooltip = `${site.name}\n${place(site)}`;
  row.iconPath = new vscode.ThemeIcon(site.library ? "library" : site.kind === "block" ? "symbol-snippet" : "symbol-method");
  row.command = { title: "Open", command: "clonelens.goToTwin", arguments: [site] };
  row.contextValue = "clonelens.comparable";
  [row.site, row.twin] = [site, other];
  return row;
}
