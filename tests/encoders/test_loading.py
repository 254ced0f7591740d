import json
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clonelens.cli.main import main
from clonelens.core.errors import CloneLensError, ModelUnavailableError
from clonelens.core.settings import Settings
from clonelens.encoders.inputs import GAP
from clonelens.encoders.loading import load_encoder
from clonelens.encoders.manifest import encoder_names, find_manifest, manifest_text, read_manifest
from clonelens.encoders.transformer import length_sorted_batches, padded, pool
from tests.encoders.tiny_models import SOURCES, install_encoder, write_model

PYTHON = ["python"] * len(SOURCES)


def load(folder, name="tiny", **settings):
    return load_encoder(name, Settings(model_dir=str(folder), **settings))


@pytest.mark.parametrize(
    ("pooling", "expected"), [("mean", np.mean), ("first", lambda x, _: x[0]), ("last", lambda x, _: x[-1])]
)
def test_a_manifest_alone_sets_input_and_pooling(tmp_path, pooling, expected):
    table = install_encoder(
        tmp_path, "tiny", manifest=f'opening = ["[MODE]", "[CLS]"]\npooling = "{pooling}"'
    )
    encoder = load(tmp_path, code_length=6)
    [ids] = encoder.read(SOURCES[:1], ["python"])
    assert (ids[:2], len(ids), ids[-1]) == ([3, 1], 6, 2)
    vector = expected(table[ids], 0)
    assert encoder.embed(SOURCES[:1], ["python"])[0] == pytest.approx(
        vector / np.linalg.norm(vector), abs=1e-6
    )


def test_gaps_keep_their_positions_and_are_masked_and_not_pooled():
    ids, mask = padded([[3, GAP, GAP, 6], [9]])
    assert (ids.tolist(), mask.tolist()) == ([[3, 0, 0, 6], [9, 0, 0, 0]], [[1, 0, 0, 1], [1, 0, 0, 0]])
    pooled = {how: pool(ids[..., None], mask, how).ravel().tolist() for how in ("mean", "last")}
    assert pooled == {"mean": [4.5, 9], "last": [6, 9]}


def test_padded_batches_give_each_text_its_own_vector(tmp_path):
    install_encoder(tmp_path, "tiny")
    encoder, texts = load(tmp_path), ["ledger", *SOURCES[1:]]
    assert encoder.embed(texts, PYTHON, in_batches=True) == pytest.approx(
        encoder.embed(texts, PYTHON), abs=1e-6
    )
    assert length_sorted_batches([[0] * size for size in (2, 9, 1, 5, 4)], 10) == [[1], [3, 4], [0, 2]]


def test_the_version_follows_all_that_changes_a_vector(tmp_path):
    install_encoder(tmp_path, "tiny")
    found = [load(tmp_path, **one).version for one in ({}, {"pooling": "last"}, {"code_length": 9})]
    (tmp_path / "tiny.toml").write_text('prefix = "code: "')
    found.append(load(tmp_path).version)
    os.utime(tmp_path / "tiny" / "model.onnx", (1, 1))
    assert len({*found, load(tmp_path).version}) == 5


def test_a_cached_model_loads_without_heavy_imports(tmp_path):
    manifest = find_manifest("minilm")
    write_model(
        tmp_path / "models--Xenova--all-MiniLM-L6-v2" / "snapshots" / manifest.revision, manifest.onnx.cpu
    )
    script = """import sys; from clonelens.encoders.loading import load_encoder, Settings
load_encoder("minilm", Settings(device="cpu")); print(*sys.modules)"""
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    first, later = (
        set(subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).split())
        for _ in range(2)
    )
    assert not {"onnxruntime", "tokenizers", "torch"} & (first | later)
    assert not {"huggingface_hub.file_download", "ssl"} & later


def test_the_environment_can_name_a_copy_of_the_repository(tmp_path, monkeypatch):
    write_model(tmp_path / "jina-embeddings-v2-base-code", "onnx/model.onnx")
    monkeypatch.setenv("CLONELENS_MODEL_DIR", str(tmp_path))
    assert load_encoder("jina-v2-code", Settings()).embed(SOURCES, PYTHON).shape == (5, 32)


@pytest.mark.parametrize(
    ("name", "settings", "remedy"),
    [
        ("minilm", {}, "clonelens models download minilm --model-dir"),
        ("cubert", {}, "clonelens models export cubert --from FOLDER"),
        ("minilm", {"code_length": 513}, "at most 512"),
        ("../minilm", {}, "unknown encoder"),
    ],
)
def test_an_encoder_that_cannot_load_names_the_remedy(tmp_path, name, settings, remedy):
    with pytest.raises(CloneLensError, match=remedy):
        load(tmp_path, name, **settings)


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_damaged_file_is_named(tmp_path, file):
    install_encoder(tmp_path, "tiny")
    (tmp_path / "tiny" / file).write_text("damaged")
    with pytest.raises(ModelUnavailableError, match=file):
        load(tmp_path).embed(SOURCES, PYTHON)


def test_every_shipped_manifest_can_be_written_and_read_back(tmp_path):
    for name in encoder_names(str(tmp_path)):
        (copy := tmp_path / "copy").write_text(manifest_text(find_manifest(name)), encoding="utf-16")
        assert read_manifest(copy) == find_manifest(name)


@pytest.mark.parametrize(("text", "cause"), [("version = 2\nnew = 1", "newer"), ("poolling = 1", "poolling")])
def test_a_faulty_manifest_is_refused(tmp_path, text, cause):
    (tmp_path / "tiny.toml").write_text(text)
    with pytest.raises(CloneLensError, match=cause):
        load(tmp_path)


@given(
    st.sampled_from(["", "version = ", "onnx = ", "pooling = ", "thresholds.mean = "]),
    st.text('{}[]"1a=,.\n'),
)
def test_any_manifest_is_read_or_refused(tmp_path_factory, start, text):
    (path := tmp_path_factory.getbasetemp() / "any.toml").write_text(start + text)
    with suppress(CloneLensError):
        assert read_manifest(path).max_length > 0


def test_the_list_tells_what_is_here_and_what_was_really_run(tmp_path, capsys):
    install_encoder(tmp_path, "tiny")
    assert main(["models", "list", "--format", "json", "--model-dir", str(tmp_path)]) == 0
    listed = {
        one["name"]: (one["ready"], one["verified"]) for one in json.loads(capsys.readouterr().out)["models"]
    }
    assert (listed["tiny"], listed["builtin"]) == ((True, None), (True, "real weights"))
    assert listed["codet5p-110m"] == (False, "stand-in")
