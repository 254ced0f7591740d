"""Writes a table of feature vectors as the built-in encoder's ONNX model."""

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


def write_encoder(table: NDArray[np.float32], path: Path) -> None:
    """Stores each row as int8 with its own scale, which keeps the weight of rare and common features apart."""
    scales = np.maximum(np.abs(table).max(axis=1), 1e-9) / 127
    constants = {
        "table": np.rint(table / scales[:, None]).astype(np.int8),
        "scales": scales.astype(np.float32),
    }
    nodes = [
        helper.make_node("Gather", ["table", "rows"], ["stored"]),
        helper.make_node("Cast", ["stored"], ["features"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["scales", "rows"], ["row_scales"]),
        helper.make_node("Mul", ["weights", "row_scales"], ["factors"]),
        helper.make_node("MatMul", ["factors", "features"], ["total"]),
        helper.make_node("LpNormalization", ["total"], ["vector"], axis=0),
    ]
    graph = helper.make_graph(
        nodes,
        "clonelens",
        [
            helper.make_tensor_value_info("rows", TensorProto.INT32, ["features"]),
            helper.make_tensor_value_info("weights", TensorProto.FLOAT, ["features"]),
        ],
        [helper.make_tensor_value_info("vector", TensorProto.FLOAT, [table.shape[1]])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"table_rows": str(len(table))})
    onnx.checker.check_model(model)
    onnx.save(model, path)
