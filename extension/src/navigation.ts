/** Going to clones, and peeking at them. */

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import type { Connection } from "./connection";
import { inText, reveal } from "./notebooks";
import { locationOf, type Ranking, type Site, title, unlinked } from "./protocol";
import type { MatchList } from "./views";

/** The peek view opens on whichever location is nearest, so far weaker matches are left to the ranked list. */
const PEEKED_SCORE_RANGE = 0.25;

export async function goTo(connection: Connection, site: Site): Promise<void> {
  const { uri, range } = locationOf(await inText(await connection.present(site)));
  await reveal(uri, { selection: range });
}

export async function showTwins(connection: Connection, at: Location): Promise<void> {
  const { matches } = await connection.ask("twins", at);
  await peek(
    at,
    matches.map((match) => match.site),
  );
}

export async function showDrift(connection: Connection, at: Location): Promise<void> {
  await peek(at, await connection.ask("drift", at));
}

export async function findClones(connection: Connection, list: MatchList): Promise<void> {
  const at = cursor();
  const ranking = await closestTo(connection, at);
  await list.show(ranking);
  if (!ranking.matches[0]) {
    sayNothingResembles(ranking.site);
    return;
  }
  const floor = ranking.matches[0].score - PEEKED_SCORE_RANGE;
  const close = ranking.matches.filter((match) => match.confidence === "likely" || match.score >= floor);
  await peek(
    at,
    close.map((match) => match.site),
  );
}

export function closestTo(connection: Connection, at: Location): Thenable<Ranking> {
  const options = { location: vscode.ProgressLocation.Window, title: "Finding clones" };
  return vscode.window.withProgress(options, () => connection.ask("find", at));
}

export function sayNothingResembles(site: Site): void {
  void vscode.window.showInformationMessage(unlinked(`Nothing resembles ${title(site)}.`));
}

export function cursor(): Location {
  const editor = vscode.window.activeTextEditor;
  if (!editor) {
    throw new Error("Put the cursor in a function first.");
  }
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  const { start, end } = editor.selection;
  return { uri: editor.document.uri.toString(), range: { start: plain(start), end: plain(end) } };
}

async function peek({ uri, range }: Location, sites: Site[]): Promise<void> {
  const position = new vscode.Position(range.start.line, range.start.character);
  const locations = (await Promise.all(sites.map(inText))).map(locationOf);
  await vscode.commands.executeCommand(
    "editor.action.peekLocations",
    vscode.Uri.parse(uri),
    position,
    locations,
    "peek",
  );
}
