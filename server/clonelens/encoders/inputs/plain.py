"""The input of most models: the source as it is, between special tokens."""

from collections.abc import Sequence
from pathlib import Path

from clonelens.encoders.inputs.vocabulary import Reader, read_tokenizer, token_ids
from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import TOKENIZER_FILE

# No token is nearly this long on average, so the rest of a huge function need not be tokenized.
_CHARACTERS_PER_TOKEN = 64


def open_reader(manifest: Manifest, folder: Path, length: int) -> Reader:
    tokenizer = read_tokenizer(folder / TOKENIZER_FILE)
    sample = tokenizer.encode("a")
    inner = [position for position, sequence in enumerate(sample.sequence_ids) if sequence == 0] or [0]
    opening = sample.ids[: inner[0]] if manifest.opening is None else token_ids(tokenizer, manifest.opening)
    closing = (
        sample.ids[inner[-1] + 1 :] if manifest.closing is None else token_ids(tokenizer, manifest.closing)
    )
    room = max(length - len(opening) - len(closing), 1)

    def ids(text: str) -> list[int]:
        if manifest.input == "one-line":
            text = " ".join(text.split())
        head = manifest.prefix + text[: length * _CHARACTERS_PER_TOKEN]
        return [*opening, *tokenizer.encode(head, add_special_tokens=False).ids[:room], *closing] or [0]

    def read(texts: Sequence[str], _: Sequence[str]) -> list[list[int]]:
        return [ids(text) for text in texts]

    return read
