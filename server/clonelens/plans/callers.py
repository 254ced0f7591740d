"""Where functions are probably called. Only names are compared, so this is a guess."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct

from clonelens.core.fragments import Fragment, FragmentKind, ParsedFile
from clonelens.core.tokens import KIND_BITS, KIND_MASK, Role, TokenKind
from clonelens.plans.savings import owner_of
from clonelens.syntax.languages import LANGUAGES

_MOST_SITES = 200
_CONSTRUCTORS = ("__init__", "__construct", "constructor", "initialize", "init")


class CallSite(Struct, frozen=True):
    path: str
    line: int
    cell: int | None
    text: str


class Callers(Struct, frozen=True):
    """The first `sites` of `count` mentions, calls ahead. `namesakes` are other functions of that name."""

    name: str
    count: int
    sites: tuple[CallSite, ...]
    namesakes: int


class Mentions:
    """Of the names of some functions, found in one pass over the files."""

    def __init__(self, functions: Iterable[Fragment], files: Mapping[str, ParsedFile]) -> None:
        self._files = files
        self._tokens: defaultdict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        self._definitions: defaultdict[tuple[int, str], int] = defaultdict(int)
        wanted = np.array(sorted({key for one in functions if (key := _name_key(one))}), np.uint32)
        is_wanted = np.zeros(1 << 16, np.bool_)
        is_wanted[wanted & 0xFFFF] = True
        for path, parsed in files.items() if len(wanted) else ():
            names = parsed.file.tokens.values >> KIND_BITS
            found = is_wanted[names & 0xFFFF].nonzero()[0]
            if len(found := found[np.isin(names[found], wanted)]):
                self._note(path, parsed, found.tolist())

    def callers(self, members: Sequence[Fragment]) -> list[Callers]:
        by_name: defaultdict[int, list[Fragment]] = defaultdict(list)
        for member in members:
            if key := _name_key(member):
                by_name[key].append(member)
        return [self._callers(key, named) for key, named in by_name.items()]

    def _note(self, path: str, parsed: ParsedFile, found: list[int]) -> None:
        tokens = parsed.file.tokens
        values, spans, roles = tokens.values, tokens.spans, tokens.packed_roles
        defined = {one.name_end: one for one in parsed.functions if not one.is_unnamed}
        own: defaultdict[int, list[int]] = defaultdict(list)
        for at in found:
            key, kind = int(values[at]) >> KIND_BITS, values[at] & KIND_MASK
            if function := defined.get(int(spans[at, 1])):
                self._definitions[key, function.group] += 1
            elif kind == TokenKind.CALL or not roles[at] & (Role.ASIDE | Role.LABEL | Role.LOCAL):
                own[key].append(at)
        for key, places in own.items():
            self._tokens[key].append((path, places))

    def _callers(self, key: int, named: Sequence[Fragment]) -> Callers:
        group, paths = named[0].group, {one.path for one in named}
        found = [
            (path, at)
            for path, places in sorted(self._tokens[key], key=lambda one: (one[0] not in paths, one[0]))
            if any(LANGUAGES[one.language].group == group for one in self._files[path].file.regions)
            for at in places
            if path not in paths or not any(_is_delegation(one, path, at) for one in named)
        ]
        found.sort(
            key=lambda one: self._files[one[0]].file.tokens.values[one[1]] & KIND_MASK != TokenKind.CALL
        )
        sites = []
        for path, at in found[:_MOST_SITES]:
            file = self._files[path].file
            start = int(file.tokens.spans[at, 0])
            text = file.between(file.line_start(start), file.line_end(start)).strip()
            sites.append(CallSite(path, file.line_at(start), file.cell_at(start), text))
        namesakes = max(self._definitions[key, group] - len(named), 0)
        return Callers(named[0].name.rpartition(".")[2], len(found), tuple(dict.fromkeys(sites)), namesakes)


def _is_delegation(function: Fragment, path: str, at: int) -> bool:
    """As with `JSON.parse` inside a plain function `parse`, which is no call of itself."""
    if owner_of(function) or function.path != path or not function.body_first < at < function.last:
        return False
    return function.file.between(*function.file.tokens.spans[at - 1].tolist()) in (".", "?.", "->")


def _name_key(function: Fragment) -> int:
    """The hash of the token that calls mention, or 0 if no call names it."""
    name = function.name.rpartition(".")[2]
    is_implicit = name in _CONSTRUCTORS or (name.startswith("__") and name.endswith("__"))
    if function.kind is FragmentKind.BLOCK or function.is_unnamed or is_implicit:
        return 0
    tokens = function.file.tokens.part(function.first, function.body_first)
    at = int(tokens.spans[:, 0].searchsorted(function.name_end)) - 1
    is_name = at >= 0 and TokenKind.NAME <= tokens.values[at] & KIND_MASK <= TokenKind.CALL
    return int(tokens.values[at]) >> KIND_BITS if is_name else 0
