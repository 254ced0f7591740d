"""Ranges of bytes: all that is kept of a syntax tree."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from msgspec import Struct

from clonelens.core.tokens import Offsets

Range = tuple[int, int]


class Marks(Struct, frozen=True):
    """The ranges of each capture. `structure` says what they mean."""

    comment: list[Range] = []
    string: list[Range] = []
    annotation: list[Range] = []
    decorator: list[Range] = []
    indented: list[Range] = []
    statement: list[Range] = []
    error: list[Range] = []
    binding: list[Range] = []
    pattern: list[Range] = []
    unbound: list[Range] = []
    label: list[Range] = []
    shorthand: list[Range] = []
    markup: list[Range] = []
    spacer: list[Range] = []
    prose: list[Range] = []


class Definition(Struct, frozen=True, gc=False):
    """A function or, without a body, a scope.

    Only an unnamed function has a `label`, which stands for its name, and its `owner` is what it is passed
    to. `is_test` says that this is a test framework, here or further out.
    `is_recovered` says that the plain parse does not give it so.
    """

    whole: Range
    name: Range
    body: Range | None
    owner: Range | None = None
    label: str | None = None
    is_test: bool = False
    is_recovered: bool = False

    @property
    def is_unnamed(self) -> bool:
        return self.label is not None

    def order(self) -> tuple[int, int, bool]:
        """Sorts by source order, outer ones first."""
        return self.whole[0], -self.whole[1], self.is_unnamed


def as_array(ranges: Sequence[Range]) -> Offsets:
    return np.fromiter(chain.from_iterable(ranges), np.intp, 2 * len(ranges)).reshape(-1, 2)


def blanked(source: bytes | bytearray, ranges: Iterable[Range], filler: bytes = b" ") -> bytearray:
    """A copy with the filler in place of the ranges."""
    result = bytearray(source)
    for start, end in ranges:
        result[start:end] = filler * (end - start)
    return result
