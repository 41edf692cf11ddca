"""A saved network at work: compiled where it has the usual parts, and else in ONNX Runtime."""
