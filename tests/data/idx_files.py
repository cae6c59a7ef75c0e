import gzip
import struct

import numpy as np

TYPE_CODES = {
    "uint8": 0x08,
    "int8": 0x09,
    "int16": 0x0B,
    "int32": 0x0C,
    "float32": 0x0D,
    "float64": 0x0E,
}


def idx_bytes(array):
    header = struct.pack(
        f">2xBB{array.ndim}I", TYPE_CODES[array.dtype.name], array.ndim, *array.shape
    )
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def write_set(folder, images, labels, name="{split}-{part}-idx{rank}-ubyte", rename=str):
    """The same images and labels as both splits of a data set."""
    folder.mkdir(parents=True, exist_ok=True)
    for split in "train", "t10k":
        for part, array in ("images", images), ("labels", np.asarray(labels, np.uint8)):
            path = folder / rename(name.format(split=split, part=part, rank=array.ndim))
            pack = gzip.compress if path.suffix.lower() == ".gz" else bytes
            path.write_bytes(pack(idx_bytes(array)))
    return folder
