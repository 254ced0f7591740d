/** Wires the commands and views to the server. */

import * as vscode from "vscode";
import { type Location, LSPErrorCodes, ResponseError } from "vscode-languageclient";
import { offerToAgents } from "./agents";
import { AuditTree, goToFinding } from "./audit";
import { compare, type Sides } from "./comparison";
import { Connection } from "./connection";
import { Excerpts } from "./excerpts";
import { withAfterthought } from "./mending";
import { cursor, findClones, goTo, showDrift, showTwins } from "./navigation";
import { type Finding, type Site, unlinked } from "./protocol";
import { ReportView } from "./report";
import { searchFunctions } from "./search";
import { holdsSource, isSource } from "./sources";
import { createStatusBar } from "./statusBar";
import type { Row } from "./trees";
import { noteIgnoredReferences } from "./trust";
import { FamilyTree, MatchList } from "./views";

let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("clonelens", { log: true });
  const connection = (running = new Connection(context, log));
  const families = new FamilyTree(connection);
  const matches = new MatchList(connection);
  const excerpts = new Excerpts(connection);
  const report = new ReportView(connection, "Clone Report");
  const plan = new ReportView(connection, "Merge Plan");

  async function scanWorkspace(): Promise<void> {
    const overview = await connection.askAtLength("scan", "Scanning for clones");
    log.info(
      [overview.headline, overview.extent, ...overview.skipped.map((file) => `Skipped ${file}`)].join("\n"),
    );
    families.show(overview);
    await vscode.commands.executeCommand("clonelens.families.focus");
  }

  /** From a row of the tree, from a code action, or else from the cursor. */
  async function explain(given?: Location | { familyId: string } | vscode.Uri): Promise<void> {
    const asked =
      given && "familyId" in given ? { id: given.familyId } : given && "range" in given ? given : cursor();
    const options = { location: vscode.ProgressLocation.Window, title: "Planning the merge" };
    plan.show(await vscode.window.withProgress(options, () => connection.ask("explain", asked)));
  }

  context.subscriptions.push(
    log,
    families,
    matches,
    new AuditTree(connection),
    excerpts,
    report,
    plan,
    createStatusBar(connection),
    command("findClones", () => findClones(connection, matches)),
    command("searchFunctions", (query?: unknown) => searchFunctions(connection, query)),
    command("compareWithClone", (sides?: Sides | vscode.Uri) => compare(connection, excerpts, sides)),
    command("openSource", () => excerpts.openSource()),
    command("showTwins", (at: Location) => showTwins(connection, at)),
    command("showDrift", (at: Location) => showDrift(connection, at)),
    command("applyChange", (at?: Location) =>
      withAfterthought(() => connection.ask("applyChange", at ?? cursor())),
    ),
    command("goToTwin", (site: Site) => goTo(connection, site)),
    command("goToFinding", (finding: Finding) => goToFinding(connection, finding)),
    command("mend", ({ findingId = "" }: Row) =>
      withAfterthought(() => connection.ask("mend", { id: findingId })),
    ),
    command("auditCopies", () => vscode.commands.executeCommand("clonelens.audit.focus")),
    command("scanWorkspace", scanWorkspace),
    command("showReport", async () =>
      report.show(await connection.askAtLength("report", "Writing the clone report")),
    ),
    command("explain", explain),
    command("restartServer", () => connection.restart()),
    command("showOutput", () => log.show()),
    vscode.window.onDidChangeActiveTextEditor(noteEditor),
    vscode.workspace.onDidOpenTextDocument(noteEditor), // Also fires when a document changes its language.
    vscode.workspace.onDidOpenTextDocument((document) => isSource(document) && connection.startOnce()),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("clonelens.path")) {
        void connection.restart();
      }
    }),
  );
  noteEditor();
  void holdsSource().then((holds) => (holds ? connection.startOnce() : undefined));
  void noteIgnoredReferences();
  const { version } = context.extension.packageJSON as { version: string };
  context.subscriptions.push(...offerToAgents(connection, version, log));
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** A refusal from the server is a sentence for the user, and a cancellation is no news. */
function command(name: string, run: (argument: never) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`clonelens.${name}`, async (argument: never) => {
    try {
      await run(argument);
    } catch (error) {
      if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)) {
        void vscode.window.showWarningMessage(unlinked((error as Error).message));
      }
    }
  });
}

function noteEditor(): void {
  const document = vscode.window.activeTextEditor?.document;
  void vscode.commands.executeCommand("setContext", "clonelens.isSource", !!document && isSource(document));
}
