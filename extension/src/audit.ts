/** The Audit view: copies that are probably wrong, because they disagree with their twins. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { goTo } from "./navigation";
import { reveal } from "./notebooks";
import { type Audit, fileName, type Finding, title, unlinked } from "./protocol";
import { LiveTree, type Row, siteRow } from "./trees";

export class AuditTree extends LiveTree<Audit> {
  constructor(connection: Connection) {
    super("clonelens.audit", connection, "Reading the history and comparing copies…");
  }

  show({ findings, headline, notices }: Audit): void {
    this.fill(findings.map(findingRow), [headline, ...notices].join(" "));
  }

  protected ask(token: vscode.CancellationToken): Promise<Audit> {
    return this.connection.ask("audit", {}, token);
  }
}

/** Goes to the line that needs mending, and says in full what a narrow view cuts off. */
export async function goToFinding(connection: Connection, finding: Finding): Promise<void> {
  const { id, site, line, message, commit, twins, canMend } = finding;
  if (site.cell) {
    await goTo(connection, site);
  } else {
    const at = (await connection.ask("followLine", { page: "audit", uri: site.uri, line })) - 1;
    await reveal(vscode.Uri.parse(site.uri), { selection: new vscode.Range(at, 0, at, 0) });
  }
  const commands = { Mend: canMend && "clonelens.mend", Compare: twins[0] && "clonelens.compareWithClone" };
  const offered = (["Mend", "Compare"] as const).filter((one) => commands[one]);
  const said = unlinked(commit ? `${message} (${commit})` : message);
  const choice = await vscode.window.showInformationMessage(said, ...offered);
  const command = choice && commands[choice];
  if (command) {
    await vscode.commands.executeCommand(command, { findingId: id, site, twin: twins[0] });
  }
}

function findingRow(finding: Finding): Row {
  const { id, site, line, problem, message, commit, twins, canMend } = finding;
  const row = siteRow(site, twins[0]);
  row.id = row.findingId = id;
  row.label = site.cell ? row.label : `${fileName(site)}:${line}`;
  row.description = `${problem} in ${site.name}`;
  row.tooltip = [`${title(site)} in ${site.path}`, message, commit].filter(Boolean).join("\n\n");
  row.iconPath = new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));
  row.command = { title: "Open", command: "clonelens.goToFinding", arguments: [finding] };
  row.contextValue = `${row.contextValue ?? ""}${canMend ? " clonelens.mendable" : ""}`;
  row.collapsibleState = vscode.TreeItemCollapsibleState[twins.length ? "Collapsed" : "None"];
  row.children = () => twins.map((twin) => siteRow(twin, site));
  return row;
}
