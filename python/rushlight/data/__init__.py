"""Reading data sets."""

from rushlight.data.idx import DataError, read_idx
from rushlight.data.idx_folder import DIGITS_SAMPLE, LabelledImages, read_idx_folder

__all__ = ["DIGITS_SAMPLE", "DataError", "LabelledImages", "read_idx", "read_idx_folder"]
