"""Finds the tags of HTML, and nests elements and control constructs as their author meant them to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from clonelens.syntax.marks import Range

# Stands for each byte of a template's own tags while those of HTML are looked for.
MASK = b"\x02"

_TAG = re.compile(
    rb"""<(?:!--.*?(?:-->|\Z) | [!?][^<>]*>
       | (/?) ([.:]?[A-Za-z][\w:.-]*+|(?=[\x02>])) ((?:[^<>=]++|=\s*+(?:"[^"]*"|'[^']*')?)*+) >)""",
    re.S | re.X,
)
_RAW_ENDS = {name: re.compile(b"</" + name, re.I) for name in (b"script", b"style", b"i18n", b"docs")}
_HOLDS_MARKUP = re.compile(rb"""type\s*=\s*["']?[\w/.-]*(?:template|tmpl|html|handlebars|mustache)""", re.I)
_VOID = frozenset(b"area base br col embed hr img input link meta param source track wbr".split())
# The elements that end where another begins.
_ENDED_BY = {
    opening: frozenset(ended.split())
    for openings, ended in {
        b"li": b"li p",
        b"dt dd": b"dt dd p",
        b"td th": b"td th p",
        b"tr": b"tr td th p",
        b"tbody tfoot": b"thead tbody tr td th p",
        b"option": b"option",
        b"optgroup": b"optgroup option",
        b"p": b"p",
        b"body": b"head",
    }.items()
    for opening in openings.split()
}


class TagEffect(Enum):
    """What a tag does. The contents of a raw element, such as a script, count as a hidden tag."""

    HIDDEN = auto()
    LEAF = auto()
    OPENS = auto()
    CLOSES = auto()
    OPENS_CONTROL = auto()
    DIVIDES_CONTROL = auto()
    CLOSES_CONTROL = auto()


class Tag(Struct, frozen=True, gc=False):
    start: int
    end: int
    step: TagEffect
    name: bytes = b""


def is_void(name: bytes) -> bool:
    """`<Input>` and `<Link>` are components, which have contents."""
    return (name.lower() if name.isupper() else name) in _VOID


def tags_of(masked: bytes) -> Iterator[Tag]:
    position = 0
    while found := _TAG.search(masked, position):
        (start, position), (slash, written, attributes) = found.span(), found.groups()
        if written is None:
            yield Tag(start, position, TagEffect.HIDDEN)
            continue
        name = written.lower()
        is_leaf = attributes.endswith(b"/") or is_void(written)
        yield Tag(
            start,
            position,
            TagEffect.LEAF if is_leaf else TagEffect.CLOSES if slash else TagEffect.OPENS,
            name,
        )
        is_raw = name in _RAW_ENDS and not (slash or is_leaf or written.istitle())
        if is_raw and not _HOLDS_MARKUP.search(attributes):
            closing = _RAW_ENDS[name].search(masked, position)
            start, position = position, closing.start() if closing else len(masked)
            yield Tag(start, position, TagEffect.HIDDEN, name)


def nested(tags: list[Tag], size: int) -> list[Range]:
    """The span of each statement. The controls among the tags are paired, and no element crosses one."""
    path = _Path()
    for tag in tags:
        step = tag.step
        if step is TagEffect.OPENS:
            if ended := _ENDED_BY.get(tag.name):
                while path.open and path.open[-1][0] in ended:
                    path.close_from(len(path.open) - 1, tag.start)
            path.push(tag.name, tag.start)
        elif step is TagEffect.CLOSES:
            path.close_element(tag)
        elif step is TagEffect.OPENS_CONTROL:
            path.push(MASK, tag.start)
        elif step is TagEffect.LEAF or not path.depths[MASK]:
            path.found.append((tag.start, tag.end))
        else:
            path.end_branch(tag)
    path.close_from(0, size)
    return path.found


class _Path:
    """The open elements and controls, with where each began.

    An element that a branch left open, as in `{% if a %}<div>{% endif %}`, ends with the branch. It stays
    here without a start, so that its closing tag closes no other.
    """

    def __init__(self) -> None:
        self.found: list[Range] = []
        self.open: list[tuple[bytes, int | None]] = []
        self.depths: defaultdict[bytes, list[int]] = defaultdict(list)

    def push(self, name: bytes, start: int | None) -> None:
        self.depths[name].append(len(self.open))
        self.open.append((name, start))

    def close_from(self, depth: int, end: int) -> None:
        while len(self.open) > depth:
            name, start = self.open.pop()
            if name != _SPENT:
                self.depths[name].pop()
            if start is not None:
                self.found.append((start, end))

    def close_element(self, tag: Tag) -> None:
        depths, controls = self.depths[tag.name], self.depths[MASK]
        is_reached = bool(depths) and (not controls or controls[-1] < depths[-1])
        if depths and self.open[depths[-1]][1] is None:
            self.open[depths.pop()] = (_SPENT, None)
        elif is_reached:
            depth = depths[-1]
            self.close_from(depth + 1, tag.start)
            self.close_from(depth, tag.end)
            return
        self.found.append((tag.start, tag.end))

    def end_branch(self, tag: Tag) -> None:
        depth = self.depths[MASK][-1]
        left_open = [name for name, _ in self.open[depth + 1 :][:_MOST_LEFT_OPEN] if name not in _NEED_NO_END]
        self.close_from(depth + 1, tag.start)
        if tag.step is TagEffect.CLOSES_CONTROL:
            self.close_from(depth, tag.end)
            for name in left_open:
                self.push(name, None)


_SPENT = b"/"
_NEED_NO_END = frozenset({_SPENT, b"p", b"option"})
_MOST_LEFT_OPEN = 8
