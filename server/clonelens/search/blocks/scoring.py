"""The verdict on two blocks. They were cut to resemble each other, so it mostly weighs what is in them."""

from collections.abc import Sequence

import numpy as np

from clonelens.core.fragments import Fragment
from clonelens.core.hashing import is_one_of
from clonelens.core.results import Verdict
from clonelens.core.streams import CONTROL, Streams, blinded, chosen, distinct_by_owner, grams
from clonelens.core.tokens import Hashes, Mask, Role, TokenKind
from clonelens.search import scores
from clonelens.search.alignment import (
    Indices,
    Overlap,
    SetOverlap,
    Shares,
    hashed_strings,
    numbered,
    sets_of,
    shape_strings,
)
from clonelens.search.signals import Signals, shared_sets, shared_tokens

_OPERATORS = "+ - * / % == != < > <= >= && || and or not ! ? ?? += -= *= /= & | ^ << in is return await"
_BEFORE_A_VALUE = ", : = => ( [ {"
_PATTERN, _RUN = 6, 4
# Tables, settings and argument lists are never reported: they decide nothing and are much data, the more
# so if they call more than a few things.
_DATA_IN_A_TABLE, _CALLEES_IN_A_TABLE, _TOKENS_A_STEP = (0.3, 0.6), 2, 100
_NEVER = -5.0


def block_verdicts(
    pairs: Sequence[tuple[Fragment, Fragment]], calibration: scores.Calibration
) -> list[Verdict]:
    if not pairs:
        return []
    signals = block_signals(pairs)
    alike = signals.likeness["alike"].astype(np.float32)
    odds = np.where(signals.traits["table"], _NEVER, calibration.blocks.network.log_odds(signals))
    found = scores.scores_of(odds, alike, calibration.blocks, calibration)
    found[(found >= calibration.likely) & [a.key == b.key for a, b in pairs]] = 1.0
    return [
        scores.verdict(score, code, a, b, calibration)
        for (a, b), score, code in zip(
            pairs, found.tolist(), scores.type_codes(signals.shapes).tolist(), strict=True
        )
    ]


def block_signals(pairs: Sequence[tuple[Fragment, Fragment]]) -> Signals:
    """What is `fixed` survives a renaming: callees, members, labels and literals."""
    blocks, first, second = numbered(pairs, _as_scored)
    streams = Streams(blocks)
    tokens, owners, kinds, count = streams.tokens, streams.owners, streams.kinds, len(blocks)
    blind = blinded(tokens, streams.roles)
    is_variable = blind == TokenKind.NAME.value

    def overlap(values: Hashes, mask: Mask) -> Overlap:
        return Overlap(hashed_strings(*grams(*streams.only(mask, values), 1), count), first, second)

    def least(values: Indices) -> Shares:
        smaller: Shares = np.minimum(values[first], values[second]).astype(np.float64)
        return smaller

    def number(mask: Mask) -> Shares:
        return least(np.diff(mask.nonzero()[0].searchsorted(streams.offsets)))

    def distinct(values: Hashes, of: Hashes) -> Shares:
        return least(np.diff(distinct_by_owner(values >> np.uint32(16), of, 16, count)[1]))

    shapes = Overlap(shape_strings(streams), first, second)
    is_call, is_literal = kinds == TokenKind.CALL.value, kinds >= TokenKind.NUMBER.value
    size, is_label = shapes.shorter, streams.roles & Role.LABEL > 0
    skeleton = overlap(blind, ~is_variable & ~streams.is_punctuation)
    likeness = {"alike": skeleton.coverage}
    for name, mask in (("calls", is_call), ("literals", is_literal), ("names", is_variable)):
        found = overlap(tokens, mask)
        likeness[f"{name} alike"] = (found.shared + 1) / (found.longer + 1)
    is_fixed = ~streams.is_syntax & ~is_variable
    patterns = sets_of(*grams(chosen(is_variable, blind, tokens), owners, _RUN), count)
    sets = shared_sets(streams, first, second) | {
        "fixed": shared_tokens(streams, is_fixed, first, second),
        "patterns": SetOverlap(patterns, first, second),
    }
    for name, shared in sets.items():
        likeness |= shared.signals(name)
    control, callees = (
        number(is_one_of(tokens, CONTROL)),
        distinct(*grams(*streams.only(is_call), 1)),
    )
    likeness |= {
        "variety": (distinct(*grams(blind, owners, _RUN)) / size.clip(1, 200)).clip(max=1),
        "amount": np.log1p(shapes.shared.clip(max=400)),
        "shapes": np.log1p(distinct(*grams(streams.shapes, owners, _PATTERN)).clip(max=200)),
        "control": np.log1p(control.clip(max=10)),
        "calling": np.log1p(callees.clip(max=15)),
    }
    markup = (number(streams.roles & Role.MARKUP > 0) * 20 / size).clip(max=1)
    operators, data_tokens = number(is_one_of(tokens, _OPERATORS)), number(is_literal | is_label)
    data = data_tokens / number(~streams.is_syntax).clip(min=1)
    is_sign = (
        is_one_of(tokens, "-") & np.roll(is_one_of(tokens, _BEFORE_A_VALUE), 1) & np.roll(is_literal, -1)
    )
    decides_nothing = (
        (control == 0) & (operators - number(is_sign) <= 1 + size // _TOKENS_A_STEP) & (markup == 0)
    )
    is_table = decides_nothing & (data >= np.where(callees <= _CALLEES_IN_A_TABLE, *_DATA_IN_A_TABLE))
    statements = [len(one.file.tokens.statements_in(one.first, one.last)) for one in blocks]
    traits = {
        "table": is_table.astype(np.float64),
        "markup": markup,
        "statements": np.log1p(least(np.array(statements)).clip(max=30)),
        "control share": control / size,
        "calls share": number(is_call) / size,
        "operators share": operators / size * (1 - markup),
        "data share": data_tokens / size * (1 - markup),
    }
    return Signals(likeness, traits, shapes)


def _as_scored(block: Fragment) -> tuple[int, bytes]:
    """Blocks with one key can differ in their imports and in which names are local, which the score sees."""
    return block.exact, block.file.tokens.packed_roles[block.first : block.last]
