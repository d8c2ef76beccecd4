"""IDX files, the format of MNIST and its relatives."""

import io
import re
from pathlib import Path

import numpy as np

from complexcell.data.arrays.stored import Header, StoredArray, read_exactly
from complexcell.errors import InputError
from complexcell.files import open_unpacked, unpacked

_NAME = re.compile(r"(?P<set>.*?)(train|t10k|test)-(images|labels)-idx[13]-ubyte")
_UNSIGNED_BYTES = b"\0\0\x08"


def standard_name(path: Path) -> str:
    """The same for a copy that is gzipped, or in the other spelling, or in capitals."""
    return path.name.lower().removesuffix(".gz").replace(".", "-")


def get_set_name(path: Path) -> str | None:
    """What comes before MNIST's name, such as "emnist-digits-". None if it is no IDX file."""
    match = _NAME.fullmatch(standard_name(path))
    return match["set"] if match else None


def stored(path: Path) -> StoredArray:
    return StoredArray(path, str(path), lambda: open_unpacked(path), _read_header)


def read_file(path: Path) -> np.ndarray:
    return stored(path).read()


def read_stream(stream: io.BufferedReader, name: str) -> np.ndarray:
    return StoredArray(Path(name), name, lambda: unpacked(stream, name), _read_header).read()


def _read_header(stream: io.BufferedIOBase, name: str) -> Header:
    magic = read_exactly(stream, 4)
    if not magic.startswith(_UNSIGNED_BYTES) or not 1 <= magic[3] <= 3:
        if (magic + stream.read(256)).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise InputError(f"{name} is an HTML page, not IDX data.")
        raise InputError(f"{name} is not an IDX file of 8-bit images or labels.")
    shape = np.frombuffer(read_exactly(stream, 4 * magic[3]), ">u4").tolist()
    return Header(tuple(shape), False, np.dtype(np.uint8))


def encode(array: np.ndarray) -> bytes:
    """The IDX file of an array of unsigned bytes."""
    shape = np.array(array.shape, ">u4").tobytes()
    return _UNSIGNED_BYTES + bytes([array.ndim]) + shape + array.tobytes()
