"""A frozen backbone in ONNX Runtime, derived from its PyTorch definition."""
