"""A matrix comes in unchanged, whatever its coding, and goes out in that coding."""

import gzip
import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.sources import format_rows, read

from complexcell.data.arrays import stored
from complexcell.data.data_format import DataFormat
from complexcell.data.discovery import find_source
from complexcell.files import save_table

BITS = np.random.default_rng(0).integers(0, 2, (30, 7))
NAMES = ["rs12", "=SUM(A1)", "y", "$x$", "id", "text", "Größe, cm"]
TABLE = pd.DataFrame(BITS, [f"HG{i:03}" for i in range(30)], NAMES)


def saved(tmp_path, content, name="m.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "array",
    [
        BITS,
        BITS > 0,
        2.0 * BITS - 1,
        np.asfortranarray(BITS, ">i2"),
        (2 * BITS[:28] - 1).astype(np.int8).reshape(-1, 7, 7),
    ],
)
def test_arrays_keep_their_coding(tmp_path, array, pack):
    found = read(saved(tmp_path, pack(npy(array)), "m.npy" if pack is bytes else "m.NPY.gz"))
    assert found.source.lacks("images") == "data.source holds a matrix, not images."
    assert_array_equal(found.x, (array > 0).reshape(len(array), -1)[found.names])
    found.data_format.save(tmp_path / "columns.json")
    back = DataFormat.load(tmp_path / "columns.json").restore_bits(found.x)
    assert_array_equal(back, array[found.names])
    assert back.dtype.name == array.dtype.name


TABLES = {
    "plain": lambda t: t.to_csv(),
    "named index": lambda t: t.rename_axis("Person").to_csv(sep="\t"),
    "R": lambda t: t.to_csv(index_label=False, sep=" ", quoting=2),
    "spins": lambda t: (2.0 * t - 1).to_csv(sep=";", decimal=","),
    "booleans": lambda t: t.map(["FALSE", "TRUE"].__getitem__).to_csv(),
    "answers": lambda t: t.map(["no", "yes"].__getitem__).to_csv(),
    "title and gaps": lambda t: "Panel 3, 2024\n\n" + t.to_csv().replace("\n", "\r\n,,\r\n"),
    "gzipped": lambda t: gzip.compress(t.to_csv().encode()),
}


@pytest.mark.parametrize("write", TABLES.values(), ids=TABLES)
def test_tables_keep_their_names(tmp_path, write):
    found = read(saved(tmp_path, write(TABLE)))
    assert not found.source.has_labels and found.data_format.names == NAMES
    assert_array_equal(found.x, TABLE.loc[found.names])


@pytest.mark.parametrize("values", [(0, 1), (-1, 1), ("FALSE", "TRUE"), ("no", "yes")])
def test_samples_are_written_as_the_table_was(tmp_path, values):
    content = TABLE.map(values.__getitem__).to_csv(index=False)
    save_table(tmp_path / "new.csv", format_rows(read(saved(tmp_path, content)), BITS))
    assert (tmp_path / "new.csv").read_text("utf-8") == content.replace("=SUM", "'=SUM")


def test_a_header_of_positions_and_a_column_of_numbered_rows(tmp_path):
    table = pd.DataFrame(BITS, range(101, 131), [10177, 10235, 10352, 10616, 11008, 11012, 13110])
    found = read(saved(tmp_path, table.rename_axis("patient").to_csv()))
    assert found.data_format.names == list(map(str, table.columns))
    assert_array_equal(found.x, table.loc[found.names.astype(int)])


@pytest.mark.parametrize("separator", " ,")
def test_numpys_header_and_a_last_column_that_is_no_label(tmp_path, separator):
    names = ["a", "#b", "c", "d", "e", "f", "y"]
    np.savetxt(tmp_path / "m.txt", BITS, delimiter=separator, header=separator.join(names))
    assert read(tmp_path / "m.txt").data_format.names == names
    assert read(tmp_path / "m.txt", labels="y").data_format.names == names[:-1]


def test_a_column_of_populations_is_the_label_only_if_it_is_named(tmp_path):
    path = saved(tmp_path, TABLE.assign(population=["CEU", "YRI"] * 15).to_csv())
    assert read(path).data_format.names == [*NAMES, "population"]
    found = read(path, labels="Population")
    assert found.source.kind.name == "matrix" and found.x.shape == (30, 7)
    assert found.y.tolist() == [["CEU", "YRI"][int(name[2:]) % 2] for name in found.names]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(5, 60), st.integers(1, 16), st.sampled_from(",;\t| "), st.booleans())
