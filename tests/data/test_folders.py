"""Folders as they are downloaded: what is a split, what is a class, and which files count."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support.sources import frame, read, write_images

from complexcell.data.arrays import idx
from complexcell.data.dataset import draw
from complexcell.data.discovery import MNIST, find_source
from complexcell.data.images import mnist
from complexcell.data.images.files import read_image
from complexcell.data.preprocessing import Preprocessing


@pytest.fixture(scope="module")
def few(raw):
    return raw.select(raw.y_train < 3, raw.y_test < 3)


def assert_reads_as(path, data):
    found, expected = read(path), Preprocessing().apply_to_dataset(draw(data, "all", 0))
    for name, array in expected._asdict().items():
        assert_array_equal(getattr(found, name), array, strict=True)
    return found


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("TrainSet/{}", "Valid/{}"),
        ("archive/data/train/{}", "archive/data/test/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("{}/train", "{}/test"),
        ("train/{}/images", "test/{}/images"),
    ],
)
def test_splits_are_not_classes(tmp_path, few, train, test):
    write_images(tmp_path, few.x_train, list(map(train.format, few.y_train)))
    write_images(tmp_path, few.x_test, list(map(test.format, few.y_test)))
    assert_reads_as(tmp_path, few)


def test_nested_folders_are_named(tmp_path, raw, refused):
    for split, alphabet in (("images_background", "A"), ("images_evaluation", "B")):
        places = [f"{split}/{alphabet}{y // 5}/character{y % 5}" for y in raw.y_test]
        write_images(tmp_path, raw.x_test, places)
    with refused("nested folders.*data.labels to first.*A0.*last.*A0/character0"):
        read(tmp_path)
    leaves = read(tmp_path, labels="last")
    assert len(set(leaves.y_train)) == len(set(leaves.y_test)) == 20
    assert "share no class" in leaves.warnings
    assert set(read(tmp_path, labels="first").y) == {"A0", "A1", "B0", "B1"}
    assert not read(tmp_path, labels="none").source.has_labels


def test_a_flat_folder_has_no_labels(tmp_path, raw):
    write_images(tmp_path, raw.x_test, ["drawings"] * 40)
    found = read(tmp_path)
    assert found.source.lacks("images", "labels") == "data.source has no labels."
    assert (len(found.x_train), len(found.x_test)) == (32, 8)
    rows = [int(name.removeprefix("drawings/").removesuffix(".png")) for name in found.names]
    assert_array_equal(found.x, Preprocessing().apply(raw.x_test[rows]))


def test_no_file_is_dropped_in_silence(tmp_path, few, refused):
    write_images(tmp_path, few.x_train, few.y_train, suffix=".jfif")
    for name in ("0/a.heic", "1/b.heic", "2/c.heic"):
        (tmp_path / name).touch()
    found = read(tmp_path)
    assert len(found.x) == 36
    assert found.facts["Skipped files"] == "3: 0/a.heic, 1/b.heic, 2/c.heic"
    assert "3 files are no images" in found.warnings

    for name in ("0/a.png", "1/b.png", "2/c.png"):
        (tmp_path / name).touch()
    with refused("(?s)a.png cannot be read.*b.png cannot be read.*c.png cannot be read"):
        read(tmp_path)


def test_a_stack_of_pages_is_not_cut_to_one(tmp_path, few, refused):
    first, *others = map(Image.fromarray, few.x_test)
    first.save(tmp_path / "stack.tif", save_all=True, append_images=others)
    with refused("several pages"):
        Preprocessing().apply(tmp_path)


def test_the_summary_counts_items_in_both_splits(tmp_path, few):
    write_images(tmp_path / "train", few.x_train, few.y_train)
    write_images(tmp_path / "test", 255 - few.x_train[:9], few.y_train[:9])
    found = read(tmp_path)
    assert found.facts == {
        "Source": tmp_path.name,
        "Kind": "images",
        "Labels": "the folders' names",
        "Split": "the source's own training and test sets",
        "Training items": "36",
        "Test items": "9",
        "Classes": "3, with training + test items: 0 (12 + 3), 1 (12 + 3), 2 (12 + 3)",
        "Image size": "28 x 28, brought to 14 x 14",
        "Inverted images": "9",
        "Solid images": "0",
        "Columns": "196",
        "Share on": f"{found.x_train.mean():.1%}",
        "Blank items": "0",
        "In both splits": "9 of the 9 test items",
    }
    assert "also training items" in found.warnings


def test_emnist_is_turned_upright(tmp_path, raw, refused):
    def write(name):
        for part, array in raw._asdict().items():
            file = f"emnist-{name}-{mnist.NAMES[part].replace('t10k', 'test')}.gz"
            stored = array.swapaxes(1, 2) if array.ndim == 3 else array
            (tmp_path / file).write_bytes(gzip.compress(idx.encode(stored), 1))

    write("digits")
    assert_reads_as(tmp_path, raw)
    write("letters")
    with refused("several sets of IDX files.*emnist-digits.* or .*emnist-letters"):
        find_source(tmp_path)
    assert_reads_as(tmp_path / "emnist-digits-train-images-idx3-ubyte.gz", raw)


def test_torchvisions_folder(tmp_path, raw):
    (tmp_path / "MNIST/raw").mkdir(parents=True)
    for part, array in raw._asdict().items():
        (tmp_path / "MNIST/raw" / mnist.NAMES[part]).write_bytes(idx.encode(array))
    assert not assert_reads_as(tmp_path, raw).source.is_mnist


@pytest.mark.parametrize("suffix", [".npz", ".npy"])
def test_a_file_for_each_array_as_in_kmnist(tmp_path, raw, suffix):
    for part, array in raw._asdict().items():
        name = f"kmnist-{part[2:]}-{'imgs' if part[0] == 'x' else 'labels'}{suffix}"
        (np.savez if suffix == ".npz" else np.save)(tmp_path / name, array)
    assert_reads_as(tmp_path, raw)


def test_validation_arrays_stand_in_for_a_test_set(tmp_path, raw):
    arrays = {name.replace("test", "val"): array for name, array in raw._asdict().items()}
    np.savez(tmp_path / "val.npz", **arrays)
    assert_reads_as(tmp_path / "val.npz", raw)
    np.savez(tmp_path / "all.npz", **arrays, x_test=raw.x_train[:20], y_test=raw.y_train[:20])
    found = read(tmp_path / "all.npz")
    assert len(found.x_test) == 20 and "of 40 items" in found.facts["Left out"]


def test_kaggles_test_file_has_no_labels(tmp_path, raw):
    frame(raw.x_train, raw.y_train).to_csv(tmp_path / "train.csv", index=False)
    frame(raw.x_test, raw.y_test).iloc[:, 1:].to_csv(tmp_path / "test.csv", index=False)
    (tmp_path / "sample_submission.csv").write_text("ImageId,Label\n1,0\n")
    found = read(tmp_path)
    assert_array_equal(found.x, read(tmp_path / "train.csv").x)
    assert found.warnings == "test.csv has no labels, and is left out."


def test_mnist_keeps_its_defaults_wherever_it_lies(test_data, digits):
    found = read(test_data / "mnist")
    assert found.source.is_mnist
    assert found.source.max_training_items("auto") == MNIST.max_training_items("auto") == 5000
    assert_array_equal(found.x, np.r_[digits.x_train, digits.x_test])


def test_a_relative_with_mnists_names_and_shapes_is_not_mnist(tmp_path):
    for part, name in mnist.NAMES.items():
        shape = mnist.TEST_SHAPE[: 3 if part[0] == "x" else 1]
        (tmp_path / name).write_bytes(idx.encode(np.ones(shape, np.uint8)))
    source = find_source(tmp_path)
    assert not source.is_mnist and source.resolve_per_class("auto") == "all"


def test_a_lab_tiff_reads_as_its_greys(tmp_path):
    greys = np.arange(0, 256, 4, np.uint8).reshape(8, 8)
    Image.fromarray(greys).convert("RGB").convert("LAB").save(tmp_path / "lab.tif")
    assert abs(read_image(tmp_path / "lab.tif").astype(int) - greys).max() <= 2
