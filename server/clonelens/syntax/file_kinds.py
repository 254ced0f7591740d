"""Which language a file is in: by its name or, where that leaves doubt, by how it begins."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from clonelens.core.files import peek
from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.more_languages import MARKUP

_HEAD_BYTES = 8192

_BY_EXTENSION = {extension: row.name for row in LANGUAGES.values() for extension in row.extensions}
_BY_NAME = {"Rakefile": "ruby", "Jenkinsfile": "groovy"}
_EXTENSION = re.compile(r"\.\d?[^\W\d][\w+-]*")
_SCRIPT_EXTENSIONS = ("", ".cgi", ".fcgi", ".command")
_SHEBANG = re.compile(rb"#!\s*(?:\S*/)?(?:env\s+(?:(?:-u\s+\w+|-\S+|\w+=\S*)\s+)*(?:\S*/)?)?([^\s/]+)(.*)")
_INTERPRETERS = {
    "python": "python pypy uv pipx",
    "javascript": "node nodejs zx gjs qjs",
    "typescript": "ts-node tsx deno bun",
    "ruby": "ruby jruby",
    "shell": "sh bash dash ash ksh zsh bats",
    "tcsh": "csh",
    "awk": "gawk mawk nawk",
    "lua": "luajit",
    "r": "Rscript",
    "powershell": "pwsh",
    "tcl": "tclsh wish expect",
    "haskell": "runghc runhaskell stack",
    "erlang": "escript",
    "scheme": "guile",
    "lisp": "sbcl",
    "clojure": "bb",
    "scala": "scala-cli amm",
    "matlab": "octave",
    "applescript": "osascript",
    "coffeescript": "coffee",
}
_BY_INTERPRETER = {name: name for name, row in LANGUAGES.items() if row.group != MARKUP} | {
    program: name for name, programs in _INTERPRETERS.items() for program in programs.split()
}

_Uses = list[tuple[bytes, str | None]]
_OUR_REPORT: _Uses = [(rb'<meta name="generator" content="clonelens [\w.+]+">', None)]
# For each extension that several formats use, the signs of each. The first holds, and None is no code at all.
_OTHER_USES: dict[str, _Uses] = {
    ".ts": [(rb"\A(?:\s*<(?:\?xml|!DOCTYPE TS|TS[ >])|(?s:G[^\n ].{186}G.{187}G.{187}G))", None)],
    ".mts": [(rb"(?s)\A.{4}G[^\n ].{190}G.{191}G.{191}G", None)],
    ".html": _OUR_REPORT,
    ".htm": _OUR_REPORT,
    ".h": [(rb"\n@(?:interface|protocol|class) \w", "objective-c")],
    ".m": [
        (rb"^\s*(?:#(?:import|include|if)|@(?:interface|implementation|import)\b|//|/\*)", "objective-c"),
        (rb"^\s*(?:\(\*|BeginPackage\[)", "wolfram"),
        (rb"^\s*(?:%|function\b|classdef\b|end\b|\w+ *= .*;$)", "matlab"),
    ],
    ".pl": [(rb"^\s*(?:#!|use \w|my [$@%(]|sub \w)", "perl"), (rb"^(?::- ?\w|[a-z].*:-)", "prolog")],
    ".v": [
        (rb"^\s*(?:Require|Theorem|Lemma|Definition|Inductive|Fixpoint|From \S+ Require) ", "coq"),
        (rb"^(?:pub )?fn [\w(]", "v"),
    ],
    ".fs": [(rb"^\s*(?:#version|precision \w|uniform \w|void main)", "glsl"), (rb"^(?:\\ |: \S+ \()", None)],
    ".r": [(rb"\A\s*(?i:rebol) *\[|^resource '", None)],
    ".d": [(rb"\A[^\s:]+\.\w+(?: \S+)*: +[\w./\\]", None)],  # A compiler's list of dependencies.
    ".res": [(rb"\A\W*\0", None)],
    ".t": [(rb"^\s*(?:#!.*perl|use \w)", "perl"), (rb"", None)],
    ".scm": [(rb"\((?:define|let|lambda|import|use-modules)\b", "scheme"), (rb"", None)],
    ".ftl": [(rb"<[#@]|\$\{", "freemarker"), (rb"", None)],  # Fluent's translations.
    ".master": [(rb"<%", "aspx"), (rb"", None)],
    ".trigger": [(rb"^trigger \w", "apex"), (rb"", None)],
}
_NOT_CODE = """
json jsonc json5 jsonl ndjson geojson xml xsd xsl xslt csv tsv dat db sqlite parquet pkl npy npz h5 onnx map
snap yml yaml toml ini cfg conf config cnf env properties plist lock sum mod resx xaml xib storyboard strings
xcconfig xcscheme pbxproj csproj vbproj sln props targets gradle cmake mk tf tfvars hcl nix service desktop
md mdx markdown rst adoc txt text tex rtf pdf doc docx xls xlsx eml log po pot mo xlf xliff arb patch diff
css scss sass less styl png jpg jpeg gif svg ico icns webp avif bmp tif tiff psd ttf otf woff woff2 eot
mp3 mp4 wav ogg webm mov zip gz bz2 xz tar tgz jar war class dll so dylib exe bin o a pyc wasm pem crt cer key
ts mts d res example sample dist in template stub manifest webmanifest lockb resolved entitlements xcsettings
xcworkspacedata podspec gemspec rockspec sbt spec rdoc org odt ps eps ai dockerfile htaccess mailmap flake8"""
_NOT_CODE_KINDS = frozenset(f".{extension}" for extension in _NOT_CODE.split())


def language_of(path: str, content: bytes | None = None, declared: str | None = None) -> str | None:
    """Without the `content`, it may look at the file. An editor's `declared` language is the last resort."""
    name = os.path.basename(path)
    extension = _extension(name)
    language = _BY_EXTENSION.get(extension) or _BY_NAME.get(name)
    if language and LANGUAGES[language].group == MARKUP and _is_template_of_data(name):
        return None
    if extension in _OTHER_USES:
        head = _head(path, content)
        uses = (other for sign, other in _OTHER_USES[extension] if re.search(sign, head, re.M))
        return next(uses, language)
    if not language and extension in _SCRIPT_EXTENSIONS:
        language = _interpreted(_head(path, content))
    return language or declared


