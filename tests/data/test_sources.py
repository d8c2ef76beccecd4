"""The same digits, saved in every way that users do, become the same dataset."""

import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support.sources import frame, write_images

from complexcell.data.arrays import idx
from complexcell.data.dataset import draw
from complexcell.data.discovery import find_source
from complexcell.data.images import mnist
from complexcell.data.preprocessing import Preprocessing


def dataset(path, per_class="all"):
    return Preprocessing().apply_to_dataset(draw(find_source(path).read(), per_class, seed=1))


def assert_same(path, raw):
    expected = Preprocessing().apply_to_dataset(draw(raw, "all", seed=1))
    for ours, theirs in zip(dataset(path), expected, strict=True):
        assert_array_equal(ours, theirs, strict=True)


def splits(raw):
    return {"train": (raw.x_train, raw.y_train), "test": (raw.x_test, raw.y_test)}.items()


def test_idx(tmp_path, raw):
    for part, array in raw._asdict().items():
        (tmp_path / mnist.NAMES[part]).write_bytes(idx.encode(array))
    assert_same(tmp_path, raw)


ARRAYS = {
    "keras": lambda x: x,
    "flat": lambda x: x.reshape(len(x), -1),
    "unit range": lambda x: x / 255,
    "16 bits": lambda x: x.astype(np.uint16) * 257,
    "on white": lambda x: 255 - x,
    "channel last": lambda x: x[..., None],
    "colour first": lambda x: np.stack([x] * 3, axis=1),
}


@pytest.mark.parametrize("change", ARRAYS.values(), ids=ARRAYS)
def test_npz(tmp_path, raw, change):
    with (tmp_path / "DATA.NPZ").open("wb") as file:
        labels = {"y_train": raw.y_train.astype(float), "y_test": np.eye(10)[raw.y_test]}
        np.savez(file, X_train=change(raw.x_train), test_images=change(raw.x_test), **labels)
    assert_same(tmp_path / "DATA.NPZ", raw)


IMAGES = {
    "grey": Image.fromarray,
    "colour on white": lambda x: Image.fromarray(255 - x).convert("RGB"),
    "palette": lambda x: Image.fromarray(x).convert("P"),
    "16 bits": lambda x: Image.fromarray(x.astype(np.uint16) * 257),
    "black on clear": lambda x: Image.fromarray(np.dstack([0 * x] * 3 + [x])),
    "white on clear": lambda x: Image.fromarray(np.dstack([0 * x + 255, x])),
}


@pytest.mark.parametrize("convert", IMAGES.values(), ids=IMAGES)
def test_image_folders(tmp_path, raw, convert):
    for split, (x, y) in splits(raw):
        write_images(tmp_path / split.title(), x, y, convert, ".PNG")
    for litter in (".DS_Store", "Train/.DS_Store", "Train/3/._1.png", "Train/3/Thumbs.db"):
        (tmp_path / litter).write_bytes(b"\0")
    assert_same(tmp_path, raw)


TABLES = {
    "plain": lambda t: t.to_csv(index=False),
    "no header": lambda t: t.to_csv(index=False, header=False),
    "index": lambda t: t.to_csv(),
    "numbered header": lambda t: t.set_axis(range(785), axis=1).to_csv(index=False),
    "label last": lambda t: t.iloc[:, [*range(1, 785), 0]].to_csv(index=False),
    "columns in alphabetical order": lambda t: t.sort_index(axis=1).to_csv(index=False),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "spaces": lambda t: t.to_csv(index=False, header=False, sep=" ", float_format="%.18e"),
    "excel": lambda t: "\ufeff" + t.to_csv(index=False, sep=";").replace("\n", ";;\r\n").upper(),
    "decimal commas": lambda t: (
        (t / ([1] + [255] * 784)).astype({"label": int}).to_csv(index=False, sep=";", decimal=",")
    ),
    "blank rows": lambda t: t.to_csv(index=False).replace("\n", "\n\n,,,\n"),
    "title": lambda t: "Digits by class, label first\n\n" + t.to_csv(index=False),
    "title, no header": lambda t: "Digits, 28 x 28\n" + t.to_csv(index=False, header=False),
    "quoted and padded": lambda t: t.to_csv(index=False, quoting=1).replace(",", ", "),
}


@pytest.mark.parametrize("write", TABLES.values(), ids=TABLES)
def test_tables(tmp_path, raw, write):
    for split, (x, y) in splits(raw):
        (tmp_path / f"mnist_{split}.CSV").write_bytes(write(frame(x, y)).encode())
    assert_same(tmp_path, raw)


def test_a_row_of_totals_does_not_pass_for_sixteen_bits(tmp_path, raw, refused):
    table = frame(raw.x_train, raw.y_train)
    pd.concat([table, table.sum().to_frame().T]).to_csv(tmp_path / "digits.csv", index=False)
    with refused("above 255 in image 121, but not in most"):
        dataset(tmp_path / "digits.csv")


def test_a_split_column(tmp_path, raw):
    parts = [frame(x, y).assign(Split=split.title()) for split, (x, y) in splits(raw)]
    pd.concat(parts).to_csv(tmp_path / "digits.csv", index=False)
    assert_same(tmp_path / "digits.csv", raw)


