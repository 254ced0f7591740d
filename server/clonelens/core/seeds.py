"""What the search for blocks needs of a file, made once when it is parsed."""

import numpy as np
from msgspec import Struct

# A seed stands for the tokens that follow one place. From the top, its `key` hashes the first SEED_TOKENS
# without their variables and literals, then CONTEXT_TOKENS in the same way, and then those with literals.
SEED = np.dtype([("key", "<u8"), ("position", "<u4"), ("statement", "<i4"), ("host", "<i4")])
SEED_TOKENS, CONTEXT_TOKENS = 12, 32
SEED_BITS, CONTEXT_BITS = 28, 18
# Of each statement: its parts of the skeleton and the content, and the statements around it that a block may
# hold, or -1.
START, STOP, CONTENT_START, CONTENT_STOP, PREVIOUS, NEXT, PARENT = range(COLUMNS := 7)


class Seeds(Struct, frozen=True, array_like=True, gc=False):
    """`rows` are SEEDs, whose `host` is the number of the outermost function around them. It is -1
    outside functions and in a small one, which is searched together with its neighbours.

    `skeleton` has a byte for each token that is neither punctuation nor a variable. In it all literals are
    alike. `content` has one for each literal, member and callee. `statements` has COLUMNS 32-bit numbers for
    each statement of the file.
    """

    rows: bytes = b""
    skeleton: bytes = b""
    content: bytes = b""
    statements: bytes = b""
