"""The encoder that ships in the wheel: a weighted sum of learned vectors, one per hashed feature."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from clonelens.core.files import models_folder
from clonelens.core.fragments import Fragment
from clonelens.encoders import features

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

NAME = "builtin"
WEIGHTS_FILE = "builtin.onnx"


class BuiltinEncoder:
    """One call per body, so that a vector never depends on its batch."""

    name = NAME

    def __init__(self) -> None:
        self._weights = models_folder() / WEIGHTS_FILE

    @cached_property
    def version(self) -> str:
        """Features never change without new weights, so the weights stand for both."""
        return xxh3_64_hexdigest(self._weights.read_bytes())

    def embed(self, bodies: Sequence[Fragment]) -> NDArray[np.float32]:
        """Unit vectors. An empty body gives zeros."""
        found, offsets = features.features_of(bodies)
        run = self._session.run
        return np.stack(
            [run(None, {"features": found[start:end]})[0] for start, end in pairwise(offsets.tolist())]
        )

    @cached_property
    def _session(self) -> "InferenceSession":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False
        # The graph has nothing to gain, and looking takes time.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        return onnxruntime.InferenceSession(str(self._weights), options, providers=["CPUExecutionProvider"])
