/** The documents that the server is told of. It has the last word on each. */

import * as vscode from "vscode";
import { CELL_SCHEME } from "./notebooks";

/** These reach untitled buffers, and scripts that VS Code knows by their first line. */
const LANGUAGES = `
astro bat blade c clojure coffeescript cpp csharp cuda-cpp dart django-html elixir erb fsharp go groovy
handlebars haskell hlsl html jade java javascript javascriptreact jinja julia kotlin lua objective-c
objective-cpp perl php powershell python r raku razor ruby rust scala shellscript sql svelte swift twig
typescript typescriptreact vb vue zig`;

/** These reach files for which VS Code has no language until an extension adds one. */
const EXTENSIONS = `
ada adb ado ads agda ahk apex applescript as ascx asm aspx astro au3 awk bas bash bat bats builder c c++ cbl cc
cfc chpl cjs clj cljc cljs cmd cob coffee comp cpp cpy cr cs csh cshtml cts cxx d dart di djhtml do dpr e
eex ejs el elm erb erl escript eta ex exs f f03 f08 f77 f90 f95 fish fnl for frag fs fsi fsx ftl ftlh gd
geom gleam glsl go gohtml gotmpl groovy gvy h h++ haml handlebars hbs heex hh hlsl hlsli hpp hrl hs htm
html hx hxx idr inl ino ipp j2 jade janet java jbuilder jinja jinja2 jl js jsp jspf jsx ksh kt kts lean leex
liquid lisp lpr lsp lua luau m master mjs ml mli mm mojo mts mustache nasm nim nims njk nunjucks odin pas
peb perl pgsql php phtml pkb pks pl plsql pm pony prolog ps1 psm1 psql pug purs pxd pxi py pyw pyx qml r
rabl rake raku rakumod razor rb re rei res resi rhtml rkt rs rsb ru s sas sc scad scala scm sh slim sml sol sql ss st
sv svelte svh swift t tcl tcsh tera tmpl tpl tpp trigger ts tsx twig v vala vb vba vbs vert vh vhd vhdl
vim vue vy wgsl wl wls xhtml zig zsh c++m ccm cppm cu cuh cxxm ixx mpp mxx tcc txx`;

const words = (list: string) => list.trim().split(/\s+/);
const anyOf = (extensions: string) => `**/*.{${words(extensions).join(",")}}`;

export const SOURCES = [
  ...words(LANGUAGES).flatMap((language) => ["file", "untitled"].map((scheme) => ({ scheme, language }))),
  { scheme: "file", pattern: anyOf(EXTENSIONS) },
  { scheme: CELL_SCHEME },
];

export function isSource(document: vscode.TextDocument): boolean {
  return vscode.languages.match(SOURCES, document) > 0;
}

/** An activation event could ask this too, but VS Code gives that search up after a few seconds. */
export async function holdsSource(): Promise<boolean> {
  return (
    vscode.workspace.textDocuments.some(isSource) ||
    (await vscode.workspace.findFiles(anyOf(`${EXTENSIONS} ipynb`), undefined, 1)).length > 0
  );
}
