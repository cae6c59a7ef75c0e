"""The IDX format of MNIST: two zero bytes, a type, a rank, the sizes, the data; all big-endian."""

import gzip
import io
import math
import os
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Tensor, _write_file
from rushlight.data.errors import DataError

_ELEMENT_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_GZIP_MAGIC = b"\x1f\x8b"
_MOST_GZIP_EXPANSION = 1032
_MOST_DIMENSIONS = 32
_CHUNK_BYTES = 1 << 20


def read_idx(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Read an IDX file of any element type, gzipped or not, into an array in native byte order."""
    path = Path(path)
    with path.open("rb") as file:
        file_bytes = os.fstat(file.fileno()).st_size
        # By content: browsers unpack a download and keep its ".gz".
        if not file.peek(2).startswith(_GZIP_MAGIC):
            return _read(file, path, most_bytes=file_bytes)
        try:
            with gzip.open(file) as unpacked:
                return _read(unpacked, path, most_bytes=file_bytes * _MOST_GZIP_EXPANSION)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise DataError(f"{path}: the gzip data is damaged or cut short ({error})") from error


def write_idx(path: str | os.PathLike[str], array: Tensor | ArrayLike) -> None:
    """Write an IDX file atomically, gzipped if the name ends in ".gz".

    A dtype that the format lacks becomes one that holds every value: int64 becomes int32.
    """
    values = np.asarray(array)
    code = _code_for(values)
    if code is None:
        raise ValueError(f"{path}: IDX has no type that holds these values of {values.dtype}")
    if values.ndim > _MOST_DIMENSIONS or max(values.shape, default=0) >= 1 << 32:
        raise ValueError(f"{path}: IDX cannot hold shape {list(values.shape)}")
    header = struct.pack(f">2xBB{values.ndim}I", code, values.ndim, *values.shape)
    contents = header + values.astype(_ELEMENT_TYPES[code], copy=False).tobytes()
    is_packed = Path(path).suffix.lower() == ".gz"
    _write_file(path, gzip.compress(contents, 6, mtime=0) if is_packed else contents)


def _code_for(values: NDArray[Any]) -> int | None:
    for code, name in _ELEMENT_TYPES.items():
        if np.can_cast(values.dtype, name) and (values.dtype.kind == "f") == (name[1] == "f"):
            return code
    return 0x0C if values.dtype.kind in "iu" and (values == values.astype(np.int32)).all() else None


def _read(stream: io.BufferedIOBase, path: Path, most_bytes: int) -> NDArray[Any]:
    dtype, shape = _read_header(stream, path)
    expected = math.prod(shape) * dtype.itemsize
    # A header that claims more than the file can hold gets no memory.
    data = np.empty(expected if expected <= most_bytes else 0, np.uint8)
    found = 0
    while chunk := stream.read(_CHUNK_BYTES):
        if found + len(chunk) <= len(data):
            data[found : found + len(chunk)] = np.frombuffer(chunk, np.uint8)
        found += len(chunk)
    if found != expected:
        raise DataError(
            f"{path}: the header promises {expected} bytes of data (shape {list(shape)}), "
            f"but the file has {found}"
        )
    return data.view(dtype).reshape(shape).astype(dtype.newbyteorder("="), copy=False)


def _read_header(stream: io.BufferedIOBase, path: Path) -> tuple[np.dtype[Any], tuple[int, ...]]:
    magic = stream.read(4)
    if len(magic) < 4 or any(magic[:2]) or magic[2] not in _ELEMENT_TYPES:
        raise DataError(f"{path}: not an IDX file: it starts with {magic!r}")
    rank = magic[3]
    if rank > _MOST_DIMENSIONS:
        raise DataError(f"{path}: has {rank} dimensions, but the limit is {_MOST_DIMENSIONS}")
    sizes = stream.read(4 * rank)
    if len(sizes) < 4 * rank:
        raise DataError(
            f"{path}: the header needs {4 + 4 * rank} bytes, but the file has {4 + len(sizes)}"
        )
    return np.dtype(_ELEMENT_TYPES[magic[2]]), struct.unpack(f">{rank}I", sizes)
