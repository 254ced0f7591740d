"""Recognises a function after it was moved, renamed and edited."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from clonelens.history.outlines import shape_in
from clonelens.history.snapshots import Version

_SAME_NAME_AND_CODE = 0.5
_SAME_CODE = 0.6
_SAME_WORDS, _NEARLY_ALL_WORDS = 0.75, 0.9
_SHORTEST_RECOGNISED = 4
_MOST_CELLS = 1 << 22

_Text = Callable[[Version], Sequence[Hashable]]
_OUTLINE: _Text = attrgetter("outline")


def ancestry(
    before: Sequence[Version],
    after: Sequence[Version],
    stays: Callable[[Version], bool] = lambda _: False,
    standing: Callable[[Version], int] = lambda _: 0,
) -> dict[Version, Version]:
    """For each later function, the earlier one that it was. None is taken twice.

    `stays` says of an earlier function that its name is still defined in its file, and so did not move away.
    `standing` tells tests and exempted functions from the others, where their code is equal.
    """
    found: dict[Version, Version] = {}

    def match(key: Callable[[Version], Hashable], least: float = 0.0) -> None:
        for olds, news in _in_groups(*_left_over(before, after, found), key):
            found.update(_paired_off(olds, news, least, standing))

    # Namesakes, such as the callbacks of a form's fields, differ mostly in what outlines leave out.
    for olds, news in _in_groups([old for old in before if old.fragment], after, attrgetter("path", "name")):
        if len(olds) > 1 and [old.outline for old in olds] != [new.outline for new in news]:
            found |= _paired_off(olds, news, _NEARLY_ALL_WORDS, standing, attrgetter("words"))
    match(lambda one: (one.path, one.name, one.outline))
    match(lambda one: (one.path, one.name), _SAME_NAME_AND_CODE)
    # Files that are twins may both be renamed. What only one of them has says which is which.
    homes = _earlier_homes(after, found | _unmistakable(*_left_over(before, after, found)))
    match(lambda one: (homes.get(one, one.path), one.name, one.outline))
    match(lambda one: (one.name, one.outline))
    match(lambda one: (one.path, one.outline))
    match(lambda one: one.outline)
    match(lambda one: (one.path, one.name))
    match(lambda one: one.name, _SAME_NAME_AND_CODE)
    match(_bare_names)
    homes = _earlier_homes(after, found)
    match(lambda one: (homes.get(one, one.path), one.name))
    olds, news = _left_over(before, after, found)
    if olds and news:
        found |= _renamed(olds, news, stays, standing)
        match(lambda one: (homes.get(one, one.path), _shape(one)))
    return found


def _renamed(
    olds: Sequence[Version],
    news: Sequence[Version],
    stays: Callable[[Version], bool],
    standing: Callable[[Version], int],
) -> dict[Version, Version]:
    """By their phrases, or else by their words, which may be all that a port to another style keeps."""
    olds = [old for old in olds if len(old.outline) >= _SHORTEST_RECOGNISED]
    leaving = [old for old in olds if not stays(old)]
    found = _paired_off(leaving, news, _SAME_CODE, standing)
    with_code = [old for old in leaving if old.fragment]
    for in_one_file in _in_groups(*_left_over(with_code, news, found), attrgetter("path")):
        found |= _paired_off(*in_one_file, _SAME_WORDS, standing, attrgetter("words"))
    gone = [old.outline for old in set(olds) - set(found.values())]
    # A function that takes the place of several is what they were merged into, and none of them.
    return {new: old for new, old in found.items() if not _likeness([new.outline], gone, _SAME_CODE).any()}


def _unmistakable(olds: Sequence[Version], news: Sequence[Version]) -> dict[Version, Version]:
    """The pairs that share their name and code with no other function."""
    found = {}
    for group in _in_groups(olds, news, attrgetter("name", "outline")):
        is_single = len(group[0]) == len(group[1]) == 1
        for earlier, later in [group] if is_single else _in_groups(*group, lambda one: tuple(_symbols(one))):
            if len(earlier) == len(later) == 1:
                found[later[0]] = earlier[0]
    return found


def _earlier_homes(after: Sequence[Version], found: dict[Version, Version]) -> dict[Version, str]:
    """For each later function, the file that most of those beside it came from."""
    moves = Counter((new.path, old.path) for new, old in found.items())
    sources = dict(move for move, _ in reversed(moves.most_common()))
    return {new: sources[new.path] for new in after if new.path in sources}


def _left_over(
    olds: Sequence[Version], news: Sequence[Version], found: dict[Version, Version]
) -> tuple[list[Version], list[Version]]:
    taken = set(found.values())
    return [old for old in olds if old not in taken], [new for new in news if new not in found]


def _in_groups(
    olds: Sequence[Version], news: Sequence[Version], key: Callable[[Version], Hashable]
) -> list[tuple[list[Version], list[Version]]]:
    """The earlier and the later functions of each key that both have."""
    groups: defaultdict[Hashable, tuple[list[Version], list[Version]]] = defaultdict(lambda: ([], []))
    for side, versions in enumerate((olds, news)):
        for one in versions:
            groups[key(one)][side].append(one)
    return list(filter(all, groups.values()))


def _bare_names(version: Version) -> Hashable:
    """Those of its file and of itself, which stay when a folder moves or a class is renamed."""
    if not version.fragment or version.fragment.is_unnamed:
        return version
    return os.path.basename(version.path), version.fragment.name.rpartition(".")[2]


def _shape(version: Version) -> Hashable:
    """That of its body, which stays when a sweep renames it and all that it uses."""
    if not (fragment := version.fragment) or len(version.outline) < _SHORTEST_RECOGNISED:
        return version
    return shape_in(fragment.file, fragment.body_first, fragment.body_last)


def _paired_off(
    olds: Sequence[Version],
    news: Sequence[Version],
    least: float,
    standing: Callable[[Version], int],
    text: _Text = _OUTLINE,
) -> dict[Version, Version]:
    """The closest first. Where outlines are as close, forms, standing and the file decide, then the order."""
    if len(olds) == len(news) == 1 and not least:
        return {news[0]: olds[0]}
    pairs: dict[Version, Version] = {}
    step = max(_MOST_CELLS // max(len(olds), 1), 1)
    for start in range(0, len(news), step):
        taken = set(pairs.values())
        free, some = [old for old in olds if old not in taken], news[start : start + step]
        scores = _likeness(list(map(text, some)), list(map(text, free)), least)
        rows, columns = np.nonzero(scores >= least)
        closeness = scores[rows, columns]
        if len(rows) > 1 and len({one.outline for one in free}) < len(free):
            closeness += _likeness(list(map(_symbols, some)), list(map(_symbols, free)))[rows, columns] / 64
            later, earlier = (np.array(list(map(standing, side))) for side in (some, free))
            closeness += (later[rows] == earlier[columns]) / 128
        if len(rows) > 1:
            later, earlier = (np.array([hash(one.path) for one in side]) for side in (some, free))
            closeness += (later[rows] == earlier[columns]) / 4096
        order = np.argsort(-closeness, kind="stable")
        for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
            if some[row] not in pairs and free[column] not in taken:
                pairs[some[row]] = free[column]
                taken.add(free[column])
    return pairs


def _likeness(
    rows: Sequence[Sequence[Hashable]], columns: Sequence[Sequence[Hashable]], least: float = 0.0
) -> np.ndarray:
    scores: np.ndarray = cdist(rows, columns, scorer=Indel.normalized_similarity, score_cutoff=least)
    return scores


def _symbols(version: Version) -> list[int]:
    return form.blinded() if (form := version.form) else []
