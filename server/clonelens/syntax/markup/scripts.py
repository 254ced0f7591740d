"""The code inside a template that is compared with the plain files of its language."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from clonelens.syntax.languages import LANGUAGES
from clonelens.syntax.markup.constructs import Construct, ConstructSort, compiled
from clonelens.syntax.markup.syntaxes import Syntax
from clonelens.syntax.repairs import erased

_ATTRIBUTE = re.compile(rb"""\s(type|lang|runat)\s*=\s*["']?([\w/+.-]*)""", re.I)
_BY_ATTRIBUTE = {
    "javascript": "js jsx javascript ecmascript jscript module babel",
    "typescript": "ts typescript",
    "tsx": "tsx",
    "coffeescript": "coffee coffeescript",
    "python": "py mpy python",
    "csharp": "server",
}
_SCRIPT_LANGUAGES = {word.encode(): name for name, words in _BY_ATTRIBUTE.items() for word in words.split()}
_AS_NAME = bytes(byte if chr(byte).isalnum() and byte < 128 else ord("_") for byte in range(256))
# Less code is part of the markup around it, which a script would cut in two.
_FEWEST_LINES = 8
_DEFINES = re.compile(rb"\A\s*(?:---|@code|@functions)|\bfunction\s+\w+\s*\(|=\s*function\s*\(")


class EmbeddedScript(Struct, frozen=True):
    """`source` is as long as what is written at `start`. It parses inside the `wrapper`."""

    start: int
    source: bytes
    language: str
    wrapper: str = "%s"


def element_script(
    source: bytes, tag: bytes, start: int, end: int, inside: Sequence[Construct], host: str
) -> EmbeddedScript | None:
    """The contents of a script element, unless they are data."""
    named = {name.lower(): value.lower() for name, value in _ATTRIBUTE.findall(tag)}
    word = (named.get(b"runat") or named.get(b"lang") or named.get(b"type", b"")).rpartition(b"/")[2]
    default = "typescript" if host == "astro" else "javascript"
    if not (language := _SCRIPT_LANGUAGES.get(word.removeprefix(b"x-")) if word else default):
        return None
    code = source[start:end] if word in (b"babel", b"jsx") else _without_tags(source, start, end, inside)
    return EmbeddedScript(start, code, language, _wrapper(language, language == "csharp"))


def tag_scripts(source: bytes, constructs: Sequence[Construct], syntax: Syntax) -> Iterator[EmbeddedScript]:
    """Front matter, the members of a component, and long stretches of plain code."""
    for one in constructs if syntax.code else ():
        is_long = one.end - one.start > 40 and (
            source.count(b"\n", one.start, one.end) >= _FEWEST_LINES
            or _DEFINES.search(source[one.start : one.end])
        )
        if is_long and (code := compiled(syntax.code).fullmatch(source, one.start, one.end)):
            has_members = source.startswith((b"@code", b"@functions", b"<%!"), one.start)
            yield EmbeddedScript(
                code.start(1), code[1], syntax.language, _wrapper(syntax.language, has_members)
            )


def _wrapper(language: str, has_members: bool) -> str:
    return LANGUAGES[language].wrappers[0] if has_members or language == "php" else "%s"


def _without_tags(source: bytes, start: int, end: int, inside: Sequence[Construct]) -> bytes:
    """A placeholder becomes a name and a control becomes layout. Of a choice in one line, the first stays."""
    code, dropped = bytearray(source[start:end]), []
    closers = {closer.start for one in inside for closer in one.closers}
    divider = None
    for one in inside:
        first, last = one.start - start, min(one.end, end) - start
        if one.start in closers and divider is not None and code.find(b"\n", divider, first) < 0:
            first = divider
        divider = first if one.sort is ConstructSort.DIVIDES else None if one.start in closers else divider
        if one.sort in (ConstructSort.LEAF, ConstructSort.OPENS) and not one.closers:
            code[first:last] = code[first:last].translate(_AS_NAME)
        else:
            dropped.append((first, last))
    return erased(bytes(code), dropped)
