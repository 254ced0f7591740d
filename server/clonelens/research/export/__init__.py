"""From PyTorch weights to the ONNX files that serve. The only code that imports torch and transformers."""

import os

# Otherwise transformers imports any TensorFlow that it finds, and fails on Keras 3.
os.environ["USE_TORCH"] = "1"
