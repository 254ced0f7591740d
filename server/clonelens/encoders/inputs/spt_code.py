"""SPT-Code's input: code, a linearised tree and names, each in a vocabulary of its own."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from clonelens.core.errors import CloneLensError
from clonelens.encoders.inputs.vocabulary import GAP, Reader, read_tokenizer, token_ids
from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import TOKENIZER_FILE

# The authors' name for each vocabulary, and ours for its file. In the model they follow in this order.
VOCABULARIES = {"code": TOKENIZER_FILE, "nl": "names-tokenizer.json", "ast": "tree-tokenizer.json"}

_SHARED_IDS = 6
_CODE_LENGTH = 256
_TREE_LENGTH = 32
_NAMES_LENGTH = 64


def open_reader(_: Manifest, folder: Path, length: int) -> Reader:
    """`length` limits the code, as in the authors' settings.

    The model learnt that the tree and the names begin at fixed positions, so gaps fill the way there.
    """
    starts = 0, max(length, _CODE_LENGTH), max(length, _CODE_LENGTH) + _TREE_LENGTH
    code, names, tree = (read_tokenizer(folder / file) for file in VOCABULARIES.values())
    separator, end = token_ids(code, ("[SEP]", "[EOS]"))
    segments = (
        (code, 0, length, separator),
        (tree, code.get_vocab_size() + names.get_vocab_size(), _TREE_LENGTH, separator),
        (names, code.get_vocab_size(), _NAMES_LENGTH, end),
    )

    def ids(views: Sequence[str]) -> list[int]:
        row: list[int] = []
        for text, start, (tokenizer, offset, limit, closing) in zip(views, starts, segments, strict=True):
            row += [GAP] * (start - len(row))
            found = tokenizer.encode(text, add_special_tokens=False).ids[: limit - 1]
            row += [index if index < _SHARED_IDS else index + offset for index in found] + [closing]
        return row

    def read(texts: Sequence[str], languages: Sequence[str]) -> list[list[int]]:
        return [ids(views) for views in _views(texts, languages)]

    return read


def _views(texts: Sequence[str], languages: Sequence[str]) -> list[list[str]]:
    """A grammar can crash its process, so it runs in another."""
    worker = subprocess.run(
        [sys.executable, "-P", "-m", f"{__package__}.spt_code_views"],
        input=msgspec.json.encode(list(zip(texts, languages, strict=True))),
        capture_output=True,
    )
    if worker.returncode:
        cause = worker.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CloneLensError(f"cannot parse functions for SPT-Code: {cause or 'the parser crashed'}")
    return msgspec.json.decode(worker.stdout, type=list[list[str]])
