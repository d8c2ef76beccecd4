"""Writing files whole or not at all, and reading them within limits."""

import gzip
import hashlib
import io
import os
import re
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
lazy from pandas import DataFrame

from complexcell.errors import InputError

StrPath = str | os.PathLike[str]
MAX_BYTES = 2**32  # of the data in one file
MAX_DEFLATE_RATIO = 1032
# What a spreadsheet would take for a formula, also behind quotes so that they can be told apart.
_RISKY = r"(?![+-][\d.,]*(?:(?<=\d)[eE][+-]?\d+)?\Z)'*[=+\-@\t\r]"
_FORMULA, _ESCAPED = re.compile(f"^(?={_RISKY})"), re.compile(f"^'(?={_RISKY})")


@contextmanager
def write_atomically(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only if the block ends without an error.

    A symbolic link is followed, and the permissions are kept. A pipe or a device is written to.
    """
    try:
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _replace_on_success(Path(path).resolve()) as file:
                yield file
    except OSError as error:
        if error.filename and not str(error.filename).endswith(".partial"):
            raise  # such as of a file that the block reads
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def _replace_on_success(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial_path.open("wb") as file:
            if path.exists():  # before any data is written, since the old file may be private
                shutil.copymode(path, partial_path)
                with suppress(PermissionError):
                    os.chown(partial_path, -1, path.stat().st_gid)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)


def digest_files(paths: Iterable[Path], *facts: object) -> str:
    """Of the files' contents and of any other `facts`. Where the files lie does not count."""
    contents = sorted(hashlib.sha256(path.read_bytes()).digest() for path in paths)
    return hashlib.sha256(b"".join(contents) + repr(facts).encode()).hexdigest()[:16]


def save_text(path: StrPath, text: str) -> None:
    with write_atomically(path) as file:
        file.write(f"{text}\n".encode())


@contextmanager
def unpacked(file: io.BufferedReader, name: object) -> Iterator[io.BufferedIOBase]:
    """The content of a file, gzipped or not. `name` goes into error messages."""
    try:
        # By content, not by name: browsers unpack a download and may keep its .gz.
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except EOFError:
        raise InputError(f"{name} is truncated: it ends before its data does.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from None


@contextmanager
def open_unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    with path.open("rb") as file, unpacked(file, path) as stream:
        yield stream


def check_size(n_bytes: int, name: object) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(
            f"{name} unpacks to {n_bytes:,} bytes or more. The limit is {MAX_BYTES:,}."
        )


def check_unpacked_size(path: Path) -> None:
    """Decompressing alone is far faster than parsing, and takes no memory."""
    check_size(file_size := path.stat().st_size, path)
    with open_unpacked(path) as stream:
        if isinstance(stream, gzip.GzipFile) and file_size * MAX_DEFLATE_RATIO > MAX_BYTES:
            while stream.read(2**20):
                check_size(stream.tell(), path)


@contextmanager
def reading_numpy(path: StrPath) -> Iterator[None]:
    """Turn the many ways in which NumPy fails on a bad file into one."""
    try:
        yield
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ValueError,
        MemoryError,
        RuntimeError,
    ) as error:
        if "allow_pickle" in str(error):
            raise InputError(f"{path} holds pickled objects. Save plain arrays instead.") from None
        kind = "NPY" if ".npy" in Path(path).name.lower() else "NPZ"
        raise InputError(f"{path} is damaged, or is not an {kind} file: {error}.") from None


def load_arrays(path: StrPath) -> dict[str, np.ndarray]:
    """Every array of an NPZ file. Nothing is ever unpickled."""
    with reading_numpy(path), Path(path).open("rb") as file, zipfile.ZipFile(file) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), path)
        return dict(np.lib.npyio.NpzFile(file))


def save_array(path: StrPath, array: np.ndarray) -> None:
    with write_atomically(path) as file:
        np.save(file, array, allow_pickle=False)


def save_arrays(path: StrPath, **arrays: Any) -> None:
    """Write an NPZ file. NumPy's own level of compression is ten times slower on bits."""
    with (
        write_atomically(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asanyarray(array), allow_pickle=False)


def escape_formula(text: str) -> str:
    """Put a quote before text that a spreadsheet would evaluate as a formula."""
    return _FORMULA.sub("'", text)


def unescape_formula(text: str) -> str:
    return _ESCAPED.sub("", text) if text.startswith("'") else text


def save_table(path: StrPath, table: DataFrame) -> None:
    """Write a CSV file, with six significant digits."""
    with write_atomically(path) as file:
        write_csv(file, table, float_format="%.6g")


def write_csv(
    file: BinaryIO,
    table: DataFrame,
    delimiter: str = ",",
    has_header: bool = True,
    float_format: str | None = None,
) -> None:
    """Text stays text in a spreadsheet. Without a `float_format`, numbers are exact."""
    table = table.set_axis([escape_formula(str(name)) for name in table.columns], axis=1)
    text_indices = np.flatnonzero([dtype.kind in "OU" for dtype in table.dtypes])
    texts = table.iloc[:, text_indices].to_numpy(object)
    if formulas := [v for v in set(texts.flat) if isinstance(v, str) and _FORMULA.match(v)]:
        escaped = dict(zip(formulas, map(escape_formula, formulas), strict=True))
        for index in text_indices[DataFrame(texts, dtype=object).isin(formulas).any()].tolist():
            column = [escaped.get(value, value) for value in table.iloc[:, index]]
            table.isetitem(index, np.fromiter(column, object))
    options = {"header": has_header, "float_format": float_format, "errors": "replace"}
    table.to_csv(file, sep=delimiter, index=False, **options)
