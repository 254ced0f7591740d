"""What .gitattributes says of a file: `linguist-vendored` and `linguist-generated`, set or unset."""

import os
import re

from msgspec import Struct

from clonelens.core.globs import Globs, ways_to
from clonelens.workspace.checkout import is_checkout
from clonelens.workspace.conventions import GENERATED, VENDORED
from clonelens.workspace.inheriting import Inherited
from clonelens.workspace.rule_files import lines_in_tree

_LINE = re.compile(r'\s*(?:"((?:[^"\\]|\\.)*+)"|([^\s#!]\S*+))\s(.*)')
_ATTRIBUTE = re.compile(rf"([-!]?)linguist-({VENDORED}|{GENERATED})(?:=(.*))?")
_WHOLE_LANGUAGE = re.compile(r"(\*\*/)?\*\*?(\.\w+)?")

# By the reason that an attribute stands for: True if set, False if unset, and None if unspecified again.
Marks = dict[str, bool | None]


class _Layer(Struct, frozen=True):
    """One file. `marks` has an entry for each pattern, and `ways` leads to the files that are unset."""

    prefix: str
    globs: Globs
    marks: list[Marks]
    ways: Globs


class Attributes:
    """The attributes below one root. Naming a root overrides those that mark the whole of it."""

    def __init__(self, root: str, top: str) -> None:
        self._layers = Inherited(top, _read(top, is_top=True), _below)
        if root != top and any(self.marks(root, os.path.join(root, "_")).values()):
            self._layers = Inherited(root, (), _below)

    def marks(self, folder: str, file: str) -> Marks:
        """Those of a file in the folder."""
        marks: Marks = {}
        for layer in self._layers[folder]:
            for position in layer.globs.positions(file[len(layer.prefix) :], False):
                marks |= layer.marks[position]
        return marks

    def unset_below(self, folder: str) -> bool:
        """Whether a line that unsets an attribute spells out a way through the folder, or stands in it."""
        return any(
            layer.ways.positions(folder[len(layer.prefix) :], True)
            if folder.startswith(layer.prefix)
            else any(False in marks.values() for marks in layer.marks)
            for layer in self._layers[folder]
        )


def _below(folder: str, outer: tuple[_Layer, ...]) -> tuple[_Layer, ...]:
    """Weakest first. A checkout starts afresh."""
    return _read(folder, is_top=True) if is_checkout(folder) else outer + _read(folder, is_top=False)


def _read(folder: str, is_top: bool) -> tuple[_Layer, ...]:
    file = os.path.join(folder, ".gitattributes")
    rules = []
    for line in filter(None, map(_LINE.match, lines_in_tree(file))):
        pattern = line[2] or line[1]
        marks: Marks = {
            found[2]: None if found[1] == "!" else not found[1] and found[3] != "false"
            for found in filter(None, map(_ATTRIBUTE.fullmatch, line[3].split()))
        }
        # People call all of `*.js` vendored to change the language that GitHub shows for their project.
        if is_top and _WHOLE_LANGUAGE.fullmatch(pattern):
            marks.pop(VENDORED, None)
        if marks:
            rules.append((pattern, marks))
    if not rules:
        return ()
    patterns, all_marks = zip(*rules, strict=True)
    ways = Globs(ways_to(pattern for pattern, marks in rules if False in marks.values()))
    return (_Layer(os.path.join(folder, ""), Globs(patterns), list(all_marks), ways),)
