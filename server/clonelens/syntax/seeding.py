"""Prepares a parsed file for the search for blocks: which statements a block may hold, and their seeds."""

from functools import lru_cache

import numpy as np
from msgspec.structs import astuple, replace
from numpy.typing import NDArray

from clonelens.core.fragments import Fragment, ParsedFile, SourceFile
from clonelens.core.hashing import is_one_of
from clonelens.core.seeds import CONTEXT_BITS, CONTEXT_TOKENS, SEED, SEED_BITS, SEED_TOKENS, Seeds
from clonelens.core.streams import PUNCTUATION, blinded
from clonelens.core.tokens import KIND_MASK, Hashes, Mask, Offsets, Role, TokenKind, Tokens, packed
from clonelens.syntax.declarations import declarations
from clonelens.syntax.exemptions import PARTLY_EXEMPTED, Exemption, exemptions_of
from clonelens.syntax.languages import LANGUAGES

# Besides the start of each statement, one place in so many has a seed, so that a long statement has several.
_SPARSENESS = 16
_SMALLEST_FILE = 25
_SMALLEST_OWN_FUNCTION = 40
_MOST_EXEMPTED = 0.2
_VARIABLE = np.uint32(TokenKind.NAME)
_BASE = 0x9E3779B97F4A7C15
_PADDING = 1 + max(SEED_TOKENS, CONTEXT_TOKENS)


def with_seeds(parsed: ParsedFile) -> ParsedFile:
    """Also leaves out the functions that an exempted region holds, or takes a good part of."""
    tokens = parsed.file.tokens
    exemptions = list(exemptions_of(parsed))
    if exemptions:
        parsed = replace(parsed, functions=tuple(_exempted(one, exemptions) for one in parsed.functions))
    if len(tokens) < _SMALLEST_FILE or not tokens.packed_statements:
        return parsed
    hosts, is_open = _hosts(tokens, parsed.functions, exemptions)
    previous, following, parents = tokens.relatives()
    is_usable = _usable_statements(tokens, parsed.functions, hosts, is_open)
    is_usable &= ~declarations(parsed.file, hosts[tokens.statements[:, 0]] < 0, parents)
    compared = (tokens.roles & Role.NOT_COMPARED == 0).nonzero()[0]
    values = tokens.values[compared]
    blind = blinded(values, tokens.roles[compared])
    ranges = compared.searchsorted(tokens.statements)
    in_skeleton = (blind != _VARIABLE) & ~is_one_of(values, PUNCTUATION)
    usable = np.append(np.where(is_usable, np.arange(len(is_usable)), -1), -1)
    loose = blind.copy()
    loose[_bare_callees(parsed.file)[compared]] = _VARIABLE
    is_variable = loose == _VARIABLE
    in_content = (values & KIND_MASK > TokenKind.NAME.value) & ~is_variable
    parts = [mask.nonzero()[0].searchsorted(ranges) for mask in (in_skeleton, in_content)]
    table = np.column_stack((*parts, usable[previous], usable[following], usable[parents]))
    rows = _seeds(np.where(is_variable, _VARIABLE, values), loose, ranges, parents, usable)
    is_own = np.array(
        [(one.size >= _SMALLEST_OWN_FUNCTION and not one.trivial) or one.is_test for one in parsed.functions]
        + [False]
    )
    rows["host"] = np.where(is_own[own := hosts[compared[rows["position"]]]], own, -1)
    seeds = Seeds(rows.tobytes(), _bytes(blind, in_skeleton), _bytes(values, in_content), packed(table))
    return replace(parsed, file=replace(parsed.file, seeds=seeds))


def _bytes(values: Hashes, is_kept: Mask) -> bytes:
    kept: Hashes = values.compress(is_kept)
    return (kept * np.uint32(0x9E3779B1) >> np.uint32(24)).astype(np.uint8).tobytes()


def _bare_callees(file: SourceFile) -> Mask:
    """In JavaScript, what one file imports and calls, such as `t`, the next may have in a variable."""
    values, is_bare = file.tokens.values, np.zeros(len(file.tokens), np.bool_)
    for language, first, last in map(astuple, file.regions):
        if LANGUAGES[language].group == LANGUAGES["javascript"].group:
            is_bare[first:last] = values[first:last] & KIND_MASK == TokenKind.CALL.value
            is_bare[first + 1 : last] &= ~is_one_of(values[first : last - 1], ". ?.")
    return is_bare


def _exempted(function: Fragment, exemptions: list[Exemption]) -> Fragment:
    """What is left of one that is partly exempted is still compared, as blocks."""
    start, stop, taken = function.body_first, function.body_last, 0
    for first, last, reason, is_region in exemptions:
        if is_region and first <= start and stop <= last:
            return replace(function, accepted=reason)
        taken += is_region * max(min(last, stop) - max(first, start), 0)
    is_partly = taken > _MOST_EXEMPTED * (stop - start) and not function.trivial
    return replace(function, trivial=PARTLY_EXEMPTED) if is_partly else function


