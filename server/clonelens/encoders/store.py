"""Finds an encoder's files on this machine. It never opens a connection."""

from pathlib import Path

from msgspec import Struct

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
    if named_folder(model_dir) or (snapshot := _snapshot(manifest)) is None:
        return None
    return _in_folder(snapshot, graph, f"{manifest.repository}@{snapshot.name}/{graph}")


def published_graph(manifest: Manifest, device: str) -> str:
    assert manifest.onnx is not None
    return (device == "cuda" and manifest.onnx.cuda) or manifest.onnx.cpu


def discard_damaged(files: ModelFiles) -> bool:
    """Removes downloaded files that are not what the hub sent, and says whether there were any.

    The cache links each file to a blob named by its SHA-256 or, if it is small, by git's hash of it.
    """
    import hashlib

    damaged = []
    for link in filter(Path.is_symlink, (files.graph, files.folder / TOKENIZER_FILE)):
        blob = link.parent / link.readlink()
        expected = hashlib.sha256() if len(blob.name) == 64 else hashlib.sha1(usedforsecurity=False)
        if expected.name == "sha1":
            expected.update(b"blob %d\0" % blob.stat().st_size)
        with blob.open("rb") as stream:
            while chunk := stream.read(1 << 20):
                expected.update(chunk)
        if len(blob.name) in (40, 64) and expected.hexdigest() != blob.name:
            damaged += [blob.resolve(), blob, link]
    for path in damaged:
        path.unlink(missing_ok=True)
    return bool(damaged)


def _in_folder(folder: Path, graph: str, identity: str | None = None) -> ModelFiles | None:
    files = (folder / graph, folder / TOKENIZER_FILE)
    if not all(file.is_file() for file in files):
        return None
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]
    return ModelFiles(folder, files[0], identity or f"{files[0]}{stamps}", identity is not None)


def _snapshot(manifest: Manifest) -> Path | None:
    """Follows the documented layout of the cache, since the hub's own look-up imports its HTTP stack."""
    from huggingface_hub.constants import HF_HUB_CACHE

    if manifest.repository is None:
        return None
    root = Path(HF_HUB_CACHE) / f"models--{manifest.repository.replace('/', '--')}"
    reference = root / "refs" / manifest.revision
    return root / "snapshots" / (reference.read_text().strip() if reference.is_file() else manifest.revision)
