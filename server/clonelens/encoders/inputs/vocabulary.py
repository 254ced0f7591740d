"""Vocabularies, in the format of the tokenizers library."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clonelens.core.errors import CloneLensError, ModelUnavailableError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# From texts and their languages to a list of ids for each.
Reader = Callable[[Sequence[str], Sequence[str]], list[list[int]]]
# In a row of ids, a position that holds no token and is masked.
GAP = -1


def read_tokenizer(path: Path) -> "Tokenizer":
    """Without the padding and the truncation that the file may ask for."""
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise ModelUnavailableError(f"cannot load {path}: {error}") from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def token_ids(tokenizer: "Tokenizer", tokens: Sequence[str]) -> list[int]:
    ids = [tokenizer.token_to_id(token) for token in tokens]
    if None in ids:
        raise CloneLensError(f"the model's vocabulary lacks {tokens[ids.index(None)]}, which its input needs")
    return [index for index in ids if index is not None]
