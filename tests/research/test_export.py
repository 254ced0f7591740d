"""Each architecture's path, on a tiny random checkpoint that is laid out as the real one is."""

import json
import string
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("optimum")

import onnx
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, pre_tokenizers, trainers

from clonelens.cli.main import main
from clonelens.core.progress import SILENT
from clonelens.core.settings import Settings
from clonelens.encoders import download
from clonelens.encoders.loading import load_encoder
from clonelens.encoders.manifest import find_manifest
from clonelens.research.export import checkpoints, graphs, pipeline, registering
from tests.encoders.tiny_models import SOURCES

PYTHON = ["python"] * len(SOURCES)
SIZES = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 128}
SIZES["initializer_range"] = 0.1  # With less, every text gets nearly the same vector.
BART_SIZES = {"layers": 1, "attention_heads": 2, "ffn_dim": 128}
T5_SIZES = {"vocab_size": 600, "d_model": 64, "d_kv": 32, "d_ff": 128, "num_layers": 1, "num_heads": 2}


@pytest.fixture
def folder(project, monkeypatch):
    monkeypatch.setenv("CLONELENS_MODEL_DIR", str(project / "models"))
    torch.manual_seed(0)
    (project / "weights").mkdir()
    return project / "weights"


def write_bpe(folder, special=("<s>", "<pad>", "</s>", "<unk>", "<mask>", "<encoder-only>"), kind="Roberta"):
    """vocab.json and merges.txt, without a tokenizer.json."""
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(SOURCES, vocab_size=500, special_tokens=list(special), show_progress=False)
    tokenizer.save_model(str(folder))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": f"{kind}Tokenizer"}))
    return transformers.AutoTokenizer.from_pretrained(folder)


def roberta(folder):
    config = transformers.RobertaConfig(vocab_size=600, max_position_embeddings=514, **SIZES)
    (model := transformers.RobertaModel(config).eval()).save_pretrained(folder, safe_serialization=False)
    return model, write_bpe(folder)


def export(*arguments):
    return main(["models", "export", *map(str, arguments)])


def assert_embeds_as(name, reference, rows=None):
    """`reference` is the authors' way from ids to a vector, and `rows` their ids."""
    encoder = load_encoder(name, Settings(device="cpu"))
    found = encoder.read(SOURCES, PYTHON)
    assert rows is None or found == rows
    with torch.inference_mode():
        expected = torch.nn.functional.normalize(
            torch.stack([reference(torch.tensor([row])) for row in found])
        )
    agreement = pipeline.agreement(encoder.embed(SOURCES, PYTHON), expected.numpy())
    assert agreement.is_close, agreement


def ids_of(tokenizer, texts=SOURCES, length=128, **options):
    return tokenizer(texts, truncation=True, max_length=length, **options)["input_ids"]


def test_codet5p_embedding_projects_its_first_token_and_runs_none_of_its_code(folder):
    model = transformers.T5EncoderModel(transformers.T5Config(**T5_SIZES)).eval()
    model.proj = torch.nn.Linear(64, 16)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    custom = {"model_type": "codet5p_embedding", "embed_dim": 16, "auto_map": {"AutoModel": "remote.Model"}}
    (folder / "config.json").write_text(json.dumps(T5_SIZES | custom | {"is_encoder_decoder": True}))
    tokenizer = write_bpe(folder.parent)
    tokenizer.save_pretrained(folder)
    (folder / "remote.py").write_text("raise SystemExit('remote code ran')")
    assert export("codet5p-110m", "--from", folder) == 0
    assert_embeds_as("codet5p-110m", lambda ids: model.proj(model(ids)[0][0, 0]), ids_of(tokenizer))


def test_codet5_keeps_the_encoder_of_a_whole_model(folder):
    (
        model := transformers.T5ForConditionalGeneration(transformers.T5Config(**T5_SIZES)).eval()
    ).save_pretrained(folder)
    tokenizer = write_bpe(folder)
    assert export("codet5", "--from", folder) == 0
    assert_embeds_as("codet5", lambda ids: model.encoder(ids)[0][0].mean(0), ids_of(tokenizer))


def test_unixcoder_opens_with_its_mode(folder):
    model, tokenizer = roberta(folder)
    assert export("unixcoder", "--from", folder) == 0
    rows = [[0, 5, 2, *row, 2] for row in ids_of(tokenizer, length=124, add_special_tokens=False)]
    assert_embeds_as("unixcoder", lambda ids: model(ids)[0][0].mean(0), rows)


def test_c4_needs_only_the_file_that_its_recipe_saves(folder, tmp_path, monkeypatch):
    model, tokenizer = roberta(tmp_path)
    monkeypatch.setattr(registering, "download_checkpoint", lambda *_: tmp_path)
    for parameter in model.parameters():
        parameter.data += torch.randn_like(parameter) / 20
    weights = {f"encoder.{name}": tensor for name, tensor in model.state_dict().items()}
    torch.save(weights | {"lm_head.weight": torch.zeros(2)}, folder / "pytorch_model.bin")
    assert export("c4", "--from", folder) == 0
    rows = ids_of(tokenizer, [" ".join(text.split()) for text in SOURCES])
    assert_embeds_as("c4", lambda ids: model(ids)[0][0, 0], rows)


def test_starencoder_gains_its_special_tokens_and_takes_the_last(folder):
    model = transformers.BertForPreTraining(transformers.BertConfig(vocab_size=600, **SIZES)).eval()
    model.save_pretrained(folder)
    tokenizer = write_bpe(folder, ["<|endoftext|>"], "GPT2")
    assert export("starencoder", "--from", folder) == 0
    rows = [[len(tokenizer) + 2, *row, len(tokenizer) + 1] for row in ids_of(tokenizer, length=126)]
    assert_embeds_as("starencoder", lambda ids: model.bert(ids)[0][0, -1], rows)


