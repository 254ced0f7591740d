"""The runs of whole statements that all members have. They can be shared where whole members cannot."""

from collections.abc import Iterator, Mapping, Sequence

from clonelens.core.fragments import Fragment, ParsedFile
from clonelens.plans.columns import Column, Counterparts, columns_of
from clonelens.plans.obstacles import FunctionsOf
from clonelens.search.blocks.cutting import block_at

_LEAST_LINES = 5
# Runs are sought with so many parts that only some members have, and without any.
_OWN_SHARES = (1 / 6, 0)


def shared_stretches(
    members: Sequence[Fragment], known: Counterparts, functions: FunctionsOf
) -> Iterator[list[Fragment]]:
    """Each as one block of every member. They may overlap."""
    wordings = [known.wording(member) for member in members]
    columns = list(columns_of([known.side(members[0], member) for member in members]))
    runs = (run for own in _OWN_SHARES for run in _runs(columns, wordings[0].lasts, len(members), own))
    for first, last in dict.fromkeys(runs):
        words = [range(columns[first][at].start, columns[last][at].stop) for at in range(len(members))]
        if wordings[0].lines_in(words[0]) >= _LEAST_LINES:
            yield [
                block_at(
                    member.path,
                    ParsedFile(member.file, tuple(functions(member.path))),
                    *own.tokens_of(some, member),
                )
                for member, own, some in zip(members, wordings, words, strict=True)
            ]


def _runs(
    columns: Sequence[Column], lasts: Mapping[int, int], count: int, own: float
) -> Iterator[tuple[int, int]]:
    """The first and last column of each. `lasts` are those of the first member's parts."""
    places = [at for at, column in enumerate(columns) if 0 in column]
    ends = {places[head]: places[part] for head, part in lasts.items()}
    at = 1
    while at < len(columns) - 1:
        start = at
        while at < len(columns) - 1 and at in ends and _is_shared(columns[at : ends[at] + 1], count, own):
            at = ends[at] + 1
        if at > start:
            yield start, at - 1
        else:
            at += 1


def _is_shared(statement: Sequence[Column], count: int, own: float) -> bool:
    """All have its two ends, and nearly all that lies between."""
    is_own = [len(column) < count for column in statement]
    return not is_own[0] and not is_own[-1] and sum(is_own) <= own * len(is_own)
