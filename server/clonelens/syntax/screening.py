"""Turns away files that are not hand-written source, or are past a limit, before they are parsed."""

import re

import numpy as np

MAX_FILE_BYTES = 20 << 20
MAX_NOTEBOOK_BYTES = 200 << 20
MAX_LINE_BYTES = 1 << 20
MAX_OPEN_BRACKETS = 5000
MAX_INDENTATIONS = 300
MAX_NESTED_DEFINITIONS = 100
TOO_DEEP = "nested too deeply"

_LONG_LINE = 400
_LONG_MARKUP_LINE = 3000
_SMALLEST_BUNDLE = 10_000
_BRACKET_STEPS = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{)]}"))
_DEEP_INDENTATION = re.compile(rb"\n[ \t]{20}[ \t]*")
_QUOTED = re.compile(rb""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""")
# The comments and declarations that may stand above a file's first code.
_PREAMBLE = re.compile(
    rb"""\s*(?:
        (?P<comment> (?:(?://|\#|--|[%;!]|'(?!'|use))[^\n]*\s*)+ | /\*.*?(?:\*/|\Z) | <!--.*?(?:-->|\Z)
        | \{\#.*?\#\} | \(\*.*?\*\) | \{-.*?-\} | \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z) )
      | <\?php | <(?:!(?i:doctype)|\?xml|html)[^>]*>
      | (?:package|import|using|namespace|declare|@file|["']use)\b[^\n]*
    )""",
    re.S | re.X,
)
_WRAPPED_LINE = re.compile(rb"(?<=[a-z,`])\n[ \t*/#]*(?=[a-z])")
_GENERATED = re.compile(
    rb"""(?:^|[/*\#]\s*)@generated\b | <auto-?generated
    | (?:^|[.!]\s)[\W\d]*(?:(?:warning|note|notice|attention|caution|internal)\W+)?(?:
        th(?:is|e\ following)(?:\ (?:[\w+\#]+\ )?(?:file|code|module|header|class|source|parser))?
            \ (?:is|was|has\ been)\ (?:an?\ )?
            (?:auto(?:matically)?[-\ ]?|machine[-\ ]|mechanically\ )generated
      | this\ (?:source\ )?(?:file|code|module|header)\ (?:is|was|has\ been)\ generated\b
      | (?:(?:code|file)\ )?(?:auto(?:matically)?[-\ ]?)generated(?:\ (?:by|from|with|file|code)\b|\W*$)
      | this\ is\ a\ generated\ file | file\ generated\ by
      | (?:(?:code|file)\ )?(?:generated|created\ by)\b[^\n]*(?:\n[^\n]*){0,2}?do\ not\ (?:edit|modify|change)
      | do\ not\ (?:edit|modify|change)[^\n]*(?:\n[^\n]*){0,2}?generated
      | generated\ (?:code\W*$|automatically|by\ (?:cython|re2c|the\ protocol\ buffer))
      | (?:mysql|mariadb|postgresql\ database|phpmyadmin\ sql)\ dump\b
      | a\ bison\ parser,\ made\ by | a\ lexical\ scanner\ generated\ by
    )""",
    re.I | re.M | re.X,
)
# What documentation builders, site generators and coverage tools leave at the top of their pages.
_GENERATED_PAGE = re.compile(
    rb"""<(?: meta\ (?:name=["']?generator["']?\ content=["']?\w[^>]*
                    |content=["']\w[^>]*name=["']generator["']\ ?/?)>
       | !--\ *(?:generated|created)\ by\ (?:javadoc|doxygen|pkgdown|gnu\ texinfo|latex2html)
       | title>\s*(?:(?:code\ )?coverage\ (?:report|for)\b|lcov\ -|jsdoc:|[^<]*go\ coverage\ report)
       | (?:script|link)\b[^>]*(?:documentation_options|_static/(?:doctools\.js|pygments\.css)
                               |jacoco-resources|/_next/static/
                               |coverage_html|/_nuxt/|/_app/immutable/|tsd-search-script|js/darkfish|/full_list\.))""",
    re.I | re.X,
)
_PAGE_TAG = re.compile(rb"</(?:div|span|a|p|li|td|script|title)>|<(?:meta|link) ")
_TEMPLATE_TAG = re.compile(rb"\{[{%]|<[%?](?!xml)|\A\s*---|@\w+\(")


def size_limit(path: str) -> int:
    """A notebook's outputs count on disk, and are never parsed."""
    return MAX_NOTEBOOK_BYTES if path.lower().endswith(".ipynb") else MAX_FILE_BYTES


def reason_to_skip(source: bytes, is_markup: bool = False) -> str | None:
    """The scripts in markup are judged each by itself."""
    if len(source) > MAX_FILE_BYTES:
        return f"larger than {MAX_FILE_BYTES >> 20} MB"
    if b"\x00" in source[:8192]:
        return "binary"
    if _is_generated(source[:8192]) or (is_markup and _is_generated_page(source[:8192])):
        return "generated"
    if is_minified(source, is_markup):
        return "minified"
    if is_markup:
        return None
    if _long_lines(source, MAX_LINE_BYTES):
        return f"a line longer than {MAX_LINE_BYTES >> 20} MB"
    return TOO_DEEP if _is_too_deep(source) else None


def is_minified(source: bytes, is_markup: bool) -> bool:
    long_lines = _long_lines(source, _LONG_MARKUP_LINE if is_markup else _LONG_LINE)
    is_mostly_long = sum(map(len, long_lines)) * 2 > max(len(source), 2000)
    if is_mostly_long and _are_packed(long_lines, len(source), is_markup):
        return True
    return not is_markup and _is_minified_and_wrapped(source)


def _long_lines(source: bytes, limit: int) -> list[bytes]:
    """Each step leaps over all the lines that end within the limit."""
    lines, start = [], 0
    while len(source) - start > limit:
        if (end := source.rfind(b"\n", start, start + limit + 1)) < 0:
            end = source.find(b"\n", start) % (len(source) + 1)
            lines.append(source[start:end])
        start = end + 1
    return lines


def _is_too_deep(source: bytes) -> bool:
    steps = source.translate(_BRACKET_STEPS, _NOT_BRACKETS)
    if len(steps) > MAX_OPEN_BRACKETS:
        depths = np.frombuffer(steps, np.int8).cumsum()
        if (depths - np.minimum.accumulate(depths)).max() > MAX_OPEN_BRACKETS:
            return True
    # Python's grammar crashes at 511 levels of indentation, and each level needs a width of its own.
    return len(set(_DEEP_INDENTATION.findall(source))) > MAX_INDENTATIONS


def _is_generated(head: bytes) -> bool:
    """Only comments above the first code count: a generator's own source holds its marker further down."""
    lowered = head.lower()
    if not any(word in lowered for word in (b"generated", b"do not", b"bison", b" dump")):
        return False
    position = 0
    while part := _PREAMBLE.match(head, position):
        if part["comment"] and _GENERATED.search(_WRAPPED_LINE.sub(b" ", part["comment"])):
            return True
        position = part.end()
    return False


def _is_generated_page(head: bytes) -> bool:
    """The template from which such pages are made has the same signs, but its own tags come first."""
    sign = _GENERATED_PAGE.search(head)
    return bool(sign) and not _TEMPLATE_TAG.search(head, 0, sign.end() if sign else 0)


def _is_minified_and_wrapped(source: bytes) -> bool:
    """A minifier can break its lines at any width, but it indents none and spares every space."""
    size = len(source)
    if size < _SMALLEST_BUNDLE or source.count(b" ") * 12 > size or source.count(b"){") * 1000 < size:
        return False
    return (source.count(b"\n ") + source.count(b"\n\t")) * 4 < source.count(b"\n")


def _are_packed(long_lines: list[bytes], size: int, is_markup: bool) -> bool:
    """Whether the long lines are packed statements, and not some data in a hand-written file."""
    if is_markup:  # An icon is often one line, and so is a table that a script holds.
        tags = sum(len(_PAGE_TAG.findall(line)) for line in long_lines)
        return tags * 400 > size
    code = b"".join(_QUOTED.sub(b"", line) for line in long_lines)
    return len(code) * 4 > size and (code.count(b"(") + code.count(b";")) * 100 > len(code)
