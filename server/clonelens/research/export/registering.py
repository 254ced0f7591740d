"""From what a user names, be it an encoder, a hub repository or a folder, to an exported encoder."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, write_atomically
from clonelens.core.progress import Observer
from clonelens.encoders.download import download_checkpoint
from clonelens.encoders.loading import EXPORT_INSTALL, can_export, missing_weights
from clonelens.encoders.manifest import (
    BUILTIN,
    Characteristics,
    Manifest,
    Pooling,
    encoder_names,
    find_manifest,
    is_name,
    manifest_text,
    user_folder,
)

if TYPE_CHECKING:
    from clonelens.research.export.pipeline import Export


class ExportOrder(msgspec.Struct, frozen=True):
    """`model` is an encoder's name, a hub repository or a folder. `folder` holds the weights of the first."""

    model: str
    folder: str | None = None
    name: str | None = None
    revision: str | None = None
    pooling: Pooling | None = None
    model_dir: str | None = None


def export_model(request: ExportOrder, observer: Observer) -> tuple[str, "Export"]:
    """The encoder's name, and what was built. A model that had no manifest gets one."""
    name, manifest, folder, is_new = _resolve(request)
    if folder is None and manifest.repository is None:
        raise missing_weights(name, manifest)
    if not can_export():
        raise CloneLensError(f"exporting needs PyTorch and optimum; run `{EXPORT_INSTALL}`")
    source = folder or download_checkpoint(name, manifest, True, observer)
    base = None
    if manifest.base and not all(any(source.glob(file)) for file in ("config.json", "*token*.json")):
        base_manifest = find_manifest(manifest.base, request.model_dir)
        base = download_checkpoint(manifest.base, base_manifest, False, observer)
    if is_new and not request.pooling:
        manifest = replace(manifest, pooling=_authors_pooling(source) or manifest.pooling)
    from clonelens.research.export.pipeline import export_encoder

    home = user_folder(request.model_dir)
    export = export_encoder(manifest, source, base, home / name, observer)
    if is_new:
        sizes = (round(export.million_parameters, 3), export.embedding_size, export.vocabulary_size)
        manifest = replace(
            manifest,
            revision=manifest.revision if folder else source.name,
            max_length=export.max_length,
            characteristics=manifest.characteristics or Characteristics("", (), *sizes),
        )
        write_atomically(home / f"{name}.toml", manifest_text(manifest))
    return name, export


def _resolve(request: ExportOrder) -> tuple[str, Manifest, Path | None, bool]:
    """The name, the manifest, the folder of weights if there is one, and whether the manifest is new."""
    known = {name: find_manifest(name, request.model_dir) for name in encoder_names(request.model_dir)}
    by_repository = {manifest.repository: name for name, manifest in known.items() if not manifest.onnx}
    model, folder = request.model, request.folder
    is_folder = model not in known and Path(model).is_dir()
    like = None if is_folder else model if model in known else by_repository.get(model)
    if like:
        manifest = known[like]
        if like == BUILTIN or (manifest.onnx and not folder):
            remedy = (
                "it ships with clonelens" if like == BUILTIN else f"run `clonelens models download {like}`"
            )
            raise CloneLensError(f"{like} needs no export; {remedy}")
    elif is_folder:
        manifest, folder = Manifest(), model
    elif re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        manifest = Manifest(title=model, repository=model)
    else:
        raise CloneLensError(f"{model} is no encoder, folder or hub repository (OWNER/MODEL)")
    if folder and not Path(folder).is_dir():
        raise CloneLensError(f"no such folder: {folder}")
    name = request.name or like or Path(model).resolve().name.lower()
    if not is_name(name):
        raise CloneLensError(f"{name!r} cannot name an encoder; give a --name of letters, digits and dashes")
    if name in known and name != like:
        raise CloneLensError(
            f"an encoder is already called {name}; give another --name, "
            f"or replace its weights with `clonelens models export {name} --from FOLDER`"
        )
    changes = {"revision": request.revision, "pooling": request.pooling}
    is_new = name != like or any(changes.values())
    if is_new:
        manifest = replace(manifest, verified=None, thresholds={}, **{k: v for k, v in changes.items() if v})
        manifest = replace(manifest, repository=None, onnx=None) if folder else manifest
    return name, manifest, Path(folder) if folder else None, is_new


def _authors_pooling(source: Path) -> Pooling | None:
    """As sentence-transformers records it, or as CodeT5+'s embedding model is built."""
    if (config := source / "config.json").is_file() and "codet5p_embedding" in read_text(config):
        return "first"
    text = read_text(path) if (path := source / "1_Pooling" / "config.json").is_file() else "{}"
    try:
        modes = json.loads(text)
    except ValueError as error:
        raise CloneLensError(f"{path}: {error}") from error
    return (
        "first"
        if modes.get("pooling_mode_cls_token")
        else "last"
        if modes.get("pooling_mode_lasttoken")
        else None
    )
