"""From PyTorch weights to the ONNX files that serve. The only code that imports torch and transformers."""
