/** The two trees: the workspace's families, and the matches of the last search in their ranking. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import {
  described,
  type Family,
  fileName,
  type Overview,
  percent,
  place,
  type Ranking,
  type Site,
  title,
} from "./protocol";
import { LiveTree, Row, siteRow, Tree } from "./trees";

export class FamilyTree extends LiveTree<Overview> {
  constructor(connection: Connection) {
    super("clonelens.families", connection, "Comparing the code…");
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

  protected ask(token: vscode.CancellationToken): Promise<Overview> {
    return this.connection.ask("families", {}, token);
  }
}

/** The peek view sorts by path, so the order and the percentages are shown here. */
export class MatchList extends Tree {
  private ranking: Ranking | undefined;

  constructor(private readonly connection: Connection) {
    super("clonelens.matches", false);
    connection.onRevision(() => void this.follow().catch(() => undefined));
  }

  async show(ranking: Ranking): Promise<void> {
    this.list(ranking);
    if (ranking.matches.length) {
      await vscode.commands.executeCommand("setContext", "clonelens.hasMatches", true);
      await vscode.commands.executeCommand("clonelens.matches.focus", { preserveFocus: true });
    }
  }

  private list(ranking: Ranking): void {
    const { site, matches } = (this.ranking = ranking);
    const rows = matches.map((match) => {
      const row = siteRow(match.site, match.part ?? site);
      row.label = (match.likeness ? `${percent(match.likeness.alike)}  ` : "") + (row.label as string);
      row.tooltip = `${title(match.site)}\n${place(match.site)}\n${described(match)}`;
      return row;
    });
    this.fill(rows, rows.length ? `Closest to ${title(site)}` : `Nothing resembles ${title(site)}.`);
  }

  /** Moves the rows along with their code, and drops what no longer holds: a percentage, or the row. */
  private async follow(): Promise<void> {
    const old = this.ranking;
    if (old?.matches.length) {
      const sites = [old.site, ...old.matches.flatMap((match) => [match.site, match.part ?? old.site])];
      const [site, ...later] = await this.connection.ask("follow", { sites });
      const matches = old.matches.flatMap((match, index) => {
        const [own, part] = later.slice(2 * index);
        const holds = own?.digest === match.site.digest && part?.digest === (match.part ?? old.site).digest;
        return own
          ? [{ ...match, site: own, part: part ?? match.part, likeness: holds ? match.likeness : null }]
          : [];
      });
      if (this.ranking === old) {
        this.list({ site: site ?? old.site, matches });
      }
    }
  }
}

/** Without its class. The dots in a file's name and in a callback's belong to it. */
function shortName(site: Site): string {
  const isPlain = site.name !== fileName(site) && !site.name.includes("(");
  const name = isPlain ? site.name.slice(site.name.lastIndexOf(".") + 1) : site.name;
  return site.kind === "block" ? `block in ${name}` : name;
}

function familyRow(family: Family, id: string): Row {
  const { members, removableLines } = family;
  const names = new Set(members.map((member) => shortName(member)));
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
