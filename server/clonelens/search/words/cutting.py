"""From text to terms, which are the hashed stems of words, so that `parsing` finds `parse`."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import Stemmer
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from clonelens.core.tokens import Mask, Offsets
from clonelens.core.words import words_of

_OTHER, _LOWER, _UPPER, _DIGIT = range(4)
_CASES = bytes(
    _LOWER if byte > 127 or sign.islower() else _UPPER if sign.isupper() else _DIGIT * sign.isdigit()
    for byte, sign in enumerate(map(chr, range(256)))
)
_WINDOW = 8
_MIX = np.uint64(0x9E3779B97F4A7C15)


def terms_of(words: list[str]) -> list[int]:
    # A stemmer must stay on one thread, and one without a cache costs nothing to make.
    stems = Stemmer.Stemmer("english", 0).stemWords(words)
    return [xxh32_intdigest(stem.encode()) for stem in stems]


def terms_in(texts: Sequence[bytes]) -> tuple[NDArray[np.uint64], Offsets]:
    """Each word's term and the number of its text, in any order.

    The words are those of `words_of`, but only each distinct one takes a step in Python.
    """
    joined = b" ".join([b"", *texts, b" " * _WINDOW])
    starts, ends = _runs(joined)
    limits = (np.fromiter(map(len, texts), np.intp, len(texts)) + 1).cumsum()
    owners = np.arange(len(texts)).repeat(np.diff(starts.searchsorted(limits), prepend=0))
    lowered = joined.lower()
    order, is_new = _equal_runs_together(lowered, starts, ends)
    examples, sizes = order[is_new], np.diff(np.flatnonzero(is_new), append=len(order))
    runs = map(slice, starts[examples].tolist(), ends[examples].tolist())
    spellings = b" ".join(map(lowered.__getitem__, runs)).decode(errors="replace").split(" ")
    words = [(one,) if one.isascii() else words_of(one) for one in spellings if one]
    terms = np.array(terms_of(list(chain.from_iterable(words))), np.uint64)
    counts = np.fromiter(map(len, words), np.intp, len(words))
    firsts, sizes = np.flatnonzero(is_new).repeat(counts), sizes.repeat(counts)
    return terms.repeat(sizes), owners[order[ranges(firsts, sizes)]]


def ranges(starts: Offsets, counts: Offsets) -> Offsets:
    """The positions in some ranges, one range after another."""
    positions: Offsets = np.arange(counts.sum()) + (starts + counts - counts.cumsum()).repeat(counts)
    return positions


def changes(values: NDArray[Any]) -> Mask:
    """Which values differ from the one before."""
    is_new = np.ones(len(values), np.bool_)
    is_new[1:] = values[1:] != values[:-1]
    return is_new


def _runs(text: bytes) -> tuple[Offsets, Offsets]:
    """Where each word starts and ends. One with bytes beyond ASCII may turn out to be several, or none."""
    cases = np.frombuffer(text.translate(_CASES), np.uint8)
    is_edge, is_capital = changes(cases), (cases[:-1] == _UPPER) & (cases[1:] == _LOWER)
    is_edge[1:] &= ~is_capital
    is_edge[:-1] |= is_capital
    is_inside = cases != _OTHER
    return np.flatnonzero(is_edge & is_inside), np.flatnonzero(is_edge[1:] & is_inside[:-1]) + 1


def _equal_runs_together(text: bytes, starts: Offsets, ends: Offsets) -> tuple[Offsets, Mask]:
    """An order of the runs, and which of them begin a new spelling. A very long run always does."""
    windows = np.ndarray((len(text) - _WINDOW,), "<u8", text, strides=(1,))
    lengths = ends - starts
    keys = windows[starts] << (8 * (_WINDOW - lengths).clip(min=0)).astype(np.uint64)
    long = np.flatnonzero(lengths > _WINDOW)
    rest = np.where(lengths[long] > 2 * _WINDOW, long.astype(np.uint64), windows[ends[long] - _WINDOW])
    keys[long] += (rest ^ rest >> np.uint64(29)) * _MIX + lengths[long].astype(np.uint64)
    bits = np.uint64(len(starts).bit_length())
    hashes = (keys ^ keys >> np.uint64(32)) * _MIX >> bits
    cells = np.sort(hashes << bits | np.arange(len(starts), dtype=np.uint64))
    return (cells & (np.uint64(1) << bits) - np.uint64(1)).astype(np.intp), changes(cells >> bits)
