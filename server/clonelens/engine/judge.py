"""Scores and ranks what a corpus proposes, whether that is the workspace or a reference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, islice
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

from clonelens.core.fragments import Fragment, FragmentKind
from clonelens.core.results import CloneType, Pair, Verdict
from clonelens.encoders.builtin import NAME as BUILTIN
from clonelens.search import scores
from clonelens.search.blocks.scoring import block_verdicts
from clonelens.search.matcher import Context, Matcher
from clonelens.search.pairs import are_comparable, nested_keys, pair_of

if TYPE_CHECKING:
    from clonelens.search.ranking import Ranker
    from clonelens.search.words.bm25 import Shelf

Matches = list[tuple[Fragment, list[Pair]]]
Copies = Sequence[Fragment]

_BLOCKS_AT_ONCE = 2000


class Criteria(Struct, frozen=True):
    """Each fragment gets the `count` nearest bodies from a cosine of `floor` up, if they are large enough.

    `exact` looks at every vector. For hundreds of fragments that is as quick as walking a graph.
    """

    count: int
    floor: float = -2.0
    min_tokens: int = 0
    min_lines: int = 0
    exact: bool = False


class Corpus(Protocol):
    """Where candidates come from. Each fragment's `library` says which side it is on."""

    def near(self, asked: Sequence[Fragment], criteria: Criteria) -> Iterator[list[tuple[Fragment, Copies]]]:
        """In batches, each asked fragment with the copies of each body that is near it."""

    def shelves(self) -> Sequence["Shelf"]:
        """The words of all its functions."""


class Judge:
    def __init__(self, context: Context) -> None:
        self.context = context

    @cached_property
    def matcher(self) -> Matcher:
        """Loaded on first use. Only that of the `deep` profile needs a download."""
        if self.context.settings.effective_profile == "deep":
            from clonelens.research.ensemble.matcher import Ensemble

            return Ensemble(self.context)
        from clonelens.search.cascade import Cascade

        return Cascade(self.context)

    @cached_property
    def ranker(self) -> "Ranker":
        from clonelens.search.ranking import Ranker

        return Ranker(self.context)

    def encoders(self) -> tuple[str, ...]:
        return self.matcher.encoders if self.context.settings.effective_profile == "deep" else (BUILTIN,)

    def save(self) -> None:
        if "matcher" in vars(self):
            self.matcher.save()

    def same(self, copies: Copies) -> Verdict:
        """On the copies of one body. A small one is likely if any of them fills enough lines."""
        calibration = self.context.calibration
        best = next((one for one in copies if scores.can_be_likely(one, one, calibration)), copies[0])
        return scores.verdict(1.0, scores.TYPES.index(CloneType.T2), best, best, calibration)

    def verdicts(self, pairs: Sequence[tuple[Fragment, Fragment]]) -> list[Verdict]:
        """A block beside a function is judged as a function's body."""
        are_blocks = [a.kind is b.kind is FragmentKind.BLOCK for a, b in pairs]
        blocks = list(compress(pairs, are_blocks))
        of_blocks = (
            verdict
            for start in range(0, len(blocks), _BLOCKS_AT_ONCE)
            for verdict in block_verdicts(blocks[start : start + _BLOCKS_AT_ONCE], self.context.calibration)
        )
        sides = list(zip(pairs, are_blocks, strict=True))
        unlike = {(a.key, b.key): (a, b) for (a, b), is_blocks in sides if a.key != b.key and not is_blocks}
        found = dict(zip(unlike, self.matcher.judge(list(unlike.values())) if unlike else (), strict=True))
        return [
            next(of_blocks) if is_blocks else found.get((a.key, b.key)) or self.same((a, b))
            for (a, b), is_blocks in sides
        ]

    def as_borrowed(self, pair: Pair) -> Pair:
        """The same pair, scored as one between the workspace and a reference."""
        is_deep = self.context.settings.effective_profile == "deep"
        return pair if is_deep else scores.with_names(pair, self.context.calibration)

    def matches(
        self,
        corpus: Corpus,
        fragments: Sequence[Fragment],
        criteria: Criteria,
        min_score: float,
    ) -> Matches:
        """The fragments that have matches, each with its best. Copies of one body are asked about once."""
        alike: defaultdict[tuple[int, bool], list[Fragment]] = defaultdict(list)
        for fragment in fragments:
            alike[fragment.key, fragment.is_test].append(fragment)
        top_n, nested, matches = self.context.settings.top_n, nested_keys(fragments), []
        for batch in corpus.near([copies[0] for copies in alike.values()], criteria):
            inner = nested | nested_keys(one for asked, copies in batch for one in (asked, copies[0]))
            batch = [(asked, copies) for asked, copies in batch if (asked.key, copies[0].key) not in inner]
            verdicts = self.verdicts([(asked, copies[0]) for asked, copies in batch])
            judged: defaultdict[tuple[int, bool], list[tuple[Verdict, Copies]]] = defaultdict(list)
            for (asked, copies), verdict in zip(batch, verdicts, strict=True):
                if verdict.score >= min(min_score, self.context.calibration.faint):
                    judged[asked.key, asked.is_test].append((verdict, copies))
            for fragment, near in ((one, near) for key, near in judged.items() for one in alike[key]):
                pairs = [
                    self.as_borrowed(pair_of(fragment, other, verdict))
                    for verdict, copies in near
                    for other in islice((one for one in copies if are_comparable(fragment, one)), top_n)
                ]
                if pairs := [pair for pair in pairs if pair.score >= min_score]:
                    matches.append(
                        (fragment, sorted(pairs, key=lambda one: (-one.score, one.b.place))[:top_n])
                    )
        return matches
