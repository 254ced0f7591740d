import subprocess
from contextlib import nullcontext
from types import SimpleNamespace

import onnxruntime
import pytest

from clonelens.core.errors import CloneLensError
from clonelens.encoders import device, runtime
from clonelens.encoders.device import CPU_RUNTIME, GPU_RUNTIME, choose_device, installed_runtimes

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.fixture
def gpu_build(monkeypatch):
    """Stands in for the GPU build, whose sessions are made by the given function."""

    def install(session):
        monkeypatch.setattr(device, "installed_runtimes", lambda: {GPU_RUNTIME})
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
        monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: None)
        monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_, **__: session())

    yield install
    device.cuda_obstacle.cache_clear()


def test_the_cpu_build_names_the_command_that_brings_cuda(monkeypatch):
    assert len(installed_runtimes()) == 1
    monkeypatch.setattr(device, "installed_runtimes", lambda: {CPU_RUNTIME})
    assert choose_device("auto") == "cpu"
    with pytest.raises(CloneLensError, match="clonelens models runtime gpu"):
        choose_device("cuda")


def test_both_builds_at_once_are_an_error(monkeypatch):
    monkeypatch.setattr(device, "installed_runtimes", lambda: {CPU_RUNTIME, GPU_RUNTIME})
    with pytest.raises(CloneLensError, match="both installed"):
        choose_device("cpu")


def test_a_card_is_used_unless_the_cpu_is_asked_for(gpu_build):
    gpu_build(lambda: SimpleNamespace(get_providers=lambda: [CUDA, CPU]))
    assert [choose_device(wanted) for wanted in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]


def test_a_silent_fall_back_to_the_cpu_is_noticed(gpu_build):
    gpu_build(lambda: SimpleNamespace(get_providers=lambda: [CPU]))
    assert choose_device("auto") == "cpu"
    with pytest.raises(CloneLensError, match="could not load"):
        choose_device("cuda")


def test_the_probe_is_a_model():
    assert onnxruntime.InferenceSession(device._PROBE, providers=[CPU]).run(None, {"x": [2.0]}) == [2]


@pytest.mark.parametrize(("code", "steps"), [(0, ["install", "uninstall", "install"]), (1, ["install"])])
def test_the_old_build_goes_only_once_the_new_one_is_there(monkeypatch, code, steps):
    commands = []
    monkeypatch.setattr(runtime, "find_spec", lambda _: True)
    monkeypatch.setattr(
        subprocess, "run", lambda one, **_: commands.append(one) or SimpleNamespace(returncode=code)
    )
    with pytest.raises(CloneLensError, match="failed") if code else nullcontext():
        runtime.switch_runtime("gpu")
    assert [command[4] for command in commands] == steps
    assert commands[-1][-1].startswith(GPU_RUNTIME)
