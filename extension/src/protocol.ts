/** The server's own messages, and how their values read and map to the editor's. */

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";

/** Lines count from 1, ends included. The columns of the name count from 0. */
export interface Site {
  uri: string;
  path: string;
  name: string;
  startLine: number;
  endLine: number;
  nameLine: number;
  nameStart: number;
  nameEnd: number;
  library: string | null;
  language: string;
  cell: CellLines | null;
  kind: "function" | "block";
  /** Lets the server find the code again after edits. */
  mark: string | null;
  /** Changes when the code does. */
  digest: string;
}

/** A notebook's cell, from 1, and lines that count from its top. */
export interface CellLines {
  number: number;
  startLine: number;
  endLine: number;
  nameLine: number;
}

export interface Verdict {
  type: string;
  score: number;
  confidence: "likely" | "possible";
  likeness: { relation: string; alike: number } | null;
}

export interface Match extends Verdict {
  site: Site;
  /** In a search, the part of what was asked about that it resembles. */
  part: Site | null;
}

export interface Ranking {
  site: Site;
  matches: Match[];
}

export interface Hit {
  site: Site;
  score: number;
  isWeak: boolean;
  signature: string;
  documentation: string;
}

export interface Family extends Verdict {
  id: string;
  removableLines: number;
  members: Site[];
}

export interface Overview {
  headline: string;
  extent: string;
  families: Family[];
  skipped: string[];
}

/** A copy that needs mending at a line of its file, and the twins that have what it lacks. */
export interface Finding {
  id: string;
  site: Site;
  line: number;
  problem: string;
  message: string;
  commit: string;
  twins: Site[];
  canMend: boolean;
}

export interface Audit {
  headline: string;
  notices: string[];
  findings: Finding[];
}

export interface Status {
  state: "stopped" | "installing" | "indexing" | "ready" | "failed";
  message: string;
  notice: string;
  revision: number;
}

/** HTML, and the URI of the folder that its paths start from. */
export interface Page {
  name: string;
  html: string;
  base: string;
}

export interface Requests {
  twins: [Location, Ranking];
  find: [Location, Ranking];
  search: [{ query: string }, { headline: string; hits: Hit[]; notices: string[] }];
  drift: [Location, Site[]];
  applyChange: [Location, string[]];
  audit: [object, Audit];
  mend: [{ id: string }, string[]];
  follow: [{ sites: Site[] }, (Site | null)[]];
  followLine: [{ page: string; uri: string; line: number }, number];
  families: [object, Overview];
  scan: [object, Overview];
  report: [object, Page];
  explain: [Location | { id: string }, Page];
}

export function described({ likeness, confidence }: Verdict): string {
  if (!likeness) {
    return confidence;
  }
  return likeness.alike === 1 ? likeness.relation : `${likeness.relation}, ${percent(likeness.alike)} alike`;
}

export function percent(share: number): string {
  return `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;
}

export function place(site: Site): string {
  const line = site.cell ? `, cell ${site.cell.number}` : `:${site.nameLine}`;
  return `${site.library ? `${site.library}/` : ""}${site.path}${line}`;
}

export function fileName(site: Site): string {
  return site.path.slice(site.path.lastIndexOf("/") + 1);
}

/** A block has its name from its function or its file. */
export function title(site: Site): string {
  const { startLine, endLine } = site.cell ?? site;
  return site.kind === "block" ? `lines ${startLine}-${endLine} of ${site.name}` : site.name;
}

/** A function's name, or all of a block. */
export function locationOf(site: Site): vscode.Location {
  const start = new vscode.Position(site.nameLine - 1, site.nameStart);
  const end =
    site.kind === "block" ? new vscode.Position(site.endLine, 0) : start.with(undefined, site.nameEnd);
  return new vscode.Location(vscode.Uri.parse(site.uri), new vscode.Range(start, end));
}

/** Notifications turn `[text](command:...)` into a link, and file names are anyone's text. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
