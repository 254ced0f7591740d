/** The editor's own diff view, on just two functions. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { closestTo, cursor } from "./navigation";
import { inText } from "./notebooks";
import { described, place, type Site } from "./protocol";

const SCHEME = "clonelens-function";

export interface Sides {
  site: Site;
  twin: Site;
}

export class Comparisons implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private opened = 0;
  private readonly registrations = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => this.texts.get(uri.query),
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
      for (const { input } of closed) {
        if (input instanceof vscode.TabInputTextDiff && input.modified.scheme === SCHEME) {
          this.texts.delete(input.original.query);
          this.texts.delete(input.modified.query);
        }
      }
    }),
  );

  constructor(private readonly connection: Connection) {}

  /** Without sides, as from a menu, starts from the cursor. */
  async show(given?: Sides | vscode.Uri): Promise<void> {
    const sides = given && "twin" in given ? given : await this.choose();
    if (sides) {
      const { site, twin } = sides;
      const [left, right] = site.name === twin.name ? [place(twin), place(site)] : [twin.name, site.name];
      await vscode.commands.executeCommand(
        "vscode.diff",
        await this.excerpt(twin),
        await this.excerpt(site),
        `${left} ↔ ${right}`,
      );
    }
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private async choose(): Promise<Sides | undefined> {
    const ranking = await closestTo(this.connection, cursor());
    if (!ranking) {
      return undefined;
    }
    const likely = ranking.matches.filter((match) => match.confidence === "likely");
    const items = ranking.matches.map((match) => ({
      label: match.site.name,
      description: described(match),
      detail: place(match.site),
      twin: match.site,
    }));
    const twin =
      likely.length === 1
        ? likely[0]?.site
        : (await vscode.window.showQuickPick(items, { placeHolder: `Compare ${ranking.site.name} with` }))
            ?.twin;
    return twin && { site: ranking.site, twin };
  }

  /** Without its indentation, so that a method lines up with a function. */
  private async excerpt(given: Site): Promise<vscode.Uri> {
    const site = await inText(given);
    const source = await vscode.workspace.openTextDocument(vscode.Uri.parse(site.uri));
    const lines = source
      .getText()
      .split(/\r\n|\r|\n/)
      .slice(site.startLine - 1, site.endLine);
    const indentation = /^[ \t]*/.exec(lines[0] ?? "")?.[0] ?? "";
    const query = String(++this.opened);
    const dedented = lines.map((line) =>
      line.startsWith(indentation) ? line.slice(indentation.length) : line,
    );
    this.texts.set(query, dedented.join("\n"));
    const uri = vscode.Uri.from({ scheme: SCHEME, path: path.posix.join("/", site.path), query });
    const document = await vscode.workspace.openTextDocument(uri);
    const isScript = ["javascript", "typescript"].includes(site.language) && !source.languageId.endsWith("react");
    await vscode.languages.setTextDocumentLanguage(document, isScript ? site.language : source.languageId);
    return uri;
  }
}
