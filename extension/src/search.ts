/** Asks what a function should do, and offers those that do it. */

import * as vscode from "vscode";
import type { Connection } from "./connection";
import { goTo } from "./navigation";
import { type Hit, place, unlinked } from "./protocol";

export async function searchFunctions(connection: Connection, given?: unknown): Promise<void> {
  const query = typeof given === "string" ? given : await askForWords();
  if (!query?.trim()) {
    return;
  }
  const options = { location: vscode.ProgressLocation.Window, title: "Searching functions" };
  const { headline, hits, notices } = await vscode.window.withProgress(options, () =>
    connection.ask("search", { query }),
  );
  const title = [headline, ...notices].join(" ");
  if (!hits.length) {
    void vscode.window.showInformationMessage(unlinked(title));
    return;
  }
  const choice = await vscode.window.showQuickPick(hits.map(itemOf), {
    title: headline,
    placeHolder: notices[0] ?? query,
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (choice) {
    await goTo(connection, choice.site);
  }
}

function askForWords(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Search Functions",
    prompt: "What does the function do?",
    placeHolder: "retry a request with backoff",
  });
}

function itemOf({ site, isWeak, signature, documentation }: Hit) {
  return {
    site,
    label: withoutIcons(signature),
    description: withoutIcons(`${isWeak ? "weak · " : ""}${place(site)}`),
    detail: withoutIcons(documentation),
    iconPath: new vscode.ThemeIcon(site.library ? "library" : "symbol-method"),
  };
}

/** A list shows `$(name)` as an icon, and code is full of that. */
function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
