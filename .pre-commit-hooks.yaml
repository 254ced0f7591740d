- id: clonelens
  name: clonelens
  description: Fails when a commit adds a copy of a function.
  language: python
  entry: clonelens check --staged
  args: [--base=HEAD, --profile=fast, --]
  # A file without an extension may be a script.
  files: |
    (?ix) (^|/)[^./]+$ | \.(
      ada|adb|ado|ads|agda|ahk|apex|applescript|as|ascx|asm|aspx|astro|au3|awk|bas|bash|bat|bats|builder|c|c\+\+
      |cbl|cc|cfc|cgi|chpl|cjs|clj|cljc|cljs|cmd|cob|coffee|command|comp|cpp|cpy|cr|cs|csh|cshtml|cts|cxx
      |d|dart|di|djhtml|do|dpr|e|eex|ejs|el|elm|erb|erl|escript|eta|ex|exs|f|f03|f08|f77|f90|f95|fcgi
      |fish|fnl|for|frag|fs|fsi|fsx|ftl|ftlh|gd|geom|gleam|glsl|go|gohtml|gotmpl|groovy|gvy|h|h\+\+|haml
      |handlebars|hbs|heex|hh|hlsl|hlsli|hpp|hrl|hs|htm|html|hx|hxx|idr|inl|ino|ipp|ipynb|j2|jade|janet
      |java|jbuilder|jinja|jinja2|jl|js|jsp|jspf|jsx|ksh|kt|kts|lean|leex|liquid|lisp|lpr|lsp|lua|luau|m|master
      |mjs|ml|mli|mm|mojo|mts|mustache|nasm|nim|nims|njk|nunjucks|odin|pas|peb|perl|pgsql|php|phtml|pkb
      |pks|pl|plsql|pm|pony|prolog|ps1|psm1|psql|pug|purs|pxd|pxi|py|pyw|pyx|qml|r|rabl|rake|raku|rakumod
      |razor|rb|re|rei|res|resi|rhtml|rkt|rs|rsb|ru|s|sas|sc|scad|scala|scm|sh|slim|sml|sol|sql|ss|st|sv
      |svelte|svh|swift|t|tcl|tcsh|tera|tmpl|tpl|tpp|trigger|ts|tsx|twig|v|vala|vb|vba|vbs|vert|vh|vhd
      |c\+\+m|ccm|cppm|cu|cuh|cxxm|ixx|mpp|mxx|tcc|txx
      |vhdl|vim|vue|vy|wgsl|wl|wls|xhtml|zig|zsh
    )$
  require_serial: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"
