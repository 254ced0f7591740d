"""The rows of the table of languages that have no grammar: those that Pygments reads, and templates."""

from collections.abc import Iterator
from typing import Any

MARKUP = "markup"
NOTEBOOK = "notebook"

# The name and, after a colon, Pygments' name if that differs; the comment, with `_` for its text where it
# needs closing; the extensions; and the words that begin an import.
_LEXED = """
actionscript:actionscript3  //     .as                                    import
ada                         --     .adb .ads .ada                         with use
agda                        --     .agda                                  import open
apex:java                   //     .apex .trigger
applescript                 --     .applescript
arduino                     //     .ino
assembly:gas                /*_*/  .s
autohotkey                  ;      .ahk
autoit                      ;      .au3
awk                         #      .awk
batch                       rem    .bat .cmd
chapel                      //     .chpl                                  use import
clojure                     ;      .clj .cljc .cljs
cobol                       *>     .cob .cbl .cpy
coffeescript                #      .coffee                                import
coldfusion:cfc              //     .cfc
coq                         (*_*)                                         Require Import From
crystal                     #      .cr                                    require
cython                      #      .pyx .pxd .pxi                         import cimport from
d                           //     .d .di                                 import module
dart                        //     .dart                                  import export part library
eiffel                      --     .e
elixir                      #      .ex .exs                               import alias require use
elm                         --     .elm                                   import module
emacs-lisp                  ;      .el
erlang                      %      .erl .hrl .escript
fennel                      ;      .fnl
fish                        #      .fish                                  source
fortran                     !      .f90 .f95 .f03 .f08                    use
fortran77:fortranfixed      !      .f .for .f77
fsharp                      //     .fs .fsi .fsx                          open
gdscript                    #      .gd
gleam                       //     .gleam                                 import
glsl                        //     .glsl .vert .frag .geom .comp
groovy:dart                 //     .groovy .gvy                           import package
haml                        -#     .haml
haskell                     --     .hs                                    import module
haxe                        //     .hx                                    import using package
hlsl                        //     .hlsl .hlsli
idris                       --     .idr                                   import module
janet                       #      .janet
julia                       #      .jl                                    import using export
lean:lean4                  --     .lean                                  import open
lisp:common-lisp            ;      .lisp .lsp
lua                         --     .lua                                   require
luau                        --     .luau                                  require
matlab                      %                                             import
mojo                        #      .mojo                                  import from
nasm                        ;      .asm .nasm
nim                         #      .nim .nims                             import from include
objective-c                 //     .m
objective-cpp:objective-c++ //     .mm                                    using
ocaml                       (*_*)  .ml .mli                               open
odin:go                     //     .odin                                  import package
openscad                    //     .scad                                  use include
pascal:delphi               //     .pas .dpr .lpr                         uses
perl                        #      .pl .pm .t .perl                       use no require package
pony                        //     .pony                                  use
powershell                  #      .ps1 .psm1                             using
prolog                      %      .prolog
pug                         //-    .pug .jade
purescript                  --     .purs                                  import module
qml                         //     .qml                                   import
r:splus                     #      .r                                     library require
racket                      ;      .rkt
raku:perl6                  #      .raku .rakumod                         use
reason:reasonml             //     .re .rei .res .resi                    open
sas                         /*_*/  .sas
scala                       //     .scala .sc                             import package
scheme                      ;      .scm .ss
shell:bash                  #      .sh .bash .zsh .ksh .bats              source
slim                        /      .slim
smalltalk                   "_"    .st
sml                         (*_*)  .sml                                   open
solidity                    //     .sol                                   import pragma using
sql                         --     .sql .psql .pgsql .plsql .pks .pkb
stata                       //     .do .ado
tcl                         #      .tcl                                   package source
tcsh                        #      .csh .tcsh                             source
v:go                        //                                            import module
vala                        //     .vala                                  using
vb:vb.net                   '      .vb .bas .vba                          imports
vbscript                    '      .vbs
verilog:systemverilog       //     .v .vh .sv .svh                        import
vhdl                        --     .vhd .vhdl                             library use
vim                         "      .vim
vyper                       #      .vy                                    import from
wgsl                        //     .wgsl
wolfram:mathematica         (*_*)  .wl .wls
zig                         //     .zig                                   import
"""
_GROUPS = {"objective-cpp": "objective-c", "luau": "lua", "fortran77": "fortran", "vbscript": "vb"}
_IGNORE_CASE = "ada autoit batch cobol fortran fortran77 pascal powershell sas sql vb vbscript vhdl"
_OPTIONAL_SEMICOLONS = "groovy julia lua luau matlab powershell qml r scala shell sql"
_MEMBER_ACCESS = {"lua": ". :", "luau": ". :", "r": "$ :: @", "shell": "", "haskell": ""}
# These only colour reports. The lexer says which words are keywords.
_COMMON_KEYWORDS = "case class def do else end for function if in let return then val var while"

