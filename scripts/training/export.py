"""Writes the trained tables as the built-in encoder's ONNX model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Tables:
    """A feature adds `weights[feature] * vectors[rows[feature]]` to a body's vector."""

    rows: NDArray[np.int64]
    weights: NDArray[np.float32]
    vectors: NDArray[np.float32]


def write_encoder(tables: Tables, path: Path) -> None:
    """Vectors become int8, and the scale of each goes into the weights of the features that use it."""
    scales = np.abs(tables.vectors).max(axis=1) / 127
    weights = tables.weights * scales[tables.rows]
    constants = {
        "rows": tables.rows.astype(np.uint16),
        "weights": (weights / weights.mean()).astype(np.float16),
        "vectors": np.rint(tables.vectors / scales[:, None]).astype(np.int8),
    }
    nodes = [
        helper.make_node("Gather", ["rows", "features"], ["stored_rows"]),
        helper.make_node("Cast", ["stored_rows"], ["row"], to=TensorProto.INT32),
        helper.make_node("Gather", ["vectors", "row"], ["stored_vectors"]),
        helper.make_node("Cast", ["stored_vectors"], ["terms"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["weights", "features"], ["stored_weights"]),
        helper.make_node("Cast", ["stored_weights"], ["factors"], to=TensorProto.FLOAT),
        helper.make_node("MatMul", ["factors", "terms"], ["total"]),
        helper.make_node("LpNormalization", ["total"], ["vector"], axis=0),
    ]
    graph = helper.make_graph(
        nodes,
        "clonelens",
        [helper.make_tensor_value_info("features", TensorProto.INT32, ["count"])],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [tables.vectors.shape[1]])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(model)
    onnx.save(model, path)
