"""Traces an encoder to ONNX, and derives the graphs for the CPU and for CUDA."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.onnx_model import OnnxModel
from onnxruntime.transformers.optimizer import optimize_model
from optimum.exporters.onnx import TextEncoderOnnxConfig, export
from optimum.utils import NormalizedTextConfig

from clonelens.encoders.transformer import padded

# For each dense layer's input and output, by name: the largest magnitude seen in each channel.
Peaks = Mapping[str, NDArray[np.float32]]

_OPSET = 18
_DENSE = ["MatMul", "Attention"]
_SAFE_IN_FP16 = float(np.finfo(np.float16).max) / 8


class _StatesOnly(TextEncoderOnnxConfig):  # type: ignore[misc]
    """The same interface for every architecture, so that serving knows none of them."""

    NORMALIZED_CONFIG_CLASS = NormalizedTextConfig

    @property
    def inputs(self) -> dict[str, dict[int, str]]:
        return {name: {0: "batch_size", 1: "sequence_length"} for name in ("input_ids", "attention_mask")}


def trace(encoder: Any, target: Path) -> None:  # noqa: ANN401
    """Writes the float32 graph, with attention, normalisation and activations fused."""
    traced = target.with_name("traced.onnx")
    interface = _StatesOnly(encoder.config, task="feature-extraction")
    export(encoder, interface, traced, opset=_OPSET, disable_dynamic_axes_fix=True)
    # BERT's patterns for all: those for T5 give operators that only CUDA has.
    optimize_model(str(traced), "bert", opt_level=1).save_model_to_file(str(target))
    traced.unlink()


def activation_peaks(graph: Path, rows: Sequence[Sequence[int]]) -> Peaks:
    model = onnx.load(graph)
    names = list({name: None for node, _ in _dense_layers(model) for name in (node.input[0], node.output[0])})
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    peaks: dict[str, NDArray[np.float32]] = {}
    for row in rows:
        ids, mask = padded([row])
        found = session.run(names, {"input_ids": ids, "attention_mask": mask})
        for name, values in zip(names, found, strict=True):
            peak = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0)
            peaks[name] = np.maximum(peak, peaks.get(name, peak))
    return peaks


def quantise(graph: Path, peaks: Peaks, target: Path) -> None:
    """Dynamic int8. It has one scale for a whole input, so outliers are evened out first."""
    model = onnx.load(graph)
    for node, weight in _dense_layers(model):
        _even_out_channels(model.graph, node, weight, peaks[node.input[0]])
        if weight.dims[0] > weight.dims[1]:
            _even_out_tokens(model.graph, node)
    for node in [node for node in model.graph.node if node.op_type == "SkipLayerNormalization"]:
        _split_normalisation(model.graph, node)
    OnnxModel(model).topological_sort(is_deterministic=True)
    quantize_dynamic(
        model,
        target,
        op_types_to_quantize=_DENSE,
        per_channel=True,
        reduce_range=True,  # Without it, sums saturate on x86 processors that lack VNNI.
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def halve(graph: Path, peaks: Peaks, target: Path) -> None:
    """Runs the dense layers in fp16, but for those that come near its limit, as some of T5's do."""
    model = onnx.load(graph)
    safe = {
        node.name
        for node, _ in _dense_layers(model)
        if max(peaks[node.input[0]].max(), peaks[node.output[0]].max()) < _SAFE_IN_FP16
    }
    others = [node.name for node in model.graph.node if node.name not in safe]
    halved = OnnxModel(model)
    halved.convert_float_to_float16(use_symbolic_shape_infer=True, keep_io_types=True, node_block_list=others)
    halved.save_model_to_file(str(target))


def unchanged(graph: Path, _: Peaks, target: Path) -> None:
    shutil.copyfile(graph, target)


def _even_out_channels(
    graph: onnx.GraphProto, node: onnx.NodeProto, weight: onnx.TensorProto, peak: NDArray[np.float32]
) -> None:
    """Moves half of each input channel's size into the weights (SmoothQuant). RoBERTa has a few huge ones."""
    matrix = numpy_helper.to_array(weight)
    # A channel that the samples left quiet may be loud for other code.
    peak = np.maximum(peak, np.median(peak)).clip(min=1e-3)
    scales = np.sqrt(peak / np.abs(matrix).max(axis=1).clip(min=1e-3))
    weight.CopyFrom(numpy_helper.from_array(matrix * scales[:, None], weight.name))
    node.input[0] = _append(graph, "Mul", node.input[0], _constant(graph, 1 / scales))


def _even_out_tokens(graph: onnx.GraphProto, node: onnx.NodeProto) -> None:
    """Divides each token by its peak, and multiplies after. Special tokens dwarf the rest in wide layers."""
    peaks = _append(graph, "ReduceMax", node.input[0], _constant(graph, np.array([-1], np.int64)))
    peaks = _append(graph, "Max", peaks, _constant(graph, np.array(1e-2, np.float32)))
    node.input[0] = _append(graph, "Div", node.input[0], peaks)
    output, node.output[0] = node.output[0], f"{node.output[0]}/unscaled"
    graph.node.append(helper.make_node("Mul", [node.output[0], peaks], [output], f"{output}/scaled"))


def _split_normalisation(graph: onnx.GraphProto, node: onnx.NodeProto) -> None:
    """On the CPU the fused operator takes a quarter of a small model's time, and its parts far less."""
    if any(node.output[1:]):
        return
    states, skipped, *affine = node.input
    for term in (*affine[2:], skipped):
        states = _append(graph, "Add", states, term)
    attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
    inputs, outputs = [states, *affine[:2]], node.output[:1]
    node.CopyFrom(helper.make_node("LayerNormalization", inputs, outputs, node.name, **attributes))


def _append(graph: onnx.GraphProto, operator: str, *inputs: str) -> str:
    name = f"added/{len(graph.node)}"
    graph.node.append(helper.make_node(operator, inputs, [name], name))
    return name


def _constant(graph: onnx.GraphProto, values: NDArray[Any]) -> str:
    name = f"constant/{len(graph.initializer)}"
    graph.initializer.append(numpy_helper.from_array(values, name))
    return name


def _dense_layers(model: onnx.ModelProto) -> list[tuple[onnx.NodeProto, onnx.TensorProto]]:
    """Those with a matrix of their own: layers that share one, as ALBERT's do, are left as they are."""
    weights = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 2}
    layers = [node for node in model.graph.node if node.op_type in _DENSE and node.input[1] in weights]
    used = [node.input[1] for node in layers]
    return [(node, weights[node.input[1]]) for node in layers if used.count(node.input[1]) == 1]