# Each has a syntax of its name in `markup/syntaxes.py`.
_TEMPLATES = """
html         <!--_-->     .html .htm .xhtml .tmpl .tpl
astro        <!--_-->     .astro
svelte       <!--_-->     .svelte
vue          <!--_-->     .vue
angular      <!--_-->
aspx         <%--_--%>    .aspx .ascx .master
blade        {{--_--}}    .blade.php
eex          <%!--_--%>   .eex .heex .leex
ejs          <%#_%>       .ejs .eta
erb          <%#_%>       .erb .rhtml
freemarker   <#--_-->     .ftl .ftlh
go-template  {{/*_*/}}    .gohtml .gotmpl
handlebars   {{!--_--}}   .hbs .handlebars .mustache
jinja        {#_#}        .jinja .jinja2 .j2 .djhtml .njk .nunjucks .tera .peb
jsp          <%--_--%>    .jsp .jspf
liquid       <!--_-->     .liquid
php-template <!--_-->
razor        @*_*@        .cshtml .razor
smarty       {*_*}
twig         {#_#}        .twig
twirl        @*_*@        .scala.html
"""
_TEMPLATE_KEYWORDS = """$this and as await block case do each elif else elseif elsif empty end endblock endfor
endforeach endif false False for foreach if in is let new nil None not null of or range return self this true
True unless var when while with"""


def rows_without_grammar() -> Iterator[dict[str, Any]]:
    for row, lexer, imports in _rows(_LEXED):
        name = row["name"]
        yield row | {
            "group": _GROUPS.get(name, name),
            "lexer": lexer or name,
            "keywords": _COMMON_KEYWORDS,
            "imports": imports,
            "ignores_case": name in _IGNORE_CASE.split(),
            "optional": ";" * (name in _OPTIONAL_SEMICOLONS.split()),
            "member_access": _MEMBER_ACCESS.get(name, ". ?. ::" + " ->" * (name[:4] in ("obje", "perl"))),
            "interchangeable_quotes": name in ("dart", "lua", "luau", "r"),
        }
    for row, _, _ in _rows(_TEMPLATES):
        yield row | {
            "group": MARKUP,
            "keywords": _TEMPLATE_KEYWORDS,
            "optional": ";",
            "member_access": ". ?. :: ->",
            "interchangeable_quotes": True,
            "interpolation": "[\"']",
            "placeholder": r"\{[^{}]*\}|<[%?].*?[%?]>",
        }
    yield {"name": NOTEBOOK, "group": NOTEBOOK, "extensions": (".ipynb",), "keywords": "", "comment": "#"}


def _rows(table: str) -> Iterator[tuple[dict[str, Any], str, str]]:
    for line in table.strip().split("\n"):
        names, comment, *rest = line.split()
        (name, _, lexer), (opening, _, closing) = names.partition(":"), comment.partition("_")
        extensions = tuple(word for word in rest if word.startswith("."))
        row = {"name": name, "comment": opening, "comment_end": closing, "extensions": extensions}
        yield row, lexer, " ".join(rest[len(extensions) :])