def _hosts(
    tokens: Tokens, functions: tuple[Fragment, ...], exemptions: list[Exemption]
) -> tuple[Offsets, Mask]:
    """The outermost function of each token, and whether a block may hold that token."""
    hosts, is_open = np.full(len(tokens), -1), np.ones(len(tokens), np.bool_)
    reached = 0
    for number, function in enumerate(functions):
        if function.first >= reached:
            hosts[function.first : function.last], reached = number, function.last
        if function.accepted is not None or (
            function.trivial not in (None, PARTLY_EXEMPTED) and function.size >= _SMALLEST_OWN_FUNCTION
        ):
            is_open[function.first : function.last] = False
    starts = {function.first for function in functions if function.accepted is not None}
    for first, last, _, is_region in exemptions:
        if is_region or first not in starts:  # Above a function, it means that function alone.
            is_open[first:last] = False
    return hosts, is_open


def _usable_statements(
    tokens: Tokens, functions: tuple[Fragment, ...], hosts: Offsets, is_open: Mask
) -> Mask:
    """All but exempted code and most definitions of functions.

    Small functions that do something may form a block together, since none would be reported alone.
    """
    first, last = tokens.statements.T
    is_barred = ~is_open
    for function in functions:
        is_outermost = (
            functions[hosts[function.first]] is function if function.first < function.last else False
        )
        is_large = function.size >= _SMALLEST_OWN_FUNCTION
        stands_alone = is_outermost or not function.is_unnamed
        if (is_large and stands_alone) or (function.trivial and is_outermost and not function.is_unnamed):
            is_barred[function.first] |= function.first < function.body_first
    barred_before = np.concatenate(([0], is_barred.cumsum()))
    is_usable: Mask = barred_before[last] == barred_before[first]
    return is_usable


def _seeds(
    strict: Hashes, blind: Hashes, ranges: Offsets, parents: Offsets, usable: Offsets
) -> NDArray[np.void]:
    blind_sums = _sums(blind)
    short = _windows(blind_sums, SEED_TOKENS)
    is_seed = short >> np.uint64(40) & np.uint64(_SPARSENESS - 1) == 0
    is_seed[ranges[ranges[:, 0] < len(is_seed), 0]] = True
    positions = is_seed.nonzero()[0]
    statements = ranges[:, 0].searchsorted(positions, side="right") - 1
    ends = np.append(ranges[:, 1], len(blind))
    while (is_past := positions >= ends[statements]).any():
        statements[is_past] = parents[statements[is_past]]
    is_kept = usable[statements] >= 0
    positions = positions[is_kept]
    rows = np.zeros(len(positions), SEED)
    rows["position"], rows["statement"] = positions, statements[is_kept]
    context, exact = (
        _windows(sums, CONTEXT_TOKENS, positions) >> np.uint64(64 - CONTEXT_BITS)
        for sums in (blind_sums, _sums(strict))
    )
    top = short[positions] >> np.uint64(64 - SEED_BITS)
    rows["key"] = (top << np.uint64(CONTEXT_BITS) | context) << np.uint64(CONTEXT_BITS) | exact
    return rows


def _sums(values: Hashes) -> NDArray[np.uint64]:
    """The polynomial of the values before each position, as far as a window can reach."""
    count = len(values)
    sums = np.zeros(count + _PADDING, np.uint64)
    (_powers(1 << count.bit_length())[0][:count] * values).cumsum(out=sums[1 : count + 1])
    sums[count + 1 :] = sums[count]
    return sums


def _windows(sums: NDArray[np.uint64], length: int, positions: Offsets | None = None) -> NDArray[np.uint64]:
    """A hash, best in its high bits, of the `length` values from each position on, given their `_sums`.

    It is a polynomial, so it costs the same for any length: the difference of two sums, scaled back.
    """
    count = len(sums) - _PADDING
    inverses = _powers(1 << count.bit_length())[1]
    if positions is None:
        hashes = (sums[length : length + count] - sums[:count]) * inverses[:count]
    else:
        hashes = (sums[positions + length] - sums[positions]) * inverses[positions]
    mixed: NDArray[np.uint64] = (hashes ^ hashes >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed


@lru_cache(maxsize=8)
def _powers(count: int) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Of the base and of its inverse, modulo 2 to the 64th."""
    return np.full(count, _BASE, np.uint64).cumprod(), np.full(
        count, pow(_BASE, -1, 1 << 64), np.uint64
    ).cumprod()
