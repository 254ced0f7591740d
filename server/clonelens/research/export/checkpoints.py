"""Builds an encoder from a folder of weights. Only tensors are read: no code that came with them runs."""

import re
import shutil
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from safetensors.torch import load_file
from transformers import CONFIG_MAPPING, AutoModel, AutoTokenizer, BertConfig, PretrainedConfig

from clonelens.core.errors import CloneLensError
from clonelens.core.files import read_text, shown_path
from clonelens.encoders.inputs.cubert import subword_tokenizer
from clonelens.encoders.inputs.spt_code import VOCABULARIES
from clonelens.encoders.manifest import Manifest
from clonelens.encoders.store import TOKENIZER_FILE
from clonelens.encoders.transformer import Projection

Weights = Mapping[str, torch.Tensor]

_CODET5P_EMBEDDING = "codet5p_embedding"
_BERT_HEAD_WIDTH = 64
# TensorFlow's names for BERT's tensors, which older PyTorch files kept in part.
_RENAMINGS = (
    ("/", "."),
    (r"\.layer_(\d+)\.", r".layer.\1."),
    (r"\.(?:gamma|kernel)$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"_embeddings$", "_embeddings.weight"),
)


class Checkpoint(msgspec.Struct, frozen=True):
    """`encoder` maps ids and a mask to token states. `projection` follows the pooling."""

    encoder: Any
    projection: Projection | None


def load_checkpoint(folder: Path, base: Path | None = None, attention: str | None = "eager") -> Checkpoint:
    """`base` supplies the configuration if the folder has none. Only eager attention traces to ONNX well."""
    folder = _holder(folder)
    weights = _read_weights(folder)
    described = next((one for one in (folder, base) if one and (one / "config.json").is_file()), None)
    values = _read_configuration(described / "config.json") if described else None
    model = AutoModel.from_config(
        _configuration(values) if values else _bert_configuration(weights, folder),
        attn_implementation=attention,
        dtype=torch.float32,
    )
    encoder = model.get_encoder() if hasattr(model, "decoder") else model
    _fill(model, encoder, weights)
    projection = None
    if values and values["model_type"] == _CODET5P_EMBEDDING:
        projection = (_tensor(weights, "proj.weight"), _tensor(weights, "proj.bias"))
    return Checkpoint(encoder.eval().requires_grad_(False), projection)


def write_tokenizers(
    manifest: Manifest, folder: Path, base: Path | None, config: object, target: Path
) -> None:
    if manifest.input == "cubert":
        lines = read_text(_only(folder, "*vocab*.txt")).removesuffix("\n").split("\n")
        subword_tokenizer(lines).save(str(target / TOKENIZER_FILE))
    elif manifest.input == "spt-code":
        for name, file in VOCABULARIES.items():
            shutil.copyfile(_only(folder, f"{name}*_tokenizer.json"), target / file)
    else:
        holder = _holder(folder)
        has_own = any(holder.glob("tokenizer.json")) or any(holder.glob("vocab.*"))
        source = holder if has_own or base is None else base
        try:
            tokenizer = AutoTokenizer.from_pretrained(source, config=config, trust_remote_code=False)
            backend = tokenizer.backend_tokenizer
        except Exception as error:  # Each tokenizer class fails in its own way.
            raise CloneLensError(
                f"{shown_path(source)} has no usable tokenizer; add its tokenizer.json"
            ) from error
        backend.add_special_tokens(list(manifest.added_tokens))
        backend.save(str(target / TOKENIZER_FILE))


def from_tensorflow(variables: Mapping[str, Any]) -> Weights:
    """TensorFlow keeps a dense layer's matrix the other way round."""
    return {
        _renamed(name): torch.from_numpy(np.array(value.T if name.endswith("/kernel") else value))
        for name, value in variables.items()
    }


def _holder(folder: Path) -> Path:
    """The folder of the weights. SPT-Code's download keeps those of its full pre-training in models/all."""
    nested = folder / "models" / "all"
    return nested if nested.is_dir() else folder


def _read_weights(folder: Path) -> Weights:
    if indexes := sorted(folder.glob("*ckpt*.index")):
        return _read_tensorflow(indexes[-1].with_suffix(""))
    patterns = ("*.safetensors", "pytorch_model*.bin", "model.bin")
    files = next(filter(None, (sorted(folder.glob(pattern)) for pattern in patterns)), None)
    if not files:
        raise CloneLensError(f"no weights in {shown_path(folder)}: expected {', '.join(patterns)} or *.ckpt")
    weights: dict[str, torch.Tensor] = {}
    for file in files:
        try:
            is_pickle = file.suffix == ".bin"
            tensors = torch.load(file, "cpu", weights_only=True) if is_pickle else load_file(file)
            weights |= {_renamed(name): tensor for name, tensor in tensors.items()}
        except Exception as error:  # Each format fails in several ways.
            raise CloneLensError(f"{shown_path(file)} is damaged, or holds more than tensors") from error
    return weights


def _read_tensorflow(prefix: Path) -> Weights:
    try:
        import tensorflow
    except ImportError as error:
        raise CloneLensError(
            "a TensorFlow checkpoint needs its reader: run `pip install tensorflow`"
        ) from error
    reader = tensorflow.train.load_checkpoint(str(prefix))
    names = [name for name in reader.get_variable_to_shape_map() if re.match(r"bert/(?!.*adam)", name)]
    return from_tensorflow({name: reader.get_tensor(name) for name in names})


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMINGS:
        name = re.sub(pattern, replacement, name)
    return name


def _read_configuration(path: Path) -> dict[str, Any]:
    try:
        values = msgspec.json.decode(read_text(path), type=dict[str, Any])
    except msgspec.DecodeError as error:
        raise CloneLensError(f"{shown_path(path)}: {error}") from error
    return {"model_type": "bert"} | values


def _configuration(values: Mapping[str, Any]) -> PretrainedConfig:
    """CodeT5+'s embedding model is a T5 encoder and one linear layer, so it needs none of its own code."""
    kind = values["model_type"]
    if kind == _CODET5P_EMBEDDING:
        kind = "t5"
    elif kind not in CONFIG_MAPPING or "AutoModel" in values.get("auto_map", ()):
        raise CloneLensError(f"this {kind} model needs code from its repository, which clonelens never runs")
    kept = {name: value for name, value in values.items() if name not in ("model_type", "auto_map")}
    return CONFIG_MAPPING[kind].from_dict(kept)


def _bert_configuration(weights: Weights, folder: Path) -> PretrainedConfig:
    """CuBERT comes without a configuration, and the shapes of its tensors say it all."""
    if "bert.embeddings.word_embeddings.weight" not in weights:
        raise CloneLensError(f"{shown_path(folder)} has no config.json")
    vocabulary, width = weights["bert.embeddings.word_embeddings.weight"].shape
    layers = [tensor for name, tensor in weights.items() if name.endswith("intermediate.dense.bias")]
    return BertConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        num_hidden_layers=len(layers),
        num_attention_heads=max(width // _BERT_HEAD_WIDTH, 1),
        intermediate_size=len(layers[0]),
        max_position_embeddings=len(weights["bert.embeddings.position_embeddings.weight"]),
        hidden_act="gelu_new",  # The approximation that TensorFlow's BERT calls gelu.
    )


def _fill(model: torch.nn.Module, encoder: torch.nn.Module, weights: Weights) -> None:
    """Every tensor of the encoder must be there, under whatever prefix a task's head gave it."""
    names = defaultdict(list)
    for name, parameter in model.named_parameters(remove_duplicate=False):
        names[parameter].append(name)
    needed = [parameter for parameter in encoder.parameters() if "pooler." not in names[parameter][0]]
    anchor = names[needed[-1]][0]
    prefix = min(
        (name.removesuffix(anchor) for name in weights if name.endswith(anchor)), key=len, default=""
    )
    for parameter in needed:
        found = [weights[prefix + name] for name in names[parameter] if prefix + name in weights]
        if not found or found[0].shape != parameter.shape:
            fault = "has another shape than config.json gives" if found else "is missing from the weights"
            raise CloneLensError(f"{names[parameter][0]} {fault}")
        parameter.data = found[0].float()


def _tensor(weights: Weights, name: str) -> Any:  # noqa: ANN401
    if name not in weights:
        raise CloneLensError(f"{name} is missing from the weights")
    return weights[name].float().numpy()


def _only(folder: Path, pattern: str) -> Path:
    found = sorted(folder.rglob(pattern))
    if len(found) != 1:
        raise CloneLensError(f"expected one {pattern} under {shown_path(folder)}, and found {len(found)}")
    return found[0]
