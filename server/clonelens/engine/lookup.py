"""Does this exist already? A corpus proposes a short list, by code or by words, and the ensemble ranks it."""

from collections.abc import Callable, Sequence
from itertools import islice

from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Hit, Pair
from clonelens.engine.catalog import MAX_BODY_TOKENS
from clonelens.engine.judge import Corpus, Criteria, Judge
from clonelens.search.pairs import nested_keys, pair_of
from clonelens.search.words.bm25 import Query
from clonelens.search.words.terms import wanted_by_code, wanted_by_prose

_SURPLUS = 3
_BY_WORDS = 40


def described(judge: Judge, corpora: Sequence[Corpus], description: str) -> list[Hit]:
    settings, wanted = judge.context.settings, wanted_by_prose(description)
    if not wanted.terms:
        raise CloneLensError("give some words that say what the function does")
    query = Query([shelf for corpus in corpora for shelf in corpus.shelves()], wanted)
    hits = sorted(judge.ranker.hits(description, query), key=lambda hit: (-hit.score, hit.function.place))
    # An open file of a library is in the workspace too.
    distinct = {hit.function.place: hit for hit in hits if hit.score >= (settings.min_score or 0)}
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
        query = Query(corpus.shelves(), wanted_by_code(asked))
        proposed += [[one] for one in _worded(judge, query, asked)]
    nested = nested_keys([asked, *(copies[0] for copies in proposed)])

    def is_other(one: Fragment) -> bool:
        return not (asked.overlaps(one) or is_itself(one) or (asked.key, one.key) in nested)

    places = {
        one.place: one for copies in proposed for one in islice(filter(is_other, copies), settings.top_n)
    }
    pairs = _paired(judge, asked, list(places.values()))
    if query:
        pairs = _with_weak_ones_ranked(judge, query, pairs)
    kept = (pair for pair in pairs if pair.score >= context.min_find_score)
    return sorted(kept, key=lambda pair: (-pair.score, pair.b.place))[: settings.top_n]


def doing_the_same(judge: Judge, corpus: Corpus, new: Sequence[Fragment], with_model: bool) -> list[Pair]:
    return []


def _worded(judge: Judge, query: Query, asked: Fragment) -> list[Fragment]:
    group = None if judge.context.settings.cross_language else asked.group
    return [one for one, _ in query.best(_BY_WORDS, group) if 0 < one.size <= MAX_BODY_TOKENS]


def _paired(judge: Judge, asked: Fragment, others: Sequence[Fragment]) -> list[Pair]:
    verdicts = judge.verdicts([(asked, other) for other in others])
    return [pair_of(asked, other, verdict) for other, verdict in zip(others, verdicts, strict=True)]


def _with_weak_ones_ranked(judge: Judge, query: Query, pairs: list[Pair]) -> list[Pair]:
    """Moves only scores below `possible`, and keeps them there, so that real copies stay first."""
    ceiling = judge.context.calibration.possible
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
