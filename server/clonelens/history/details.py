"""What an outline leaves out of each phrase, in five bits: its literals, or that it is set apart.

Baselines store details, so this is part of their format.
"""

import numpy as np
from numpy.typing import NDArray

from clonelens.core.fragments import ParsedFile
from clonelens.core.tokens import KIND_BITS, KIND_MASK, Role, TokenKind
from clonelens.history.outlines import Outline
from clonelens.syntax.exemptions import exemptions_of

Details = NDArray[np.uint8]

DETAIL_BITS = 5
# Any higher value is a hash of the phrase's literals.
NOT_KNOWN, EXEMPTED, IN_A_TEST, NO_LITERALS = range(4)

_FEWEST_OTHER_LITERALS = 3


def details_of(parsed: ParsedFile, outline: Outline) -> Details:
    if not outline.phrases:
        return np.zeros(0, np.uint8)
    values, roles = parsed.file.tokens.values, parsed.file.tokens.roles
    is_literal = (values & KIND_MASK >= TokenKind.NUMBER) & (roles & Role.NOT_COMPARED == 0)
    sums = np.add.reduceat((values >> KIND_BITS) * is_literal, outline.starts[:-1], dtype=np.uint64)
    first_hash = NO_LITERALS + 1
    details = np.where(sums, sums % ((1 << DETAIL_BITS) - first_hash) + first_hash, NO_LITERALS)
    apart = [(one.first, one.last, IN_A_TEST) for one in parsed.functions if one.is_test]
    apart += [(one.first, one.last, EXEMPTED) for one in parsed.functions if one.accepted is not None]
    apart += [(first, last, EXEMPTED) for first, last, _, _ in exemptions_of(parsed)]
    for first, last, detail in apart:
        phrases = outline.between(first, last)
        details[phrases.start : phrases.stop] = detail
    return details.astype(np.uint8)


def are_lookalikes(earlier: Details, later: Details) -> bool:
    """Whether equal phrases are other code in the same shape, since most of their literals differ."""
    is_telling = (np.minimum(earlier, later) >= NO_LITERALS) & (np.maximum(earlier, later) > NO_LITERALS)
    differing = np.count_nonzero(is_telling & (earlier != later))
    return bool(differing >= _FEWEST_OTHER_LITERALS and 2 * differing > np.count_nonzero(is_telling))
