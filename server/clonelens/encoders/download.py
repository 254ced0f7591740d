"""Fetches files from the Hugging Face hub. Only a model's name is sent."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    snapshot_download,
    try_to_load_from_cache,
)

from clonelens.core.errors import ModelUnavailableError
from clonelens.core.files import replacing
from clonelens.core.progress import Observer
from clonelens.encoders.manifest import Manifest, named_folder
from clonelens.encoders.store import TOKENIZER_FILE, published_graph

_PATIENCE_SECONDS = 4
_SMALL_FILES = ["config.json", "1_Pooling/config.json", "*token*.json", "vocab.*", "merges.txt", "*.model"]
_REFUSALS = {
    401: "it does not exist, or needs `hf auth login`",
    403: "access was refused; a gated model needs its terms accepted and `hf auth login`",
    404: "it does not exist at that revision",
}


def download_encoder(
    name: str, manifest: Manifest, device: str, model_dir: str | None, observer: Observer
) -> None:
    """Fetches a published graph into the hub's cache, and from there into a folder that the user named."""
    assert manifest.repository is not None
    files = (published_graph(manifest, device), TOKENIZER_FILE)
    snapshot = _download_files(name, manifest.repository, manifest.revision, files, observer)
    if folder := named_folder(model_dir):
        for file in files:
            (target := folder / name / file).parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as draft:
                shutil.copyfile(snapshot / file, draft)


def _download_files(
    name: str, repository: str, revision: str, files: Sequence[str], observer: Observer
) -> Path:
    """The snapshot that holds the files. The hub puts each in place only once it is whole."""
    with _reaching_hub(name, repository):
        if size := _require(repository, revision, files):
            observer.notice(f"downloading {name} ({size / 1e6:.0f} MB) from {repository}, once")
        paths = [hf_hub_download(repository, file, revision=revision) for file in files]
    return Path(paths[0]).parents[files[0].count("/")]


def download_checkpoint(name: str, manifest: Manifest, with_weights: bool, observer: Observer) -> Path:
    """A repository's configuration, tokenizer and weights, and none of its code."""
    assert manifest.repository is not None
    repository, revision = manifest.repository, manifest.revision
    with _reaching_hub(name, repository):
        _require(repository, revision, ["config.json"])
        observer.notice(f"fetching {repository}")
        for weights in ("model*.safetensors", "pytorch_model*.bin"):
            patterns = [*_SMALL_FILES, weights] if with_weights else _SMALL_FILES
            folder = Path(snapshot_download(repository, revision=revision, allow_patterns=patterns))
            if not with_weights or any(folder.glob(weights)):
                break
    return folder


def _require(repository: str, revision: str, files: Sequence[str]) -> int | None:
    """The first file's size, or None if all are cached. A download would retry for long without a network."""
    if all(isinstance(try_to_load_from_cache(repository, file, revision=revision), str) for file in files):
        return None
    url = hf_hub_url(repository, files[0], revision=revision)
    return get_hf_file_metadata(url, timeout=_patience()).size


def _patience() -> float:
    """How long to wait for the hub's first answer."""
    return constants.HF_HUB_ETAG_TIMEOUT if "HF_HUB_ETAG_TIMEOUT" in os.environ else _PATIENCE_SECONDS


@contextmanager
def _reaching_hub(name: str, repository: str) -> Iterator[None]:
    """Switches the hub's telemetry off, and turns its failures into one line."""
    constants.HF_HUB_DISABLE_TELEMETRY = True
    try:
        yield
    except Exception as error:  # Each major version of the hub raises another HTTP library's errors.
        status = getattr(getattr(error, "response", None), "status_code", 0)
        cause = _REFUSALS.get(status) or (str(error) or type(error).__name__).splitlines()[0][:120]
        cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else cause
        raise ModelUnavailableError(
            f"cannot download {repository} ({cause}); "
            f"run `clonelens models download {name} --model-dir DIR` where the hub can be reached, "
            "and pass that --model-dir here"
        ) from error
