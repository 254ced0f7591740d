"""Chooses between the CPU and CUDA, and opens a graph on either."""

import re
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from clonelens.core.errors import CloneLensError, ModelUnavailableError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

GPU_COMMAND = "clonelens models runtime gpu"
CPU_RUNTIME, GPU_RUNTIME = "onnxruntime", "onnxruntime-gpu"
_CUDA = "CUDAExecutionProvider"
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]
# An ONNX model that copies one float: enough to make the runtime load CUDA and reach a card.
_PROBE = bytes.fromhex(
    "08083a370a100a017812017922084964656e746974791201675a0f0a0178120a0a08080112040a020801"
    "620f0a0179120a0a08080112040a0208014202100d"
)


def choose_device(wanted: str) -> str:
    """`cpu` or `cuda`. On the CPU build of the runtime this does not import it."""
    runtimes = installed_runtimes()
    if len(runtimes) > 1:
        raise CloneLensError(
            f"{CPU_RUNTIME} and {GPU_RUNTIME} are both installed and overwrite each other; "
            f"run `{GPU_COMMAND}` (or `cpu`) to keep one"
        )
    if wanted == "cpu":
        return "cpu"
    obstacle = (
        cuda_obstacle()
        if GPU_RUNTIME in runtimes
        else f"this install has the CPU build of ONNX Runtime; run `{GPU_COMMAND}`"
    )
    if obstacle and wanted == "cuda":
        raise CloneLensError(f"cannot use CUDA: {obstacle}")
    return "cpu" if obstacle else "cuda"


def installed_runtimes() -> set[str]:
    """Reads the records beside the package, since importlib.metadata is slow to import."""
    module = sys.modules.get("onnxruntime")
    spec = module.__spec__ if module else find_spec("onnxruntime")
    records = Path(spec.origin).parents[1].glob("onnxruntime*.dist-info") if spec and spec.origin else ()
    return {record.name.partition("-")[0].replace("_", "-") for record in records} & {
        CPU_RUNTIME,
        GPU_RUNTIME,
    }


@cache
def cuda_obstacle() -> str | None:
    """Why the GPU build cannot reach a card, if it cannot."""
    import contextlib
    import ctypes
    import io

    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return f"the installed ONNX Runtime has no CUDA support; run `{GPU_COMMAND}`"
    onnxruntime.set_default_logger_severity(4)
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its complaints where results go.
            onnxruntime.preload_dlls()
            probe = onnxruntime.InferenceSession(_PROBE, providers=[_CUDA], enable_fallback=False)
    except Exception as error:  # The runtime's errors share no other base.
        failure = re.search(r"CUDA failure \d+: [^;]+", str(error))
        return failure[0].strip() if failure else _first_line(error)
    if _CUDA not in probe.get_providers():
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return "could not load the NVIDIA driver; install it, and check it with `nvidia-smi`"
        return f"could not load CUDA or cuDNN; run `{GPU_COMMAND}` to install them"
    return None


def open_session(graph: Path, device: str) -> "InferenceSession":
    """On the CPU a call stays on the thread that makes it."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    provider = _CUDA if device == "cuda" else "CPUExecutionProvider"
    try:
        session = onnxruntime.InferenceSession(
            str(graph), options, [provider], enable_fallback=False, disabled_optimizers=_SLOWER_FUSIONS
        )
    except Exception as error:
        raise ModelUnavailableError(
            f"cannot load {graph} ({_first_line(error)}); delete it, then download or export the model again"
        ) from error
    if provider not in session.get_providers():
        raise CloneLensError(f"cannot use CUDA: ONNX Runtime fell back to the CPU for {graph}")
    return session


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][-160:]
