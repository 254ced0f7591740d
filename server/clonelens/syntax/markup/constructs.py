"""A template's own tags: placeholders, comments, and the two ends of each control construct."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum
from functools import cache

from msgspec import Struct

from clonelens.syntax.markup.syntaxes import Syntax


class ConstructSort(StrEnum):
    LEAF = "leaf"
    OPENS = "opens"
    DIVIDES = "divides"
    CLOSES = "closes"
    COMMENT = "comment"
    # An import or the like.
    ASIDE = "aside"
    # No tag after all. A literal brace is none either, and nor is the one that closes it.
    TEXT = "text"
    LITERAL = "literal"


class Construct(Struct, gc=False):
    """It opens or closes `count` blocks. `closers` are those that it was paired with."""

    start: int
    end: int
    sort: ConstructSort
    key: bytes = b""
    count: int = 1
    closers: list["Construct"] = []


@cache
def compiled(pattern: bytes, flags: int = re.S | re.M) -> re.Pattern[bytes]:
    return re.compile(pattern, flags)


def constructs_of(source: bytes, syntax: Syntax) -> Iterator[Construct]:
    sorts, key = compiled(syntax.sorts), compiled(syntax.key)
    for found in compiled(syntax.tags).finditer(source):
        tag = found[0]
        if named := sorts.match(tag):
            name = key.match(tag) if syntax.key else None
            pairs_by = ((name.lastgroup or "").encode() or name[name.lastindex or 0]) if name else b""
            yield Construct(*found.span(), ConstructSort(named.lastgroup or ""), pairs_by)
        else:
            sort, count = _blocks(tag, syntax.steps) if syntax.steps else (ConstructSort.LEAF, 1)
            yield Construct(*found.span(), sort, b"", count)


def paired(constructs: Iterator[Construct]) -> list[Construct]:
    """Each closer ends the nearest opener with its key, and leaves those after that one unpaired."""
    kept: list[Construct] = []
    path: list[Construct] = []
    depths: defaultdict[bytes, list[int]] = defaultdict(list)
    for one in constructs:
        if one.sort in (ConstructSort.OPENS, ConstructSort.LITERAL):
            depths[one.key] += range(len(path), len(path) + one.count)
            path += [one] * one.count
        elif one.sort is ConstructSort.CLOSES:
            for _ in range(min(one.count, len(depths[one.key]))):
                depth = depths[one.key][-1]
                while len(path) > depth:
                    depths[(opener := path.pop()).key].pop()
                opener.closers.append(one)
                if opener.sort is ConstructSort.LITERAL:
                    one.sort = ConstructSort.TEXT
        if one.sort not in (ConstructSort.TEXT, ConstructSort.LITERAL):
            kept.append(one)
    return kept


def _blocks(code: bytes, steps: bytes) -> tuple[ConstructSort, int]:
    depth, divides = 0, False
    for step in compiled(steps, re.M).finditer(code):
        depth += (step.lastgroup == "opens") - (step.lastgroup == "closes")
        divides |= depth < 0 or (step.lastgroup == "divides" and not depth)
    if depth:
        return ConstructSort.OPENS if depth > 0 else ConstructSort.CLOSES, abs(depth)
    return ConstructSort.DIVIDES if divides else ConstructSort.LEAF, 1
