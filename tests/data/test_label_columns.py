"""A pixel is never taken for the label."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.sources import frame, read


@pytest.fixture(scope="module")
def table(raw):
    """Digits of 14 x 14 with a sensor's noise, so that a corner pixel holds 0 to 3."""
    x = raw.x_train.reshape(-1, 14, 2, 14, 2).mean(axis=(2, 4)).astype(int).clip(0, 250)
    return frame(x + np.random.default_rng(0).integers(0, 4, x.shape), raw.y_train)


def saved(table, tmp_path, **options):
    table.to_csv(tmp_path / "digits.csv", index=False, **options)
    return tmp_path / "digits.csv"


def last(table):
    return table.iloc[:, [*range(1, 197), 0]]


def assert_has_the_digits(found, table):
    assert_array_equal(found.y, table["label"].to_numpy()[found.names])


def test_the_odd_name_in_a_header_is_the_label(tmp_path, table):
    found = read(saved(last(table).rename(columns={"label": "number"}), tmp_path))
    assert_has_the_digits(found, table)
    assert found.facts["Labels"] == "column 'number'"


def test_without_a_header_the_label_is_first_even_if_sorted(tmp_path, table):
    table = table.assign(label=table["label"] // 5).sort_values("label")
    assert_has_the_digits(read(saved(table, tmp_path, header=False)), table)


@pytest.mark.parametrize("corner", [None, 0])
def test_a_first_column_that_is_no_label_is_refused(tmp_path, table, refused, corner):
    table = table if corner is None else table.assign(pixel0=corner)
    path = saved(last(table), tmp_path, header=False)
    with refused("first column does not look like one. Set data.labels"):
        read(path)
    assert_has_the_digits(read(path, labels="Last"), table)


def test_labels_by_name_or_none(tmp_path, table, refused):
    path = saved(table.assign(Writer=["ann", "bob"] * 60), tmp_path)
    assert set(read(path, labels="writer").y) == {"ann", "bob"}
    assert read(path).facts["Ignored"] == "Writer"
    assert read(path, labels="none").facts["Labels"] == "none"
    with refused("data.labels is author, but .* has the columns label, pixel0"):
        read(path, labels="author")


def test_bits_with_one_hot_labels_as_in_semeion_are_all_modelled(tmp_path, raw):
    bits = np.c_[raw.x_train[:, 6:22, 6:22].reshape(120, -1) > 50, np.eye(10)[raw.y_train]]
    np.savetxt(tmp_path / "semeion.data", bits, "%.4f")
    found = read(tmp_path / "semeion.data")
    assert_array_equal(found.x, bits[found.names])


def test_binarised_digits_without_labels_lose_no_pixel(tmp_path, raw):
    bits = {"train": raw.x_train > 50, "test": raw.x_test > 50}
    for split, x in bits.items():
        np.savetxt(tmp_path / f"binarized_mnist_{split}.amat", x.reshape(-1, 784), "%d")
    for kind in ("auto", "images"):
        assert_array_equal(read(tmp_path, kind).x_test, bits["test"].reshape(-1, 784))


@pytest.mark.parametrize("stray", ["n/a", "#DIV/0!", "inf", "NaN"])
def test_a_broken_cell_is_no_class(tmp_path, table, refused, stray):
    with refused(f"label.*{stray}"):
        read(saved(table.assign(label=[stray, *table["label"][1:]]), tmp_path))


def test_one_number_in_two_spellings_is_one_class(tmp_path, table):
    labels = [f"{y:.1E}" if row % 3 else y for row, y in enumerate(table["label"])]
    assert_has_the_digits(read(saved(table.assign(label=labels), tmp_path)), table)