def test_no_row_or_column_is_lost(tmp_path_factory, n_rows, n_columns, separator, has_header):
    bits = np.random.default_rng(n_rows).permuted(np.indices((n_rows, n_columns))[0] % 2, axis=0)
    table = pd.DataFrame(bits).add_prefix("s")
    content = table.to_csv(index=False, header=has_header, sep=separator)
    # A first row of 0 and 1 could be the header that pandas gives two columns.
    header = False if not has_header and bits[0].tolist() == [0, 1] else "auto"
    found = read(saved(tmp_path_factory.mktemp("matrix"), content), header=header)
    assert_array_equal(found.x[found.names.argsort()], bits)


def test_probabilities_are_kept_for_training(tmp_path):
    p = np.random.default_rng(0).random((500, 16)) ** 3
    found = read(saved(tmp_path, npy(p), "p.npy"))
    assert_allclose(found.x_train, p[found.names[:400]], rtol=1e-6)
    assert set(found.x_test.ravel()) == {0, 1}
    assert found.x_test.mean() == pytest.approx(0.25, abs=0.03)


def test_the_one_matrix_of_an_archive_is_found(tmp_path):
    np.savez(tmp_path / "m.npz", BITS, np.arange(30) % 2, coupling=0.4)
    assert read(tmp_path / "m.npz").x.shape == (30, 7)
    found = read(tmp_path / "m.npz", labels="arr_1")
    assert_array_equal(found.y, found.names % 2)


def test_the_usual_splits_of_a_benchmark(tmp_path):
    np.savez(tmp_path / "m.npz", x_train=BITS[:20], x_valid=BITS[20:24], x_test=BITS[24:])
    found = read(tmp_path / "m.npz")
    assert_array_equal(found.x_train, BITS[:20])
    assert_array_equal(found.x_test, BITS[24:])
    assert (found.source.max_training_items("auto"), found.source.count_columns(14, 9)) == (20, 7)


@pytest.mark.parametrize("value", [np.nan, 2, -1, 999])
def test_another_value_among_bits_is_a_gap_or_a_category(tmp_path, value):
    table = TABLE.astype(float)
    table.iloc[3, 2] = value
    for path in saved(tmp_path, table.to_csv()), saved(tmp_path, npy(table.to_numpy()), "m.npy"):
        found = read(path)
        assert found.examples.schema.columns[2].values.tolist() == sorted(
            {0, 1, *[value] * (value == value)}
        )
        rows = pd.concat([found.examples.train, found.examples.test]).astype(float)
        assert np.nansum(rows) == np.nansum(table)
        assert np.isnan(rows.to_numpy()).sum() == np.isnan(value)


@pytest.mark.parametrize("line", [1, 9])
@pytest.mark.parametrize("row", ["0,1", "0,1,0,1,0,1,0,1"])
def test_a_ragged_row_is_refused_with_its_line(tmp_path, refused, line, row):
    lines = TABLE.to_csv(index=False, header=False).splitlines()
    lines[line - 1] = row
    with refused(f"line {line}, has a width of ., but others have 7"):
        read(saved(tmp_path, "\n".join(lines)))


def test_bits_are_images_only_if_the_user_says_so(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2, (30, 65))
    np.savetxt(tmp_path / "m.txt", bits, "%d")
    np.savez(tmp_path / "m.npz", x=bits[:, 1:], y=bits[:, 0])
    for path in tmp_path.iterdir():
        images = read(path, kind="images")
        assert_array_equal(np.c_[images.y, images.x], bits[images.names])
    assert read(tmp_path / "m.txt").x.shape == (30, 65)


def test_limits_are_met_before_any_data_is_read(tmp_path, refused):
    for shape, cause in (((10**6, 10**4), "The limit is 4,"), ((3, 100_001), "100,001 columns")):
        with (tmp_path / "m.npy").open("wb") as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(bytes(stored.HEAD_CELLS))
        with refused(cause):
            find_source(tmp_path / "m.npy")


@pytest.mark.parametrize("name", ["m.csv", "m.npy"])
def test_reading_takes_a_few_bytes_a_cell(tmp_path, monkeypatch, name):
    monkeypatch.setattr("complexcell.data.arrays.matrices.TABLE_BLOCK_CELLS", 2**14)
    for module in ("arrays.matrices", "arrays.stored"):
        monkeypatch.setattr(f"complexcell.data.{module}.BLOCK_CELLS", 2**14)
    bits = np.random.default_rng(0).integers(0, 2, (3000, 300))
    (np.save if name == "m.npy" else lambda *a: np.savetxt(*a, "%d"))(tmp_path / name, bits)
    source = find_source(tmp_path / name)
    tracemalloc.start()
    data = source.read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.x_train.sum() + data.x_test.sum() == bits.sum()
    assert peak < 3.5 * bits.size