def test_spt_code_loads_from_its_authors_download(folder):
    layers = {f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in BART_SIZES.items()}
    config = transformers.BartConfig(vocab_size=900, d_model=64, max_position_embeddings=512, **layers)
    model = transformers.BartForConditionalGeneration(config).eval()
    model.save_pretrained(folder / "models/all", safe_serialization=False)
    for name in ("code", "nl", "ast"):
        tokenizer = Tokenizer(models.BPE(unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        special = ["[PAD]", "[SOS]", "[EOS]", "[UNK]", "[MSK]", "[SEP]"]
        tokenizer.train_from_iterator(SOURCES, trainers.BpeTrainer(vocab_size=300, special_tokens=special))
        (folder / "vocabs" / name).mkdir(parents=True)
        tokenizer.save(str(folder / "vocabs" / name / f"{name}_tokenizer.json"))
    assert export("spt-code", "--from", folder) == 0

    def as_in_training(ids):
        """Each segment is filled up with id 0, under a mask."""
        ids = torch.nn.functional.pad(ids.clamp(min=0), (0, 256 + 32 + 64 - ids.shape[1]))
        return model.model.encoder(ids, attention_mask=ids > 0)[0][ids > 0].mean(0)

    assert_embeds_as("spt-code", as_in_training)


def test_cubert_loads_from_tensorflows_names_without_a_configuration(folder, monkeypatch):
    model = transformers.BertModel(
        transformers.BertConfig(vocab_size=600, hidden_act="gelu_new", **SIZES)
    ).eval()
    variables = {}
    for name, tensor in model.state_dict().items():
        *scope, last = f"bert.{name}".replace("layer.", "layer_").split(".")
        ending = {"weight": ["gamma"], "bias": ["beta"]}[last] if scope[-1] == "LayerNorm" else [last]
        ending = ([] if "embeddings" in scope else ["kernel"]) if ending == ["weight"] else ending
        variables["/".join(scope + ending)] = tensor.numpy().T if ending == ["kernel"] else tensor.numpy()
    try:
        import tensorflow.compat.v1 as tf
    except ImportError:
        (folder / "model.ckpt-9.index").touch()
        monkeypatch.setattr(checkpoints, "_read_tensorflow", lambda _: checkpoints.from_tensorflow(variables))
    else:
        with tf.Graph().as_default(), tf.Session() as session:
            for name, value in (variables | {"bert/pooler/dense/bias/adam_m": np.zeros(1)}).items():
                session.run(tf.Variable(value, name=name).initializer)
            tf.train.Saver().save(session, str(folder / "model.ckpt"), global_step=9)
    words = ["<pad>_", "[CLS]_", "[SEP]_", "\\u\\u\\uNEWLINE\\u\\u\\u_", *string.printable[:95]]
    (folder / "github_java_vocabulary.txt").write_text("".join(f"'{word}'\n" for word in words))
    assert export("cubert", "--from", folder) == 0
    assert_embeds_as("cubert", lambda ids: model(ids)[0][0].mean(0))


def test_any_folder_becomes_an_encoder_in_int8_and_fp16(folder):
    model, tokenizer = roberta(folder)
    assert export(folder, "--name", "mine", "--pooling", "last") == 0
    assert_embeds_as("mine", lambda ids: model(ids)[0][0, -1], ids_of(tokenizer))
    assert (find_manifest("mine").max_length, find_manifest("mine").characteristics.embedding_size) == (
        512,
        64,
    )
    for file, kind in (("model.onnx", onnx.TensorProto.INT8), ("model-cuda.onnx", onnx.TensorProto.FLOAT16)):
        assert kind in {tensor.data_type for tensor in onnx.load(f"models/mine/{file}").graph.initializer}


def test_a_needed_encoder_is_exported_on_the_spot(folder, tmp_path, monkeypatch):
    from clonelens.encoders.loading import obtain

    manifest = find_manifest("codebert")
    snapshot = tmp_path / "hub/models--microsoft--codebert-base/snapshots" / manifest.revision
    model, tokenizer = roberta(snapshot)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setattr(download, "download_checkpoint", lambda *_: snapshot)
    obtain("codebert", manifest, "cpu", None, SILENT)
    assert_embeds_as("codebert", lambda ids: model(ids)[0][0].mean(0), ids_of(tokenizer))


def test_a_graph_that_strays_is_refused_and_the_last_export_stays(folder, monkeypatch, capsys):
    roberta(folder)
    (earlier := Path("models/codebert/model.onnx")).parent.mkdir(parents=True)
    earlier.write_text("earlier")
    trace = graphs.trace
    monkeypatch.setattr(
        graphs, "trace", lambda encoder, path: trace(type(encoder)(encoder.config).eval(), path)
    )
    assert export("codebert", "--from", folder) == 2
    assert "strays from the model" in capsys.readouterr().err
    assert [path for path in Path("models").rglob("*") if path.is_file()] == [earlier]


class Payload:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda weights, _: weights.pop("embeddings.LayerNorm.bias"), "LayerNorm.bias is missing"),
        (lambda weights, _: weights.update(extra=Payload()), "holds more than tensors"),
        (lambda _, config: config.update(auto_map={"AutoModel": "remote.Model"}), "never runs"),
        (lambda _, config: config.update(vocab_size=7), "another shape"),
    ],
)
def test_a_faulty_checkpoint_is_refused(folder, capsys, damage, cause):
    model, _ = roberta(folder)
    weights, config = model.state_dict(), model.config.to_dict()
    damage(weights, config)
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "config.json").write_text(json.dumps(config))
    assert export(folder) == 2
    assert cause in capsys.readouterr().err
    assert not Path("ran").exists()
