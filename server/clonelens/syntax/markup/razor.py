"""Finds the code in a Razor template, which has no delimiters: a block holds C# until an element begins."""

from collections.abc import Generator, Iterator

from msgspec import Struct

from clonelens.syntax.markup.constructs import Construct, ConstructSort, compiled
from clonelens.syntax.markup.elements import is_void
from clonelens.syntax.markup.patterns import QUOTED, balanced

_STRINGS = rb"""@"(?:[^"]|"")*+"|%s|/\*.*?\*/|(?<=\s)//[^\n]*""" % QUOTED
_ROUND, _SQUARE, _CURLY = (balanced(pair, _STRINGS) for pair in (b"()", b"[]", b"{}"))
_DIRECTIVES = (
    rb"model|using(?!\s*\()|inject|page|inherits|layout|namespace|(?:add|remove)TagHelper|implements"
    rb"|attribute|typeparam|rendermode"
)
_CONTROL = rb"(?:if|for|foreach|while|switch|using|lock)\s*%s|try|do|section\s+\w+" % _ROUND
_TRANSITION = (
    rb"@(?<!\w@)(?:(?P<text>@|(?:media|keyframes|import|font-face)\b|[\w:-]+=[\"'])|(?P<comment>\*.*?\*@)"
    rb"|(?P<aside>(?:%s)(?:[ \t][^\n]*)?$)"
    % _DIRECTIVES
    + rb"|(?P<opens>(?:%s)?\s*\{)" % _CONTROL
    + rb"|(?P<leaf>(?:code|functions)\s*%s|%s|(?:await\ )?[A-Za-z_]\w*(?:[?!]?\.[A-Za-z_]\w*|%s|%s)*+))"
    % (_CURLY, _ROUND, _ROUND, _SQUARE)
)
_IN_MARKUP = _TRANSITION + rb"|<(?P<slash>/?)(?P<element>[\w:.-]+)|(?P<empty>/?>)|(?P<brace>[{}\n])"
_IN_CODE = (
    rb"\s*+(?:(?P<markup>(?=<[A-Za-z!]))|(?P<line>@:)|(?P<transition>(?=@))|(?P<comment>//[^\n]*|/\*.*?\*/)"
    rb"|(?P<divides>\}\s*(?:else(?:\s+if)?|catch|finally)\s*(?:%s\s*)?\{)"
    % _ROUND
    + rb"|(?P<closes>\})|(?P<opens>(?:%s|(?:async\s+)?(?:void|Task)\s+\w+%s)?\s*\{)" % (_CONTROL, _ROUND)
    + rb"|(?P<label>(?:case\b(?:%s|[^:\n])*|default\s*):)" % QUOTED
    + rb"|(?P<leaf>(?:%s|%s|%s|[^;}\n]|\n(?!\s*<))++;?|;))" % (_STRINGS, _ROUND, _CURLY)
)


class _Mode(Struct):
    """C#, or markup that lasts until its `element` is closed, until a line's end, or until a brace."""

    is_code: bool = False
    until: bytes = b""
    element: bytes = b""
    depth: int = 0
    is_in_tag: bool = False


def razor_constructs(source: bytes) -> Iterator[Construct]:
    modes, position = [_Mode()], 0
    while position < len(source):
        step = _step_in_code if modes[-1].is_code else _step_in_markup
        position = yield from step(source, position, modes)


def _step_in_code(source: bytes, position: int, modes: list[_Mode]) -> Generator[Construct, None, int]:
    if not (found := compiled(_IN_CODE).match(source, position)):
        return len(source)
    name = found.lastgroup or ""
    start, end = found.span(name)
    if name == "transition":
        transition = compiled(_TRANSITION).match(source, start)
        if transition:
            yield from _transition(source, transition.lastgroup, *transition.span(), modes)
        return transition.end() if transition else end + 1
    if name == "markup" and source.startswith(b"<!", start):
        return source.find(b">", start) + 1 or len(source)
    if name in ("markup", "line"):
        modes.append(_Mode(until=b"\n" if name == "line" else b">"))
        return end
    yield Construct(start, end, ConstructSort.DIVIDES if name == "label" else ConstructSort(name))
    if name == "opens":
        modes.append(_Mode(is_code=True))
    elif name == "closes":
        modes.pop()
    return end


def _step_in_markup(source: bytes, position: int, modes: list[_Mode]) -> Generator[Construct, None, int]:
    mode = modes[-1]
    if not (found := compiled(_IN_MARKUP if mode.until else _TRANSITION).search(source, position)):
        return len(source)
    name, has_ended = found.lastgroup, False
    if name == "element" and mode.until == b">":
        mode.element = mode.element or found["element"]
        mode.is_in_tag = found["element"] == mode.element
        mode.depth += mode.is_in_tag and (-1 if found["slash"] else 1)
    elif name == "empty" and mode.is_in_tag:
        mode.depth -= found[0] == b"/>" or is_void(mode.element)
        mode.is_in_tag, has_ended = False, mode.depth <= 0
    elif name == "brace" and mode.until == b"}" and found[0] != b"\n":
        mode.depth += 1 if found[0] == b"{" else -1
        if has_ended := mode.depth < 0:
            yield Construct(*found.span(), ConstructSort.CLOSES)
    elif name in ("element", "empty", "brace"):
        has_ended = found[0] == mode.until == b"\n"
    else:
        yield from _transition(source, name, *found.span(), modes)
    if has_ended:
        modes.pop()
    return found.end()


def _transition(
    source: bytes, name: str | None, start: int, end: int, modes: list[_Mode]
) -> Iterator[Construct]:
    yield Construct(start, end, ConstructSort(name or ""))
    if name == "opens":
        is_section = source.startswith(b"@section", start)
        modes.append(_Mode(until=b"}") if is_section else _Mode(is_code=True))
