/** The editor's own diff view, on just two copies. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import type { Excerpts } from "./excerpts";
import { closestTo, cursor, sayNothingResembles } from "./navigation";
import { described, fileName, place, type Site, title } from "./protocol";

export interface Sides {
  site: Site;
  twin: Site;
}

/** Without sides, as from a menu, starts from the cursor. */
export async function compare(
  connection: Connection,
  excerpts: Excerpts,
  given?: Sides | vscode.Uri,
): Promise<void> {
  const sides = given && "twin" in given ? given : await choose(connection);
  if (sides) {
    const [twin, site] = [await connection.present(sides.twin), await connection.present(sides.site)];
    const [left, right] = [twin, site].map((one) =>
      site.name === twin.name && fileName(site) !== fileName(twin) ? fileName(one) : one.name,
    );
    await vscode.commands.executeCommand(
      "vscode.diff",
      await excerpts.open(twin),
      await excerpts.open(site),
      `${left} ↔ ${right}`,
      { preview: false },
    );
  }
}

async function choose(connection: Connection): Promise<Sides | undefined> {
  const ranking = await closestTo(connection, cursor());
  if (!ranking.matches.length) {
    sayNothingResembles(ranking.site);
    return undefined;
  }
  const likely = ranking.matches.filter((match) => match.confidence === "likely");
  const items = ranking.matches.map((match) => ({
    label: title(match.site),
    description: described(match),
    detail: place(match.site),
    match,
  }));
  const placeHolder = `Compare ${title(ranking.site)} with`;
  const match =
    likely.length === 1 ? likely[0] : (await vscode.window.showQuickPick(items, { placeHolder }))?.match;
  return match && { site: match.part ?? ranking.site, twin: match.site };
}
