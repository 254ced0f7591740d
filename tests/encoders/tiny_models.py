"""An encoder small enough to build in a test: a random vector for each word."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from tests.support import PARSE_HEADERS, SETTLE, SETTLE_EDITED, SETTLE_RENAMED, SHORTEST_PATH

SOURCES = [SETTLE, SETTLE_RENAMED, SETTLE_EDITED, SHORTEST_PATH, PARSE_HEADERS]
SPECIAL_TOKENS = ["[UNK]", "[CLS]", "[SEP]", "[MODE]"]


def install_encoder(model_dir, name, seed=0, manifest=""):
    """Writes a manifest and its files, and returns the table of vectors."""
    model_dir.mkdir(exist_ok=True)
    (model_dir / f"{name}.toml").write_text(manifest)
    return write_model(model_dir / name, "model.onnx", seed)


def write_model(folder, graph, seed=0):
    (folder / graph).parent.mkdir(parents=True, exist_ok=True)
    splitter = pre_tokenizers.Whitespace()
    words = SPECIAL_TOKENS + sorted({word for text in SOURCES for word, _ in splitter.pre_tokenize_str(text)})
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = splitter
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.enable_padding(length=200)
    tokenizer.save(str(folder / "tokenizer.json"))
    table = np.random.default_rng(seed).normal(size=(len(words), 32)).astype(np.float32)
    lookup = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"])],
        "words",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["batch", "length"])],
        [helper.make_tensor_value_info("states", onnx.TensorProto.FLOAT, ["batch", "length", 32])],
        [numpy_helper.from_array(table, "table")],
    )
    onnx.save(
        helper.make_model(lookup, opset_imports=[helper.make_opsetid("", 18)], ir_version=8), folder / graph
    )
    return table