def may_be_source(path: str) -> bool:
    """Whether some content would make it a source file."""
    name = os.path.basename(path)
    extension = _extension(name)
    return extension in _SCRIPT_EXTENSIONS or extension in _OTHER_USES or bool(language_of(name, b""))


def is_source(path: str) -> bool:
    """Whether a file on disk has a language. It spares a look at each of a C project's many headers."""
    return path.endswith(".h") or bool(language_of(path))


def source_kind(path: str) -> str:
    """What makes a source file one: its name, its extension or `#!`."""
    name = os.path.basename(path)
    return name if name in _BY_NAME else _extension(name) or "#!"


def kinds_read() -> list[str]:
    """Every `source_kind` that this release knows."""
    return sorted(kind or "#!" for kind in {*_BY_EXTENSION, *_BY_NAME, *_SCRIPT_EXTENSIONS, *_OTHER_USES})


def unread_kinds(paths: Iterable[str]) -> dict[str, int]:
    """Counts files in no language by kind, those that may be code first."""
    counts = Counter(filter(None, map(_kind, paths)))
    return dict(sorted(counts.items(), key=lambda one: (not may_be_code(one[0]), -one[1], one[0])))


def may_be_code(kind: str) -> bool:
    """Of a kind that was not read: whether it is none of the known data, prose, styles and settings."""
    is_settings = kind.startswith((".git", ".editorconfig")) or kind.endswith(("rc", "ignore", "version"))
    return (
        not is_settings and kind not in _NOT_CODE_KINDS and os.path.splitext(kind)[0] not in _NOT_CODE_KINDS
    )


def _kind(path: str) -> str | None:
    """The extension, a name such as Makefile, or `#!`. Our own reports have none, and nor has a LICENSE."""
    name = os.path.basename(path)
    if extension := _extension(name):
        if extension in _BY_EXTENSION and _is_template_of_data(name):
            return "." + ".".join(name.lower().split(".")[-2:])
        return None if extension in (".html", ".htm") else extension
    if name.startswith(".") or name.endswith("file") or name in ("BUILD", "WORKSPACE"):
        return name
    return "#!" if _head(path, None).startswith(b"#!") else None


def _extension(name: str) -> str:
    """The end of `deploy-1.2` is none."""
    stem, extension = os.path.splitext(name.lower())
    if not _EXTENSION.fullmatch(extension):
        return ""
    both = os.path.splitext(stem)[1] + extension
    return both if both in _BY_EXTENSION else extension


def _is_template_of_data(name: str) -> bool:
    """Such as nginx.conf.j2. A page about some data, such as a.json.html, is none."""
    stem, extension = os.path.splitext(name.lower())
    return extension not in (".html", ".vue", ".svelte") and os.path.splitext(stem)[1] in _NOT_CODE_KINDS - {
        ".ts"
    }


def _head(path: str, content: bytes | None) -> bytes:
    """Its signs are ASCII, so UTF-16 is read by dropping the zero bytes."""
    head = peek(path, _HEAD_BYTES) if content is None else content[:_HEAD_BYTES]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head[2:].replace(b"\0", b"")
    return head.removeprefix(b"\xef\xbb\xbf")


def _interpreted(head: bytes) -> str | None:
    if not (line := _SHEBANG.match(head.replace(b"\r", b"\n"))):
        return None
    program = line[1].decode(errors="replace")
    if program in ("npx", "bunx", "poetry", "pipenv", "bundle"):  # These run the program that they name.
        program = (line[2].decode(errors="replace").split() or [""])[-1]
    return _BY_INTERPRETER.get(re.sub(r"[-\d.]+[dmtw]?$", "", program))
