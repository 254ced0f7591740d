"""Import usearch from here only. On Linux, importing ONNX Runtime after it crashes the process."""

import onnxruntime  # noqa: F401
from usearch.index import Index

__all__ = ["Index"]
