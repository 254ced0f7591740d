"""Does this exist already? A corpus proposes a short list, by code or by words, and the ensemble ranks it."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment, FragmentKind, by_place
from clonelens.core.results import Hit, Pair
from clonelens.engine.catalog import MAX_BODY_TOKENS
from clonelens.engine.judge import Corpus, Criteria, Judge
from clonelens.search.fusion import Scores
from clonelens.search.pairs import nested_keys, pair_of
from clonelens.search.words.bm25 import Query
from clonelens.search.words.terms import wanted_by_code, wanted_by_prose

_SURPLUS = 3
_BY_WORDS = 40
_LEAST_HIT = 0.02
_MOST_ADVISED = 40
_LEAST_ADVISED_TOKENS = 12
# The score that advice takes, and the odds that it needs over the next function's.
_ADVISED_FROM, _LEAD = 0.78, 1.35


def described(judge: Judge, corpora: Sequence[Corpus], description: str) -> list[Hit]:
    """The `min-score` setting is about pairs, whose scores are on another scale, so it has no say."""
    settings, wanted = judge.context.settings, wanted_by_prose(description)
    if not wanted.terms:
        raise CloneLensError("give some words that say what the function does")
    query = Query([shelf for corpus in corpora for shelf in corpus.shelves()], wanted)
    hits = sorted(judge.ranker.hits(description, query), key=lambda hit: (-hit.score, hit.function.place))
    # An open file of a library is in the workspace too.
    distinct = {hit.function.place: hit for hit in hits if hit.score >= _LEAST_HIT}
    return list(distinct.values())[: settings.top_n]


def closest(
    judge: Judge, corpus: Corpus, asked: Fragment, is_itself: Callable[[Fragment], bool] = lambda _: False
) -> list[Pair]:
    """Best first: weaker matches than a scan reports, smaller functions and tests too."""
    context, settings = judge.context, judge.context.settings
    if not asked.size:
        return []
    near = corpus.near([asked], Criteria(settings.top_n * _SURPLUS + 1))
    proposed = [copies for batch in near for _, copies in batch]
    query = None
    # The deep profile ranks with its own encoders.
    if settings.effective_profile != "deep" and asked.kind is FragmentKind.FUNCTION:
        query = Query(corpus.shelves(), wanted_by_code(asked), [asked])
        proposed += [[one] for one in _worded(judge, query, asked)]
    nested = nested_keys([asked, *(copies[0] for copies in proposed)])

    def is_other(one: Fragment) -> bool:
        return not (asked.overlaps(one) or is_itself(one) or (asked.key, one.key) in nested)

    places = {
        one.place: one for copies in proposed for one in islice(filter(is_other, copies), settings.top_n)
    }
    pairs = [
        pair if pair.b.library is None else judge.as_borrowed(pair)
        for pair in _paired(judge, asked, list(places.values()))
    ]
    if query:
        pairs = _with_weak_ones_ranked(judge, query, pairs)
    kept = (pair for pair in pairs if pair.score >= context.min_find_score)
    return sorted(kept, key=lambda pair: (-pair.score, pair.b.place))[: settings.top_n]


def doing_the_same(
    judge: Judge, corpus: Corpus, asked: Sequence[Fragment], new: Sequence[Fragment], with_model: bool
) -> list[Pair]:
    """Nobody asked for these, so only a function that is both close and well ahead of the rest is named."""
    is_new, pairs = {function.place for function in new}, []
    largest = sorted(filter(_is_reusable, asked), key=lambda one: -one.size)[:_MOST_ADVISED]
    for done, function in enumerate(sorted(largest, key=by_place)):
        judge.context.observer.progress("Looking for functions to reuse", done, len(largest))
        query = Query(corpus.shelves(), wanted_by_code(function), new)
        old = (one for one in _worded(judge, query, function) if one.place not in is_new)
        if others := list({one.key: one for one in old if not function.overlaps(one)}.values()):
            scores = judge.ranker.same_job(function, others, query, with_model)
            best = int(scores.argmax())
            if _stands_out(scores) and _could_replace(others[best], function):
                [pair] = _paired(judge, function, [others[best]])
                pairs.append(replace(pair, score=round(float(scores[best]), 6)))
    return pairs


def _stands_out(scores: Scores) -> bool:
    second, best = np.sort(np.append(scores, 0))[-2:]
    return bool(best >= _ADVISED_FROM and best * (1 - second) >= _LEAD * second * (1 - best))


def _is_reusable(function: Fragment) -> bool:
    is_plain = not (function.is_test or function.is_unnamed or function.trivial) and function.accepted is None
    return is_plain and _LEAST_ADVISED_TOKENS <= function.size <= MAX_BODY_TOKENS


def _could_replace(old: Fragment, new: Fragment) -> bool:
    """Not if one calls the other already, or if both are one method of two classes.

    Nor in one file: its author has seen the other, and neighbours share their words whatever they do.
    """
    if old.path == new.path or not _is_reusable(old):
        return False
    (old_owner, _, old_name), (new_owner, _, new_name) = (one.name.rpartition(".") for one in (old, new))
    if old_name == new_name:
        return not (old_owner and new_owner)
    return not (_names(new, old_name) or _names(old, new_name))


def _names(function: Fragment, name: str) -> bool:
    return bool(
        re.search(
            rf"(?<!\w){re.escape(name)}(?!\w)", function.file.between(function.body_start, function.end)
        )
    )


def _worded(judge: Judge, query: Query, asked: Fragment) -> list[Fragment]:
    group = None if judge.context.settings.cross_language else asked.group
    return [one for one, _ in query.best(_BY_WORDS, group) if 0 < one.size <= MAX_BODY_TOKENS]


def _paired(judge: Judge, asked: Fragment, others: Sequence[Fragment]) -> list[Pair]:
    verdicts = judge.verdicts([(asked, other) for other in others])
    return [pair_of(asked, other, verdict) for other, verdict in zip(others, verdicts, strict=True)]


def _with_weak_ones_ranked(judge: Judge, query: Query, pairs: list[Pair]) -> list[Pair]:
    """Moves only scores below `faint`, and keeps them there, so that real copies stay first."""
    ceiling = judge.context.calibration.faint
    copies, weak = (
        [one for one in pairs if one.score >= ceiling],
        [one for one in pairs if one.score < ceiling],
    )
    if not weak or len(copies) >= judge.context.settings.top_n:
        return copies
    scores = 0.999 * ceiling * judge.ranker.same_job(weak[0].a, [pair.b for pair in weak], query)
    return copies + [
        replace(pair, score=score) for pair, score in zip(weak, scores.round(6).tolist(), strict=True)
    ]