def test_without_a_split_every_format_gets_the_same_stratified_one(tmp_path, raw):
    np.savez(tmp_path / "digits.npz", x=raw.x_train, y=raw.y_train)
    frame(raw.x_train, raw.y_train).to_csv(tmp_path / "digits.csv", index=False)
    write_images(tmp_path / "images", raw.x_train, raw.y_train)
    first, *others = (dataset(path) for path in tmp_path.iterdir())
    assert np.bincount(first.y_test).tolist() == [2] * 10
    assert len(np.unique(np.r_[first.x_train, first.x_test], axis=0)) == 120
    for other in others:
        for ours, theirs in zip(first, other, strict=True):
            assert_array_equal(ours, theirs, strict=True)


def test_named_unequal_classes_of_mixed_photographs(tmp_path, raw):
    names = np.array([unicodedata.normalize("NFD", "zéro"), "$1$", "train"])
    kept = np.flatnonzero(raw.y_train < 3)[:-2]
    sizes = iter(np.random.default_rng(0).integers(60, 90, (len(kept), 2)).tolist())

    def photograph(x):
        return Image.fromarray(255 - x).convert("RGB").resize(next(sizes))

    write_images(tmp_path, raw.x_train[kept], names[raw.y_train[kept]], photograph, ".JPG")
    data = dataset(tmp_path)
    assert set(data.y_train) == {"zéro", "$1$", "train"}
    assert len(data.x_train) + len(data.x_test) == 34
    assert 0.1 < data.x_train.mean() < 0.3


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (
            lambda t: t.replace("\n3,0,", "\n3,,", 1),
            "line 5, has '' in column 'pixel0'",
        ),
        (
            lambda t: t.replace("\n3,0,", "\n3,NaN,", 1),
            "'NaN' in column 'pixel0', which is no number",
        ),
        (lambda t: t.replace("\n3,0,", "\n,0,", 1), "line 5, has no label"),
        (lambda t: t.replace("\n3,0,", "\n3,0,0,", 1), "a width of 786"),
        (lambda t: t.replace("\n3,0,", '\n"3,0,', 1), "a quote is out of place"),
        (lambda t: t.replace("\n3,0,", "\n3,-4,", 1), "values from -4"),
        (lambda t: t.replace("\n3,", "\ncat,", 1).replace("\n3,", "\nCat,"), "only in case"),
        (lambda t: t.replace("pixel0,", ",", 1), "783 pixels a row.* data.columns"),
        (lambda t: t.replace("\n3,", "\n\xe9,").encode("cp1252"), "not UTF-8"),
        (lambda t: t[:-100], "line 121, has a width of 736, but others have 785"),
        (lambda t: t.splitlines()[0], "no rows"),
        (lambda t: "", "not a table"),
        (lambda t: "<html>\n<p>Please sign in to see this file</p>\n", "not a table"),
    ],
)
def test_a_bad_table_is_named(tmp_path, raw, refused, edit, cause):
    content = edit(frame(raw.x_train, raw.y_train).to_csv(index=False))
    (tmp_path / "bad.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with refused(f"bad.csv.*{cause}"):
        dataset(tmp_path / "bad.csv")


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        (lambda x, y: {"x": x.astype(object), "y": y}, "pickled"),
        (lambda x, y: {"cats": x, "dogs": x}, "holds cats, dogs. It needs"),
        (lambda x, y: {"x": x, "y": y[1:]}, "120 items, but .* labels of the shape"),
        (lambda x, y: {"x": np.where(x == 7, np.nan, x), "y": y}, "missing values"),
        (
            lambda x, y: {"x": x // 16, "y": y},
            "120 of the 120 images become blank.* from 0 to 1.[.]",
        ),
        (lambda x, y: {"x": 60 + np.indices(x.shape).sum(0) % 2 * 99, "y": y}, "120 become solid"),
        (lambda x, y: {"x": x, "y": 0 * y}, "two classes"),
        (lambda x, y: {"x_train": x, "y_train": y, "x_test": x, "y_test": y + 1}, "Class 10 is"),
    ],
)
def test_a_bad_archive_is_named(tmp_path, raw, refused, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays(raw.x_train, raw.y_train))
    with refused(cause):
        dataset(tmp_path / "bad.npz")


def test_bad_image_folders_are_named(tmp_path, raw, refused):
    write_images(tmp_path, raw.x_train, raw.y_train)
    with refused("only 2 items of class 0. Lower it, or set it to 'all'"):
        dataset(tmp_path, per_class=500)
    (tmp_path / "0/0.png").write_bytes((tmp_path / "0/0.png").read_bytes()[:80])
    with refused("0.png cannot be read"):
        dataset(tmp_path)
    Image.new("1", (9000, 9000)).save(tmp_path / "0/0.png")
    with refused("more than 80,000,000 pixels"):
        dataset(tmp_path)
    (tmp_path / "loose.png").touch()
    with refused("loose.png has no class"):
        dataset(tmp_path)


def test_new_images_are_treated_like_the_training_set(tmp_path, raw):
    steps = Preprocessing(size=10, threshold=99)
    steps.save(tmp_path / "steps.json")
    write_images(tmp_path, raw.x_test, [0] * 40, IMAGES["colour on white"])
    expected = steps.apply_to_dataset(raw).x_test
    for images in (tmp_path, raw.x_test / 255):
        assert_array_equal(Preprocessing.load(tmp_path / "steps.json").apply(images), expected)
