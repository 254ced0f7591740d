"""What is known of an encoder: one TOML file each, shipped or in the user's models folder."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from clonelens.core.errors import CloneLensError
from clonelens.core.files import models_folder, read_text, shown_path
from clonelens.core.settings import Positive

FORMAT_VERSION = 1
BUILTIN = "builtin"

Pooling = Literal["mean", "first", "last"]
Cosine = Annotated[float, Meta(ge=-1, le=1)]
_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,79}")


class _Table(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab", omit_defaults=True):
    pass


class Onnx(_Table, frozen=True):
    """Graphs that the repository publishes, so that nothing needs exporting. `size` is `cpu`'s, in bytes."""

    cpu: str
    cuda: str | None = None
    size: int | None = None


class Thresholds(_Table, frozen=True):
    """Cosines from which a pair is reported when alignment is off."""

    possible: Cosine
    likely: Cosine


class Characteristics(_Table, frozen=True):
    """What a study regresses recall on. The parameters are those of the encoder alone."""

    training_data: str
    languages: tuple[str, ...]
    million_parameters: Annotated[float, Meta(gt=0)]
    embedding_size: Positive
    vocabulary_size: Positive


class Manifest(_Table, frozen=True):
    """Without a `repository`, the weights come from a folder that the user exports.

    `base` names the encoder whose configuration and tokenizer a bare file of weights needs. `opening` and
    `closing` replace the special tokens that the tokenizer would add. `thresholds` has an entry for each
    pooling that was measured, and `verified` says which weights the project has run.
    """

    version: int = FORMAT_VERSION
    title: str = ""
    repository: Annotated[str, Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")] | None = None
    revision: Annotated[str, Meta(pattern=r"^\w[\w.-]*$")] = "main"
    homepage: str = ""
    onnx: Onnx | None = None
    base: str | None = None
    input: Literal["source", "one-line", "cubert", "spt-code"] = "source"
    added_tokens: tuple[str, ...] = ()
    prefix: str = ""
    opening: tuple[str, ...] | None = None
    closing: tuple[str, ...] | None = None
    pooling: Pooling = "mean"
    code_length: Positive = 128
    max_length: Positive = 512
    verified: Literal["real weights", "stand-in"] | None = None
    thresholds: dict[Pooling, Thresholds] = {}
    characteristics: Characteristics | None = None


def named_folder(model_dir: str | None) -> Path | None:
    """The folder that the user wants models read from, instead of downloading them."""
    named = model_dir or os.environ.get("CLONELENS_MODEL_DIR")
    return Path(named).expanduser().absolute() if named else None


def user_folder(model_dir: str | None) -> Path:
    """Where the user's manifests and exported models are."""
    from platformdirs import user_data_path

    return named_folder(model_dir) or user_data_path("clonelens", appauthor=False) / "models"


def find_manifest(name: str, model_dir: str | None = None) -> Manifest:
    """The user's manifest of that name, or else the shipped one."""
    if is_name(name):
        for folder in (user_folder(model_dir), models_folder() / "encoders"):
            if (path := folder / f"{name}.toml").is_file():
                return read_manifest(path)
    known = ", ".join(encoder_names(model_dir))
    raise CloneLensError(
        f"unknown encoder {name[:100]!r}; use one of {known}, or add it with `clonelens models export`"
    )


def encoder_names(model_dir: str | None = None) -> list[str]:
    folders = (user_folder(model_dir), models_folder() / "encoders")
    return sorted({path.stem for folder in folders for path in folder.glob("*.toml") if is_name(path.stem)})


def is_name(name: str) -> bool:
    """Names become file names, and a repository's settings can supply them."""
    return _NAME.fullmatch(name) is not None


def read_manifest(path: Path) -> Manifest:
    try:
        table = tomllib.loads(read_text(path))
        if isinstance(version := table.get("version"), int) and version > FORMAT_VERSION:
            raise ValueError("written for a newer clonelens; upgrade to read it")
        return msgspec.convert(table, Manifest)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise CloneLensError(f"{shown_path(path)}: {str(error).replace('`$.', '`')}") from error


def manifest_text(manifest: Manifest) -> str:
    return msgspec.toml.encode({"version": FORMAT_VERSION} | msgspec.to_builtins(manifest)).decode()
