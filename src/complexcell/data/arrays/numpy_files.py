"""NumPy's files: an array in `.npy`, and several in `.npz`."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from complexcell.data.arrays.stored import Header, StoredArray
from complexcell.files import open_unpacked, reading_numpy


def open_array(path: Path) -> StoredArray:
    return StoredArray(path, str(path), partial(_open, path), _read_header)


def open_archive(path: Path) -> dict[str, StoredArray]:
    with _open(path) as stream, zipfile.ZipFile(stream) as archive:
        members = {name.removesuffix(".npy"): name for name in archive.namelist()}
    return {
        name: StoredArray(
            path, f"{path} ({name})", partial(_open_member, path, member), _read_header
        )
        for name, member in members.items()
    }


@contextmanager
def _open(path: Path) -> Iterator[io.BufferedIOBase]:
    with reading_numpy(path), open_unpacked(path) as stream:
        yield stream


@contextmanager
def _open_member(path: Path, member: str) -> Iterator[io.BufferedIOBase]:
    with _open(path) as stream, zipfile.ZipFile(stream) as archive, archive.open(member) as file:
        yield file  # type: ignore[misc]


def _read_header(stream: io.BufferedIOBase, name: str) -> Header:
    formats = np.lib.format
    is_first = formats.read_magic(stream) == (1, 0)
    read = formats.read_array_header_1_0 if is_first else formats.read_array_header_2_0
    return Header(*read(stream))
