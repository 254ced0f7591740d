"""From an encoder's name to a transformer that is ready to embed."""

from importlib.util import find_spec

from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.progress import SILENT, Observer
from clonelens.core.settings import Settings
from clonelens.encoders.device import choose_device
from clonelens.encoders.manifest import Manifest, find_manifest, named_folder
from clonelens.encoders.store import discard_damaged, locate
from clonelens.encoders.transformer import TransformerEncoder

EXPORT_INSTALL = 'pip install "clonelens[export]"'


def load_encoder(name: str, settings: Settings, observer: Observer = SILENT) -> TransformerEncoder:
    """Takes milliseconds when the files are on this machine. Otherwise gets them, if the settings allow."""
    manifest = find_manifest(name, settings.model_dir)
    length = settings.code_length or min(manifest.code_length, manifest.max_length)
    if length > manifest.max_length:
        raise CloneLensError(f"{name} reads at most {manifest.max_length} tokens; lower --code-length")
    device = choose_device(settings.device)
    if (files := locate(name, manifest, device, settings.model_dir)) is None:
        if (folder := named_folder(settings.model_dir)) and manifest.repository:
            raise ModelUnavailableError(
                f"{name} is not in {folder}; run `{remedy(name, manifest)} --model-dir DIR` with that folder"
            )
        if not settings.may_download and manifest.repository:
            raise ModelUnavailableError(
                f"{name} is not on this machine, and a settings file cannot start a download; "
                f"run `{remedy(name, manifest)}`"
            )
        obtain(name, manifest, device, settings.model_dir, observer)
        files = locate(name, manifest, device, settings.model_dir)
    if files is None:
        raise ModelUnavailableError(f"{name} has no files for {device}; run `{remedy(name, manifest)}`")

    def repair() -> None:
        if files.is_downloaded and discard_damaged(files):
            observer.notice(f"the downloaded copy of {name} was damaged, and has been removed")
            load_encoder(name, settings, observer)

    pooling = settings.pooling or manifest.pooling
    return TransformerEncoder(name, manifest, files, device, pooling, length, repair)


def obtain(name: str, manifest: Manifest, device: str, model_dir: str | None, observer: Observer) -> None:
    """Downloads a published graph, or exports the repository's weights."""
    if manifest.repository is None:
        raise missing_weights(name, manifest)
    if manifest.onnx:
        from clonelens.encoders.download import download_encoder

        download_encoder(name, manifest, device, model_dir, observer)
    elif can_export():
        from clonelens.encoders.download import download_checkpoint

        download_checkpoint(name, manifest, True, observer)
        observer.notice(f"exporting {name} to ONNX, once")
        _export_elsewhere(name, model_dir)
    else:
        raise ModelUnavailableError(f"{name} is not exported yet; run `{remedy(name, manifest)}`")


def missing_weights(name: str, manifest: Manifest) -> ModelUnavailableError:
    return ModelUnavailableError(
        f"{name} has no weights on the hub: get them from {manifest.homepage or 'its authors'}, "
        f"then run `{remedy(name, manifest)}`"
    )


def remedy(name: str, manifest: Manifest) -> str:
    """The command that puts an encoder on this machine."""
    if manifest.onnx and manifest.repository:
        return f"clonelens models download {name}"
    command = f"clonelens models export {name}{'' if manifest.repository else ' --from FOLDER'}"
    return command if can_export() else f"{EXPORT_INSTALL} && {command}"


def can_export() -> bool:
    return all(find_spec(package) for package in ("optimum", "transformers", "torch", "onnx"))


def _export_elsewhere(name: str, model_dir: str | None) -> None:
    """In a process of its own, so that a scan or a language server never holds PyTorch."""
    import subprocess
    import sys

    options = [f"--model-dir={model_dir}"] if model_dir else []
    command = [sys.executable, "-P", "-m", "clonelens", "models", "export", name, *options]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("clonelens: error: ")
        raise ModelUnavailableError(cause or f"exporting {name} failed; is there enough memory?")
