"""The Python side of frozen models: sizes that carry formulas, evaluation mode, and ONNX."""
