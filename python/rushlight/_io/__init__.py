"""The Python side of saving: what a file holds of Python's objects, and pickling."""
