"""Tagging with a saved model, on ONNX Runtime and without PyTorch."""
