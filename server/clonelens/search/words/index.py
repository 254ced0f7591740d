"""For each term, the functions that hold it, and how much it says about each."""

import os
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.cache import digest
from clonelens.core.descriptions import documentation_span
from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Offsets, packed
from clonelens.search.words.cutting import changes, ranges, terms_in

Scores = NDArray[np.float64]

# A function is the one of that `number` in that `file`. `group` is a hash of its group of languages,
# and `named` the count of terms in its name.
_FUNCTION = np.dtype(
    {
        "names": ["file", "number", "exact", "group", "is_test", "named"],
        "formats": ["<u4", "<u4", "<i8", "<i8", "?", "<u2"],
    }
)
_FULL_STRENGTH = 255
_IN_NAME = 256
_ROW_SHIFT = 9

# BM25F. Each field has a weight, a usual count of words, and how much a longer one is discounted.
# The usual counts are fixed, so that a function's entries do not depend on any other function.
_WEIGHTS, _USUAL, _DISCOUNTS = np.array(
    [
        (10, 2.5, 0.75),  # name
        (4, 2, 0.3),  # class
        (2, 4, 0.3),  # path
        (3, 8, 0.5),  # signature
        (3, 20, 0.75),  # documentation
        (1, 80, 0.9),  # body, with its comments and strings
    ]
).T
_SATURATION = 5.0
# Of a field. It bounds the work on functions that are nested deep.
_MOST_BYTES = 20_000


class WordIndex(Struct, frozen=True, array_like=True):
    """Of some files. The entries of the term at position i run from `offsets[i]` to `offsets[i + 1]`.

    An entry is a row of `functions`, above a bit that says whether the term is in the name, and a strength.
    """

    paths: list[str]
    packed_functions: memoryview
    packed_terms: memoryview
    packed_offsets: memoryview
    packed_entries: memoryview

    @property
    def functions(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed_functions, _FUNCTION)

    @property
    def is_sound(self) -> bool:
        """Whether every number stays within its array, which an index from elsewhere does not promise."""
        try:
            offsets, entries = (
                np.frombuffer(one, "<u4") for one in (self.packed_offsets, self.packed_entries)
            )
            return bool(
                offsets.nbytes == len(self.packed_terms) + 4
                and (offsets[:-1] <= offsets[1:]).all()
                and offsets[-1] == len(entries)
                and (entries >> _ROW_SHIFT < len(self.functions)).all()
                and (self.functions["file"] < len(self.paths)).all()
            )
        except ValueError:
            return False

    def without(self, is_hidden: Sequence[bool]) -> "WordIndex":
        """The same, with no strength left in some of the files."""
        if not any(is_hidden):
            return self
        entries = np.frombuffer(self.packed_entries, "<u4")
        is_lost = np.array(is_hidden)[self.functions["file"]][entries >> _ROW_SHIFT]
        return replace(
            self, packed_entries=memoryview(packed(entries - is_lost * (entries % (1 << _ROW_SHIFT))))
        )

    def spans_of(self, terms: NDArray[np.uint32]) -> tuple[Offsets, Offsets]:
        """Where the entries of each term start, and how many it has."""
        known, offsets = np.frombuffer(self.packed_terms, "<u4"), np.frombuffer(self.packed_offsets, "<u4")
        first, last = (offsets[known.searchsorted(terms, side)].astype(np.intp) for side in ("left", "right"))
        return first, last - first

    def scores(self, terms: NDArray[np.uint32], weights: Scores, credits: Scores) -> tuple[Scores, Scores]:
        """For each function, the sum of the terms' weights, each times its strength from 0 to 1.

        Then the share of its name that the terms cover, each for as much as its credit.
        """
        starts, counts = self.spans_of(terms)
        entries = np.frombuffer(self.packed_entries, "<u4")[ranges(starts, counts)]
        parts = (entries & _FULL_STRENGTH) * (weights / _FULL_STRENGTH).repeat(counts)
        rows, named = entries >> _ROW_SHIFT, self.functions["named"].clip(min=1)
        covered = np.bincount(rows, (entries & _IN_NAME > 0) * credits.repeat(counts), len(named))
        return np.bincount(rows, parts, len(named)).astype(np.float64), covered / named


def index_words(files: Mapping[str, Sequence[Fragment]]) -> WordIndex:
    """The paths are relative, since their words count."""
    rows = []
    fields: list[bytes] = []
    for file, (path, functions) in enumerate(files.items()):
        stem = os.path.splitext(path)[0].encode(errors="replace")
        for number, function in enumerate(functions):
            rows.append((file, number, function.exact, digest(function.group), function.is_test, 0))
            fields += _fields_of(function, stem)
    terms, owners = terms_in(fields)
    lengths = np.bincount(owners, minlength=len(fields)).reshape(-1, len(_WEIGHTS))
    worth = (_WEIGHTS / (1 - _DISCOUNTS + _DISCOUNTS * lengths / _USUAL)).ravel()
    cells = np.sort(terms << np.uint64(32) | owners.astype(np.uint64))
    terms, owners = cells >> np.uint64(32), (cells & np.uint64(0xFFFFFFFF)).astype(np.intp)
    holders = owners // len(_WEIGHTS)
    starts = np.flatnonzero(changes(terms) | changes(holders))
    amounts = np.add.reduceat(worth[owners], starts)
    strengths = np.ceil(_FULL_STRENGTH * amounts / (amounts + _SATURATION)).astype(np.intp)
    offsets = np.flatnonzero(changes(terms[starts]))
    is_in_name = owners[starts] % len(_WEIGHTS) == 0
    table = np.array(rows, _FUNCTION)
    table["named"] = np.bincount(holders[starts[is_in_name]], minlength=len(rows))
    arrays = (
        terms[starts[offsets]],
        np.append(offsets, len(starts)),
        holders[starts] << _ROW_SHIFT | is_in_name * _IN_NAME | strengths,
    )
    return WordIndex(list(files), *(memoryview(one) for one in (table.tobytes(), *map(packed, arrays))))


def _fields_of(function: Fragment, path: bytes) -> tuple[bytes, ...]:
    file = function.file
    text, origin = file.text, file.origin
    owner, _, name = function.name.encode(errors="replace").rpartition(b".")
    start, end = documentation_span(function)
    body = max(function.body_start, function.start)
    spans = (function.start, body), (start, end), (max(body, end), function.end)
    return (
        name,
        owner,
        path,
        *[text[first - origin : min(last, first + _MOST_BYTES) - origin] for first, last in spans],
    )
