"""Recognises a function after it was moved, renamed and edited.

Baselines store fingerprints, so how they are computed is part of that format: from spellings and standard
hashes, never from token values, vectors or scores.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from hashlib import sha256
from zlib import crc32

import numpy as np
from msgspec import Struct
from rapidfuzz.distance import Indel, LCSseq
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import cdist

from clonelens.core.datatypes import Function, TokenKind
from clonelens.diff.substance import Substance, substance

_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_ACCESS = frozenset({".", "->", "::", "?."})
_PREFIXES = frozenset("([{!-*&")
_VALUES = frozenset({"None", "True", "False", "null", "nil", "nullptr", "NULL", "true", "false"})
_SAME_FUNCTION = 0.5
_EXTRACTED = 0.75
_SHORTEST_EXTRACT = 6


class Fingerprint(Struct, frozen=True, array_like=True, gc=False):
    """`digest` is equal for the same substance, and `shape` when only names and literals differ.

    `outline` has one character for each phrase of a few tokens, so it can be aligned but not read.
    """

    digest: str
    shape: str
    outline: str


class Identity(Struct, frozen=True, gc=False):
    path: str
    name: str
    fingerprint: Fingerprint


def fingerprint(essence: Substance) -> Fingerprint:
    blinded = essence.blinded()
    shape = (
        word if kind <= TokenKind.KEYWORD else "_" for word, kind in zip(blinded, essence.kinds, strict=True)
    )
    return Fingerprint(
        digest=sha256("".join(essence.numbered()).encode()).hexdigest()[:10],
        shape=sha256("".join(shape).encode()).hexdigest()[:6],
        outline="".join(
            _ALPHABET[crc32("".join(blinded[phrase.start : phrase.stop]).encode()) >> 26]
            for phrase in phrases(essence)
        ),
    )


def phrases(essence: Substance) -> list[range]:
    """The symbols behind each character of an outline. Where a phrase ends does not depend on layout."""
    starts = [0]
    is_open = True
    for index, (symbol, kind) in enumerate(zip(essence.symbols, essence.kinds, strict=True)):
        if kind and not is_open:
            starts.append(index)
        if kind:
            is_open = kind == TokenKind.KEYWORD and symbol not in _VALUES
        else:
            is_open = symbol in _ACCESS or (is_open and symbol in _PREFIXES)
    return [range(start, stop) for start, stop in zip(starts, [*starts[1:], len(essence.kinds)], strict=True)]


def likeness(a: Fingerprint, b: Fingerprint) -> float:
    return Indel.normalized_similarity(a.outline, b.outline)


def shared_phrases(a: Fingerprint, b: Fingerprint) -> int:
    return LCSseq.similarity(a.outline, b.outline)


def ancestry(before: Sequence[Identity], after: Sequence[Identity]) -> dict[int, int]:
    """For each later function, by position, the earlier one that it was. None is taken twice."""
    found: dict[int, int] = {}

    def match(key: Callable[[Identity], Hashable], least: float = 0.0) -> None:
        free = defaultdict(list)
        for old in sorted(set(range(len(before))) - set(found.values()), reverse=True):
            free[key(before[old])].append(old)
        for new, one in enumerate(after):
            candidates = () if new in found else free.get(key(one))
            if candidates and likeness(before[candidates[-1]].fingerprint, one.fingerprint) >= least:
                found[new] = candidates.pop()

    match(lambda one: (one.path, one.name, one.fingerprint.digest))
    match(lambda one: (one.path, one.name), _SAME_FUNCTION)
    match(lambda one: (one.name, one.fingerprint.digest))
    match(lambda one: (one.path, one.fingerprint.digest))
    match(lambda one: one.fingerprint.digest)
    _match_closest(before, after, found)
    match(lambda one: (one.path, one.name, one.fingerprint.shape))
    match(lambda one: one.fingerprint.shape)
    match(lambda one: (one.path, one.name))
    return found


def extractions(
    before: Sequence[Identity], after: Sequence[Identity], found: dict[int, int]
) -> dict[int, int]:
    """For later functions without an ancestor, the earlier function that gave up their code."""
    remains = [one.fingerprint.outline for one in before]
    for new, old in found.items():
        remains[old] = _without(remains[old], after[new].fingerprint.outline)
    donors = [old for old, rest in enumerate(remains) if len(rest) >= _SHORTEST_EXTRACT]
    extracted = {}
    for new, one in enumerate(after):
        outline = one.fingerprint.outline
        if new not in found and donors and len(outline) >= _SHORTEST_EXTRACT:
            long_enough = [old for old in donors if len(remains[old]) >= _EXTRACTED * len(outline)]
            scores = cdist([outline], [remains[old] for old in long_enough], scorer=partial_ratio)[0]
            enough = [long_enough[at] for at in np.flatnonzero(scores >= 100 * _EXTRACTED)]
            if enough:
                old = extracted[new] = min(enough, key=lambda old: (before[old].path != one.path, old))
                remains[old] = _without(remains[old], outline)
    return extracted


def edited_functions(
    before: Sequence[Function], after: Sequence[Function]
) -> list[tuple[Function, Function]]:
    """The functions of a file whose tokens an edit changed, each as it was and as it is."""
    kept = {(one.name, one.body.key) for one in before} & {(one.name, one.body.key) for one in after}
    olds, news = ([one for one in side if (one.name, one.body.key) not in kept] for side in (before, after))
    found = ancestry(
        *([Identity("", one.name, fingerprint(substance(one))) for one in side] for side in (olds, news))
    )
    pairs = [(olds[old], news[new]) for new, old in sorted(found.items())]
    return [(old, new) for old, new in pairs if old.body.key != new.body.key]


def _match_closest(before: Sequence[Identity], after: Sequence[Identity], found: dict[int, int]) -> None:
    """Best matches first. The same name or file decides between functions that are about as close."""
    olds = sorted(set(range(len(before))) - set(found.values()))
    news = [new for new in range(len(after)) if new not in found]
    if not olds or not news:
        return
    outlines = [before[old].fingerprint.outline for old in olds]
    names = np.array([hash(before[old].name) for old in olds])
    paths = np.array([hash(before[old].path) for old in olds])
    is_free = np.ones(len(olds), np.bool_)

    def closest(one: Identity) -> tuple[float, int]:
        scores = cdist(
            [one.fingerprint.outline],
            outlines,
            scorer=Indel.normalized_similarity,
            score_cutoff=_SAME_FUNCTION,
        )[0]
        bonus = 0.1 * (names == hash(one.name)) + 0.05 * (paths == hash(one.path))
        scores = np.where(is_free & (scores > 0), scores + bonus, 0)
        return float(scores.max()), int(scores.argmax())

    best = {new: closest(after[new]) for new in news}
    for new in sorted(news, key=lambda new: -best[new][0]):
        score, at = best[new]
        if score and not is_free[at]:
            score, at = closest(after[new])
        if score:
            found[new], is_free[at] = olds[at], False


def _without(outline: str, kept: str) -> str:
    if outline == kept:
        return ""
    edits = Indel.opcodes(outline, kept).as_list()
    return "".join(outline[start:stop] for tag, start, stop, _, _ in edits if tag != "equal")
