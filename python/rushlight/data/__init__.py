"""Reading data sets and pictures, and making batches."""

from rushlight.data.collate import default_collate
from rushlight.data.datasets import Dataset, LabelledImages, Subset, TensorDataset, random_split
from rushlight.data.errors import DataError, UnreadablePictures
from rushlight.data.idx import read_idx, write_idx
from rushlight.data.idx_folder import DIGITS_SAMPLE, read_idx_folder
from rushlight.data.image_files import ImageFiles, ImageFolder
from rushlight.data.images import image_grid, read_image, write_image
from rushlight.data.loader import DataLoader
from rushlight.data.opening import Splits, open_dataset
from rushlight.data.padding import PadCollate

__all__ = [
    "DIGITS_SAMPLE",
    "DataError",
    "DataLoader",
    "Dataset",
    "ImageFiles",
    "ImageFolder",
    "LabelledImages",
    "PadCollate",
    "Splits",
    "Subset",
    "TensorDataset",
    "UnreadablePictures",
    "default_collate",
    "image_grid",
    "open_dataset",
    "random_split",
    "read_idx",
    "read_idx_folder",
    "read_image",
    "write_idx",
    "write_image",
]
