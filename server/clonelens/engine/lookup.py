"""Does this exist already? A corpus proposes a short list, by code or by words, and the ensemble ranks it."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from clonelens.core.errors import CloneLensError
from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import Hit, Pair
from clonelens.engine.catalog import MAX_BODY_TOKENS
from clonelens.engine.judge import Corpus, Criteria, Judge
from clonelens.search.pairs import nested_keys, pair_of
from clonelens.search.words.bm25 import Query
from clonelens.search.words.terms import guesses_for, terms_of_code, terms_of_prose

# The transformer reads this many functions, and no others.
_SHORT_LIST = 40
_SURPLUS = 3


def described(judge: Judge, corpus: Corpus, description: str) -> list[Hit]:
    settings = judge.context.settings
    if not (terms := terms_of_prose(description)):
        raise CloneLensError("give some words that say what the function does")
    query = Query(corpus.shelves(), terms, guesses_for(description))
    found = query.best(max(_SHORT_LIST, settings.top_n))
    shares = np.array([score / query.most for _, score in found])
    hits = judge.ranker.hits(description, [function for function, _ in found], shares)
    hits.sort(key=lambda hit: (-hit.score, hit.function.place))
    return [hit for hit in hits if hit.score >= (settings.min_score or 0)][: settings.top_n]


def closest(
    judge: Judge, corpus: Corpus, asked: Fragment, is_itself: Callable[[Fragment], bool] = lambda _: False
) -> list[Pair]:
    """Best first: weaker matches than a scan reports, smaller functions and tests too."""
    context, settings = judge.context, judge.context.settings
    if not asked.size:
        return []
    near = corpus.near([asked], Criteria(settings.top_n * _SURPLUS + 1))
    proposed = [copies for batch in near for _, copies in batch]
    # The deep profile ranks with its own encoders.
    query = None
    if settings.effective_profile != "deep" and asked.kind is FragmentKind.FUNCTION:
        query = Query(corpus.shelves(), terms_of_code(asked))
        worded = query.best(_SHORT_LIST, None if settings.cross_language else asked.group)
        proposed += [[one] for one, _ in worded if 0 < one.size <= MAX_BODY_TOKENS]
    nested = nested_keys([asked, *(copies[0] for copies in proposed)])

    def is_other(one: Fragment) -> bool:
        return not (asked.overlaps(one) or is_itself(one) or (asked.key, one.key) in nested)

    places = {
        one.place: one for copies in proposed for one in islice(filter(is_other, copies), settings.top_n)
    }
    others = list(places.values())
    verdicts = judge.verdicts([(asked, other) for other in others])
    if query:
        verdicts = judge.ranker.refined(asked, others, verdicts, query.scores(others))
    pairs = [
        pair_of(asked, other, verdict)
        for other, verdict in zip(others, verdicts, strict=True)
        if verdict.score >= context.min_find_score
    ]
    return sorted(pairs, key=lambda pair: (-pair.score, pair.b.place))[: settings.top_n]
