"""Turns away files that are not hand-written source, or are past a limit, before they are parsed."""

import re

import numpy as np

MAX_FILE_BYTES = 20 << 20
MAX_LINE_BYTES = 1 << 20
MAX_OPEN_BRACKETS = 5000
MAX_INDENTATIONS = 300
MAX_NESTED_DEFINITIONS = 100
TOO_DEEP = "nested too deeply"

_LONG_LINE = 400
_BRACKET_STEPS = bytes.maketrans(b"([{)]}", b"\x01\x01\x01\xff\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"([{)]}"))
_DEEP_INDENTATION = re.compile(rb"\n[ \t]{20}[ \t]*")
_QUOTED = re.compile(rb""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\]++|\\.)*+'?""")
# The comments and declarations that may stand above a file's first code.
_PREAMBLE = re.compile(
    rb"""\s*(?:
        (?P<comment> (?:(?://|\#)[^\n]*\s*)+ | /\*.*?(?:\*/|\Z) | \"\"\".*?(?:\"\"\"|\Z) | '''.*?(?:'''|\Z) )
      | <\?php | (?:package|import|using|namespace|declare|@file|["']use)\b[^\n]*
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
      | a\ bison\ parser,\ made\ by | a\ lexical\ scanner\ generated\ by
    )""",
    re.I | re.M | re.X,
)


def reason_to_skip(source: bytes) -> str | None:
    if len(source) > MAX_FILE_BYTES:
        return f"larger than {MAX_FILE_BYTES >> 20} MB"
    if b"\x00" in source[:8192]:
        return "binary"
    if _is_generated(source[:8192]):
        return "generated"
    ends = np.append(np.flatnonzero(np.frombuffer(source, np.uint8) == ord("\n")), len(source))
    lengths = np.diff(ends, prepend=-1) - 1
    is_long = lengths > _LONG_LINE
    if lengths[is_long].sum() * 2 > max(len(source), 2000):
        lines = zip(ends[is_long].tolist(), lengths[is_long].tolist(), strict=True)
        if _is_minified([source[end - length : end] for end, length in lines], len(source)):
            return "minified"
    if lengths.max() > MAX_LINE_BYTES:
        return f"a line longer than {MAX_LINE_BYTES >> 20} MB"
    return TOO_DEEP if _is_too_deep(source) else None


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
    if not any(word in lowered for word in (b"generated", b"do not", b"bison")):
        return False
    position = 0
    while part := _PREAMBLE.match(head, position):
        if part["comment"] and _GENERATED.search(_WRAPPED_LINE.sub(b" ", part["comment"])):
            return True
        position = part.end()
    return False


def _is_minified(long_lines: list[bytes], size: int) -> bool:
    """Whether the long lines are packed statements, and not some data in a hand-written file."""
    code = b"".join(_QUOTED.sub(b"", line) for line in long_lines)
    return len(code) * 4 > size and (code.count(b"(") + code.count(b";")) * 100 > len(code)
