"""Finds an encoder's files on this machine. It never opens a connection."""

import os
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from clonelens.core.cache import digest
from clonelens.core.files import cache_folder
from clonelens.encoders.manifest import Manifest, named_folder, user_folder

TOKENIZER_FILE = "tokenizer.json"
PROJECTION_FILE = "projection.npz"
EXPORTED_GRAPHS = {"cpu": "model.onnx", "cuda": "model-cuda.onnx"}


class ModelFiles(Struct, frozen=True):
    """`folder` holds the tokenizer. `identity` changes whenever the files do."""

    folder: Path
    graph: Path
    identity: str
    is_downloaded: bool = False


def locate(name: str, manifest: Manifest, device: str, model_dir: str | None) -> ModelFiles | None:
    """An export, a copy of the repository in the models folder, or the Hugging Face cache's."""
    home = user_folder(model_dir)
    if found := _in_folder(home / name, EXPORTED_GRAPHS[device]):
        return found
    if manifest.onnx is None:
        return None
    graph = published_graph(manifest, device)
    folders = [home / name, home / (manifest.repository or name).rpartition("/")[2]]
    if (own := home / manifest.onnx.cpu).is_file() and own.stat().st_size == manifest.onnx.size:
        folders.append(home)
    for folder in folders:
        if found := _in_folder(folder, graph):
            return found
    if named_folder(model_dir) or (snapshot := _snapshot(manifest, graph)) is None:
        return None
    return _in_folder(snapshot, graph, f"{manifest.repository}@{snapshot.name}/{graph}")


def published_graph(manifest: Manifest, device: str) -> str:
    assert manifest.onnx is not None
    return (device == "cuda" and manifest.onnx.cuda) or manifest.onnx.cpu


def discard_damaged(files: ModelFiles) -> bool:
    """Removes downloaded files that are not what the hub sent, and says whether there were any.

    The hub's own check needs the network, but its cache names what a file links to by the file's hash.
    """
    damaged = []
    for link in filter(Path.is_symlink, (files.graph, files.folder / TOKENIZER_FILE)):
        blob = link.parent / link.readlink()
        if len(blob.name) in (40, 64) and blob.name != _hash_of(blob):
            damaged += [blob.resolve(), blob, link]
    for path in damaged:
        path.unlink(missing_ok=True)
    return bool(damaged)


def _hash_of(blob: Path) -> str:
    """A small file has git's, and a large one its SHA-256. Importing the hub's code for that takes 0.1 s."""
    from hashlib import sha1, sha256

    content = blob.read_bytes()
    if len(blob.name) == 64:
        return sha256(content).hexdigest()
    return sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _in_folder(folder: Path, graph: str, identity: str | None = None) -> ModelFiles | None:
    files = (folder / graph, folder / TOKENIZER_FILE)
    if not all(file.is_file() for file in files):
        return None
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
    return ModelFiles(folder, files[0], identity or f"{files[0]}{stamps}", identity is not None)


def _snapshot(manifest: Manifest, graph: str) -> Path | None:
    """Where the hub's cache has the graph.

    Asking the hub imports its HTTP stack, which takes 0.1 s, so an answer that cannot change is noted.
    """
    from huggingface_hub.constants import HF_HUB_CACHE

    if manifest.repository is None:
        return None
    note = cache_folder() / f"snapshot-{digest(HF_HUB_CACHE, manifest.repository, manifest.revision):016x}"
    with suppress(OSError, ValueError):
        if (noted := Path(os.fsdecode(note.read_bytes()))).name == manifest.revision and (
            noted / graph
        ).is_file():
            return noted
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(manifest.repository, graph, revision=manifest.revision)
    if not isinstance(found, str):
        return None
    snapshot = Path(found).parents[graph.count("/")]
    with suppress(OSError):
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(snapshot))
    return snapshot
