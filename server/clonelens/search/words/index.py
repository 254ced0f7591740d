"""For each term, the functions that hold it, and how much it says about each."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from clonelens.core.cache import digest
from clonelens.core.descriptions import documentation_span
from clonelens.core.fragments import Fragment
from clonelens.core.tokens import Offsets, packed
from clonelens.core.words import words_of
from clonelens.search.words.terms import terms_of

# A function is the one of that `number` in that `file`. `group` is a hash of its group of languages.
FUNCTION = np.dtype(
    [("file", "<u4"), ("number", "<u4"), ("exact", "<i8"), ("group", "<i8"), ("is_test", "?")]
)
STRENGTH_BITS = 8
FULL_STRENGTH = (1 << STRENGTH_BITS) - 1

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
_FIELD_END = b"\0"
_SPACED = bytes(byte if chr(byte).isalnum() or not 0 < byte < 128 else 32 for byte in range(256))


class WordIndex(Struct, frozen=True, array_like=True):
    """Of some files. The entries of the term at position i run from `offsets[i]` to `offsets[i + 1]`.

    An entry is a row of `functions`, above the bits of a strength.
    """

    paths: list[str]
    packed_functions: memoryview
    packed_terms: memoryview
    packed_offsets: memoryview
    packed_entries: memoryview

    @property
    def functions(self) -> NDArray[np.void]:
        return np.frombuffer(self.packed_functions, FUNCTION)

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
                and (entries >> STRENGTH_BITS < len(self.functions)).all()
                and (self.functions["file"] < len(self.paths)).all()
            )
        except ValueError:
            return False

    def without(self, is_hidden: Sequence[bool]) -> "WordIndex":
        """The same, with no strength left in some of the files."""
        if not any(is_hidden):
            return self
        entries = np.frombuffer(self.packed_entries, "<u4")
        is_lost = np.array(is_hidden)[self.functions["file"]][entries >> STRENGTH_BITS]
        return replace(self, packed_entries=memoryview(packed(entries - is_lost * (entries & FULL_STRENGTH))))

    def spans_of(self, terms: NDArray[np.uint32]) -> tuple[Offsets, Offsets]:
        """Where the entries of each term start, and how many it has."""
        known, offsets = np.frombuffer(self.packed_terms, "<u4"), np.frombuffer(self.packed_offsets, "<u4")
        first, last = (offsets[known.searchsorted(terms, side)].astype(np.intp) for side in ("left", "right"))
        return first, last - first

    def scores(self, terms: NDArray[np.uint32], weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each function, the sum of the terms' weights, each times its strength from 0 to 1."""
        starts, counts = self.spans_of(terms)
        entries = np.frombuffer(self.packed_entries, "<u4")[_ranges(starts, counts)]
        parts = (entries & FULL_STRENGTH) * (weights / FULL_STRENGTH).repeat(counts)
        return np.bincount(entries >> STRENGTH_BITS, parts, len(self.functions)).astype(np.float64)


def index_words(files: Mapping[str, Sequence[Fragment]]) -> WordIndex:
    """The paths are relative, since their words count."""
    rows = []
    fields: list[bytes] = []
    for file, (path, functions) in enumerate(files.items()):
        stem = os.path.splitext(path)[0].encode(errors="replace")
        for number, function in enumerate(functions):
            rows.append((file, number, function.exact, digest(function.group), function.is_test))
            fields += _fields_of(function, stem)
    terms, owners = _terms_in(fields)
    lengths = np.bincount(owners, minlength=len(fields)).reshape(-1, len(_WEIGHTS))
    worth = (_WEIGHTS / (1 - _DISCOUNTS + _DISCOUNTS * lengths / _USUAL)).ravel()
    cells = np.sort(terms << np.uint64(32) | owners.astype(np.uint64))
    terms, owners = cells >> np.uint64(32), (cells & np.uint64(0xFFFFFFFF)).astype(np.intp)
    holders = owners // len(_WEIGHTS)
    starts = np.flatnonzero(_changes(terms) | _changes(holders))
    amounts = np.add.reduceat(worth[owners], starts)
    strengths = np.ceil(FULL_STRENGTH * amounts / (amounts + _SATURATION)).astype(np.intp)
    offsets = np.flatnonzero(_changes(terms[starts]))
    arrays = (
        terms[starts[offsets]],
        np.append(offsets, len(starts)),
        holders[starts] << STRENGTH_BITS | strengths,
    )
    table = np.array(rows, FUNCTION).tobytes()
    return WordIndex(list(files), *(memoryview(one) for one in (table, *map(packed, arrays))))


def _fields_of(function: Fragment, path: bytes) -> tuple[bytes, ...]:
    file = function.file
    text, origin = file.text, file.origin
    owner, _, name = function.name.encode(errors="replace").rpartition(b".")
    start, end = documentation_span(function)
    body = max(function.body_start, function.start)
    spans = (function.start, body), (start, end), (max(body, end), function.end)
    return name, owner, path, *[text[first - origin : last - origin] for first, last in spans]


def _terms_in(texts: Sequence[bytes]) -> tuple[NDArray[np.uint64], Offsets]:
    """Each word's term, and the number of its text. Only distinct spellings take a step in Python."""
    joined = b"".join([text.replace(_FIELD_END, b" ") + b" \0 " for text in texts])
    spellings = joined.translate(_SPACED).split()
    numbers: defaultdict[bytes, int] = defaultdict(count(1).__next__, {_FIELD_END: 0})
    found = np.fromiter(map(numbers.__getitem__, spellings), np.intp, len(spellings))
    words = [words_of(spelling.decode(errors="replace")) for spelling in numbers]
    sizes = np.fromiter(map(len, words), np.intp)
    terms = np.array(terms_of(list(chain.from_iterable(words))), np.uint64)
    counts = sizes[found]
    return terms[_ranges((sizes.cumsum() - sizes)[found], counts)], (found == 0).cumsum().repeat(counts)


def _ranges(starts: Offsets, counts: Offsets) -> Offsets:
    """The positions in some ranges, one range after another."""
    positions: Offsets = np.arange(counts.sum()) + (starts + counts - counts.cumsum()).repeat(counts)
    return positions


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    is_new = np.ones(len(values), np.bool_)
    is_new[1:] = values[1:] != values[:-1]
    return is_new
