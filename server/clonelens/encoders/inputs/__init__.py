"""Turns source text into the token ids that an encoder expects."""

from importlib import import_module
from pathlib import Path

from clonelens.encoders.inputs.vocabulary import GAP, Reader
from clonelens.encoders.manifest import Manifest

__all__ = ["GAP", "Reader", "open_reader"]

_MODULES = {"source": "plain", "one-line": "plain", "cubert": "cubert", "spt-code": "spt_code"}


def open_reader(manifest: Manifest, folder: Path, length: int) -> Reader:
    """`length` counts the special tokens too."""
    reader: Reader = import_module(f"{__name__}.{_MODULES[manifest.input]}").open_reader(
        manifest, folder, length
    )
    return reader
