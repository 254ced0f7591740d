"""Finds functions that are copies of one another."""

import os

__version__ = "0.1.0"

# ONNX Runtime reads this when it is first imported, and reports usage otherwise.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
