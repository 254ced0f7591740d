"""Swaps the CPU and GPU builds of ONNX Runtime, which install over each other's files."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

from clonelens.core.errors import CloneLensError
from clonelens.encoders.device import CPU_RUNTIME, GPU_RUNTIME

# The extras bring NVIDIA's libraries, so that only the driver has to be on the machine.
_REQUIREMENTS = {"cpu": f"{CPU_RUNTIME}>=1.23,<2", "gpu": f"{GPU_RUNTIME}[cuda,cudnn]>=1.23,<2"}


def switch_runtime(build: str) -> None:
    """Gets the wanted build before removing the other, so that a failed download breaks nothing."""
    wanted = _REQUIREMENTS[build]
    name = GPU_RUNTIME if build == "gpu" else CPU_RUNTIME
    other = CPU_RUNTIME if build == "gpu" else GPU_RUNTIME
    if find_spec("pip"):
        pip, target, confirm = [sys.executable, "-P", "-m", "pip"], [], ["--yes"]
    elif uv := shutil.which("uv"):
        pip, target, confirm = [uv, "pip"], ["--python", sys.executable], []
    else:
        raise CloneLensError(f"neither pip nor uv was found; uninstall {other}, then install {wanted}")
    steps = (
        ["install", wanted],
        ["uninstall", *confirm, other],
        # Uninstalling one build took the files of both.
        ["install", "--force-reinstall", "--no-deps", f"{name}{wanted[wanted.index('>') :]}"],
    )
    for step in steps:
        if subprocess.run([*pip, *step, *target], stdout=sys.stderr).returncode:
            raise CloneLensError(
                f"`pip {' '.join(step)}` failed; fix its complaint above, then run this again"
            )
