"""The Python side of ops: their result types, and NumPy's functions on tensors."""
