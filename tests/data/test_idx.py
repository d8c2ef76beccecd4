import gzip
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from complexcell.data.discovery import find_source
from complexcell.data.images import mnist

IMAGES = struct.pack(">4I", 0x803, 2, 2, 3) + bytes(range(12))
LABELS = struct.pack(">2I", 0x801, 2) + bytes([7, 3])


def write_folder(folder, rename=str, pack=bytes):
    for name in mnist.NAMES.values():
        (folder / rename(name)).write_bytes(pack(IMAGES if "images" in name else LABELS))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "rename", [str, str.upper, lambda name: f"{name}.gz", lambda name: name.replace("-idx", ".idx")]
)
def test_every_spelling_and_wrapping(tmp_path, rename, pack):
    write_folder(tmp_path, rename, pack)
    digits = find_source(tmp_path).read()
    assert_array_equal(digits.x_test, np.arange(12).reshape(2, 2, 3))
    assert_array_equal(digits.y_train, [7, 3])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "truncated"),
        (IMAGES[:-1], "truncated"),
        (gzip.compress(IMAGES)[:-12], "truncated"),
        (gzip.compress(IMAGES)[:-8] + bytes(8), "damaged gzip"),
        (IMAGES + b"\0", "longer than its header"),
        (b"\n<!DOCTYPE html><html>Sign in</html>", "HTML page"),
        (b"label,pixel0\n1,2\n", "not an IDX file"),
        (struct.pack(">4I", 0x803, 4 * 10**9, 28, 28), "The limit is"),
        (LABELS, "should hold images"),
        (
            struct.pack(">4I", 0x803, 1, 1, 1) + b"\0",
            r"has 1 items, but .* labels of the shape \(2,\)",
        ),
    ],
)
def test_a_bad_file_is_named(tmp_path, refused, content, cause):
    write_folder(tmp_path)
    (tmp_path / "t10k-images-idx3-ubyte").write_bytes(content)
    with refused(f"t10k-images.*{cause}"):
        find_source(tmp_path).read()


def test_missing_and_conflicting_copies(tmp_path, refused):
    write_folder(tmp_path)
    (tmp_path / "t10k-labels.idx1-ubyte").write_bytes(LABELS[:-1] + b"\0")
    with refused("differ"):
        find_source(tmp_path).read()
    (tmp_path / "train-labels-idx1-ubyte").unlink()
    with refused("has labels, but none for .*train-images-idx3-ubyte"):
        find_source(tmp_path).read()
