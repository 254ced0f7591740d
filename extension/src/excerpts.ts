/** A function or a block as a file of its own. It follows its real file, and saving it edits that. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Connection } from "./connection";
import { inText, reveal } from "./notebooks";
import { place, type Site } from "./protocol";

export const EXCERPT_SCHEME = "clonelens-excerpt";
const SETTLE_MILLISECONDS = 200;

/** `text` lacks the `indentation` that all of its lines have, so that a method lines up with a function. */
interface Excerpt {
  site: Site;
  source: vscode.TextDocument;
  range: vscode.Range;
  indentation: string;
  text: string;
  changed: number;
}

export class Excerpts implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly known = new Map<string, Excerpt>();
  private readonly changes = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changes.event;
  private readonly numbers = vscode.window.createTextEditorDecorationType({
    before: { color: new vscode.ThemeColor("editorLineNumber.foreground"), margin: "0 2ch 0 0" },
  });
  private timer: NodeJS.Timeout | undefined;
  private readonly registrations: vscode.Disposable;

  constructor(private readonly connection: Connection) {
    this.registrations = vscode.Disposable.from(
      this.numbers,
      vscode.workspace.registerFileSystemProvider(EXCERPT_SCHEME, this, { isCaseSensitive: true }),
      connection.onRevision(() => this.schedule()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.schedule(0)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.forget(uri)),
      vscode.workspace.onDidChangeTextDocument(({ document }) =>
        document.uri.scheme === EXCERPT_SCHEME ? this.number() : this.schedule(),
      ),
    );
  }

  /** The URI holds the site, so that a tab outlives a restart. */
  async open(site: Site): Promise<vscode.Uri> {
    const file = path.posix.join("/", site.path.replace(/\.ipynb$/, ".cell"));
    const uri = vscode.Uri.from({ scheme: EXCERPT_SCHEME, path: file, query: JSON.stringify(site) });
    const { source } = await this.read(uri);
    const isScript =
      ["javascript", "typescript"].includes(site.language) && !source.languageId.endsWith("react");
    const document = await vscode.workspace.openTextDocument(uri);
    await vscode.languages.setTextDocumentLanguage(document, isScript ? site.language : source.languageId);
    return uri;
  }

  /** Opens the real file, at the line of the cursor. */
  async openSource(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor?.document.uri.scheme === EXCERPT_SCHEME) {
      const { uri } = editor.document;
      const { source, range, indentation } = this.known.get(uri.query) ?? (await this.read(uri));
      const at = editor.selection.active.translate(range.start.line, indentation.length);
      await reveal(source.uri, { selection: new vscode.Range(at, at), preview: false });
    }
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const { text, changed, site } = this.known.get(uri.query) ?? (await this.read(uri));
    const permissions = site.library ? vscode.FilePermission.Readonly : undefined;
    return {
      type: vscode.FileType.File,
      ctime: 0,
      mtime: changed,
      size: Buffer.byteLength(text),
      permissions,
    };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from((this.known.get(uri.query) ?? (await this.read(uri))).text);
  }

  /** The real file is saved too, unless it has other unsaved changes. */
  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const shown = this.known.get(uri.query);
    const excerpt = await this.read(uri);
    const { site, source, range, indentation } = excerpt;
    if (shown?.text !== excerpt.text) {
      throw vscode.FileSystemError.Unavailable(`${place(site)} has changed meanwhile.`);
    }
    const text = Buffer.from(content).toString();
    const old = new Map(
      source
        .getText(range)
        .split(/\r?\n/)
        .map((line) => [line.slice(indentation.length), line]),
    );
    const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
    const indented = lines.map((line) => (line ? (old.get(line) ?? indentation + line) : line));
    const [edit, wasSaved] = [new vscode.WorkspaceEdit(), !source.isDirty];
    edit.replace(source.uri, range, indented.join("\n"));
    if (!(await vscode.workspace.applyEdit(edit)) || (wasSaved && !(await source.save()))) {
      throw vscode.FileSystemError.Unavailable(`${place(site)} could not be changed.`);
    }
    this.known.set(uri.query, { ...excerpt, text, changed: Date.now() });
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = (): void => undefined;
  delete = refuse;
  rename = refuse;

  dispose(): void {
    clearTimeout(this.timer);
    this.registrations.dispose();
  }

  private async read(uri: vscode.Uri): Promise<Excerpt> {
    if (!uri.query.startsWith("{")) {
      throw vscode.FileSystemError.FileNotFound(uri);
    }
    const site = await this.connection.present(
      this.known.get(uri.query)?.site ?? (JSON.parse(uri.query) as Site),
    );
    const { uri: name, startLine, endLine } = await inText(site);
    const source = await vscode.workspace.openTextDocument(vscode.Uri.parse(name));
    const range = source.validateRange(
      new vscode.Range(startLine - 1, 0, endLine - 1, Number.MAX_SAFE_INTEGER),
    );
    const lines = source.getText(range).split(/\r?\n/);
    let indentation = /^[ \t]*/.exec(lines[0] ?? "")?.[0] ?? "";
    if (lines.some((line) => line.trim() && !line.startsWith(indentation))) {
      indentation = "";
    }
    const text = lines.map((line) => `${line.slice(indentation.length)}\n`).join("");
    const old = this.known.get(uri.query);
    const changed = old?.text === text ? old.changed : Date.now();
    const excerpt = { site, source, range, indentation, text, changed };
    this.known.set(uri.query, excerpt);
    if (old && old.text !== text) {
      this.changes.fire([{ type: vscode.FileChangeType.Changed, uri }]);
    }
    return excerpt;
  }

  /** A document is closed and opened again when its language changes. */
  private forget(uri: vscode.Uri): void {
    setTimeout(() => {
      if (!vscode.workspace.textDocuments.some((document) => document.uri.query === uri.query)) {
        this.known.delete(uri.query);
      }
    }, SETTLE_MILLISECONDS);
  }

  private schedule(delay = SETTLE_MILLISECONDS): void {
    clearTimeout(this.timer);
    if (this.editors().length) {
      this.number();
      this.timer = setTimeout(() => void this.refresh(), delay);
    }
  }

  private async refresh(): Promise<void> {
    for (const { document } of this.editors()) {
      await this.read(document.uri).catch((error: unknown) => {
        vscode.window.setStatusBarMessage((error as Error).message, 10_000);
      });
    }
    this.number();
  }

  /** An editor always counts from 1, so the file's own numbers are drawn in place of those. */
  private number(): void {
    for (const editor of this.editors()) {
      const first = (this.known.get(editor.document.uri.query)?.range.start.line ?? 0) + 1;
      const count = editor.document.lineCount - 1;
      const labels = Array.from({ length: count }, (_, line) => ({
        range: new vscode.Range(line, 0, line, 0),
        renderOptions: {
          before: { contentText: `${first + line}`.padStart(`${first + count}`.length, "\u00a0") },
        },
      }));
      editor.options = { lineNumbers: vscode.TextEditorLineNumbersStyle.Off };
      editor.setDecorations(this.numbers, labels);
    }
  }

  private editors(): vscode.TextEditor[] {
    return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === EXCERPT_SCHEME);
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
