"""Turns source text into the token ids that an encoder expects."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import TOKENIZER_FILE
from clonelens.errors import CloneLensError, ModelUnavailableError

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# From texts and their languages to a list of ids for each.
Reader = Callable[[Sequence[str], Sequence[str]], list[list[int]]]

# No token is nearly this long on average, so the rest of a huge function need not be tokenized.
_CHARACTERS_PER_TOKEN = 64


def open_reader(manifest: Manifest, folder: Path, length: int) -> Reader:
    """`length` counts the special tokens too."""
    tokenizer = read_tokenizer(folder / TOKENIZER_FILE)
    opening, closing = _special_ids(tokenizer, manifest)
    room = max(length - len(opening) - len(closing), 1)

    def read(texts: Sequence[str], _: Sequence[str]) -> list[list[int]]:
        heads = (manifest.prefix + text[: length * _CHARACTERS_PER_TOKEN] for text in texts)
        encodings = (tokenizer.encode(head, add_special_tokens=False) for head in heads)
        return [[*opening, *encoding.ids[:room], *closing] or [0] for encoding in encodings]

    return read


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
    if missing := [token for token in tokens if tokenizer.token_to_id(token) is None]:
        raise CloneLensError(f"the model's vocabulary lacks {missing[0]}, which its input needs")
    return [tokenizer.token_to_id(token) for token in tokens]


def _special_ids(tokenizer: "Tokenizer", manifest: Manifest) -> tuple[list[int], list[int]]:
    sample = tokenizer.encode("a")
    text = [position for position, sequence in enumerate(sample.sequence_ids) if sequence == 0] or [0]
    return (
        sample.ids[: text[0]] if manifest.opening is None else token_ids(tokenizer, manifest.opening),
        sample.ids[text[-1] + 1 :] if manifest.closing is None else token_ids(tokenizer, manifest.closing),
    )
