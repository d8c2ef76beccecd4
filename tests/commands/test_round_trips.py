"""Properties of random frames of every dtype, in every format and dialect."""

import csv
import datetime
import io
import warnings
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from complexcell import SimpleCellModel, load
from complexcell.command import main
from complexcell.commands.table_imputation import impute_blocks
from complexcell.data.discovery import find_source
from complexcell.data.examples import Examples
from complexcell.data.new_data import NewData
from complexcell.data.options import ReaderOptions
from complexcell.data.preparation import prepare_examples, read_training_table
from complexcell.data.tables.writer import write_parquet
from complexcell.files import escape_formula

# The fits are too short to be good, and some categories differ only in case.
pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:Column .* differ only in case"),
]

ROW_COUNT = 70
TEXTS = ["a/A", "a/a", "=1+1", 'say "hi"', "x, y; z", "two\nlines", "größe", "None", "-", "007"]
START = pd.Timestamp("2021-03-20")


def draw_times(rng, unit, count=10**4):
    return START + pd.to_timedelta(rng.integers(count, size=ROW_COUNT), unit)


COLUMNS = {
    "text": lambda rng: pd.array(rng.choice(TEXTS, ROW_COUNT), "str"),
    "category": lambda rng: pd.Categorical(rng.choice(["S", "M", "L"], ROW_COUNT), ordered=True),
    "version": lambda rng: pd.array(rng.choice(["3.1", "3.10", "3.9"], ROW_COUNT), "str"),
    "boolean": lambda rng: pd.array(rng.random(ROW_COUNT) < 0.5, "boolean"),
    "answer": lambda rng: rng.integers(1, 6, ROW_COUNT).astype(float),
    "dose": lambda rng: rng.choice([0.1, 2.125, 2.5], ROW_COUNT).astype("f4"),
    "amount": lambda rng: pd.array(500 * rng.integers(-99, 99, ROW_COUNT), "Int64"),
    "byte": lambda rng: pd.array(rng.integers(256, size=ROW_COUNT), "UInt8"),
    "fraction": lambda rng: rng.random(ROW_COUNT).round(12),
    "single": lambda rng: rng.normal(size=ROW_COUNT).astype("f4"),
    "tiny": lambda rng: 10.0 ** -rng.integers(200, size=ROW_COUNT),
    "day": lambda rng: draw_times(rng, "D"),
    "few days": lambda rng: draw_times(rng, "D", 4),
    "hour": lambda rng: draw_times(rng, "h"),
    "date": lambda rng: draw_times(rng, "D").date,
}
# A spreadsheet cannot store these, and a text file gives the last four no type.
EXACT_COLUMNS = {
    "code": lambda rng: pd.array(2**62 + rng.integers(3, size=ROW_COUNT), "Int64"),
    "large": lambda rng: pd.array(2**62 + 1 + rng.integers(10**15, size=ROW_COUNT), "Int64"),
    "zoned": lambda rng: draw_times(rng, "h").tz_localize("UTC").tz_convert("Europe/Paris"),
    "decimal": lambda rng: [
        Decimal(int(cents)).scaleb(-2) for cents in rng.integers(999, size=ROW_COUNT)
    ],
    "duration": lambda rng: pd.to_timedelta(rng.integers(15, size=ROW_COUNT), "h"),
    "month": lambda rng: draw_times(rng, "D", 100).to_period("M"),
    "time": lambda rng: [datetime.time(hour) for hour in rng.integers(4, size=ROW_COUNT)],
    "interval": lambda rng: pd.IntervalIndex.from_arrays(
        *(np.add.outer([0.0, 1.0], rng.integers(3, size=ROW_COUNT)))
    ),
}
DIALECTS = {
    "comma.csv": {},
    "semicolon.csv": {
        "sep": ";",
        "decimal": ",",
        "lineterminator": "\r\n",
        "encoding": "utf-8-sig",
    },
    "tab.tsv.gz": {"sep": "\t"},
    "bar.txt": {"sep": "|", "quoting": csv.QUOTE_ALL},
    "space.dat": {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC},
}
FILE_NAMES = [*DIALECTS, "table.parquet", "table.xlsx"]
pytestmark.append(pytest.mark.parametrize("seed", range(2)))
every_format = pytest.mark.parametrize("file_name", FILE_NAMES)


@pytest.fixture
def frame(seed, file_name):
    """The two seeds share out the columns. Some rows lack most cells, and one lacks all."""
    builders = COLUMNS | ({} if file_name.endswith(".xlsx") else EXACT_COLUMNS)
    names = np.random.default_rng(FILE_NAMES.index(file_name)).permutation(list(builders))
    rng = np.random.default_rng([seed, len(file_name)])
    frame = pd.DataFrame({str(name): builders[name](rng) for name in names[seed % 2 :: 2]})
    missing_rates = np.r_[np.full(ROW_COUNT - 6, 0.05), 1, 0.7, 0.7, 0.7, 0, 0]
    return frame.mask(rng.random(frame.shape) < missing_rates[:, None])


@pytest.fixture
def path(frame, file_name, tmp_path):
    if file_name in DIALECTS:
        frame.to_csv(tmp_path / file_name, index=False, **DIALECTS[file_name])
    elif file_name.endswith(".xlsx"):
        # As text, which is how a user would have typed it.
        frame.replace("=1+1", "@1+1").to_excel(tmp_path / file_name, index=False)
    else:
        frame.to_parquet(tmp_path / file_name)
    return tmp_path / file_name


def build_model(**options):
    return SimpleCellModel(3, n_updates=5, weight_decay=0.01, random_state=0, **options)


def train_on_file(path):
    """As the workflow's target `impute` does."""
    table = read_training_table(find_source(path, "matrix"))
    model = build_model(categorical_features=table.categorical_features).fit(table.x)
    codecs = table.data_format.build_codec(model.schema_).column_codecs
    data_format = replace(table.data_format, notations=[c.prune_notation() for c in codecs])
    model.set_data_format(data_format.to_json()).save(path.with_name("model.npz"))
    return table


def run_command(command, path, *argv):
    argv += ("--data", str(path)) if command != "sample" else ()
    argv += "--model", str(path.with_name("model.npz")), "--output", str(path.with_name("out"))
    with pytest.raises(SystemExit) as exit_info, warnings.catch_warnings():
        main([command, *argv])
    assert exit_info.value.code == 0
    return path.with_name("out")


def read_texts(path, delimiter=","):
    options = {"dtype": object, "keep_default_na": False, "skip_blank_lines": False}
    return pd.read_csv(path, sep=delimiter, **options)


def read_source_texts(path):
    """By other readers than ours."""
    if path.name in DIALECTS:
        return read_texts(path, DIALECTS[path.name].get("sep", ","))
    if path.suffix == ".parquet":
        return read_texts(io.StringIO(pd.read_parquet(path).to_csv(index=False)))
    cells = pd.read_excel(path, dtype=object, keep_default_na=False, engine="openpyxl")
    return cells.map(
        lambda v: str(v).upper() if isinstance(v, bool) else str(v).removesuffix(" 00:00:00")
    )


@every_format
@pytest.mark.filterwarnings("always:.* got a leading")  # the command prints it
def test_imputing_keeps_every_row_and_cell_and_adds_only_observed_values(frame, path, capfd):
    summary = train_on_file(path).summary
    source = read_source_texts(path)
    expected = source.map(escape_formula)
    guarded_count = (expected != source).sum(axis=None)
    assert summary.facts.get("Guarded cells", "0,").startswith(f"{guarded_count},")

    imputed = read_texts(run_command("impute", path), DIALECTS.get(path.name, {}).get("sep", ","))
    assert (f"{guarded_count} cells got a leading" in capfd.readouterr().err) == bool(guarded_count)
    assert list(imputed) == list(frame) and len(imputed) == ROW_COUNT
    assert_frame_equal(
        imputed.mask(frame.isna(), ""), expected.mask(frame.isna(), ""), check_dtype=False
    )
    samples = read_texts(run_command("sample", path, "-n", "200"))
    for name in frame:
        assert {*imputed[name], *samples[name]} <= set(expected[name][frame[name].notna()])


@every_format
def test_the_command_agrees_with_the_library_for_any_block_size(frame, path, monkeypatch):
    frame = frame.replace("=1+1", "@1+1") if path.suffix == ".xlsx" else frame
    model = build_model().fit(frame)
    model.save(path.with_name("model.npz"))
    expected = model.log_likelihood(frame)
    for block_height in (ROW_COUNT + 1, 17):
        monkeypatch.setattr("complexcell.data.arrays.matrices.MAX_BLOCK_ROWS", block_height)
        assert_allclose(pd.read_csv(run_command("score", path))["log_likelihood"], expected, 1e-7)
    assert_allclose(
        load(path.with_name("model.npz")).log_likelihood(frame[:-9:-1]), expected[:-9:-1]
    )


@every_format
def test_the_reader_gives_the_states_that_the_library_finds(frame, path):
    """Categories may be in another order, so the partitions of the rows are compared."""
    loaded = find_source(path, "matrix").draw()
    prepare_examples(loaded, 0).save(path.with_name("dataset.npz"))
    loaded.data_format.save(path.with_name("columns.json"))
    table = Examples.load(path.with_name("dataset.npz")).frame
    assert list(table) == list(frame)
    schemas = (build_model().set_params(n_updates=0).fit(x).schema_ for x in (table, frame))
    for name, *columns in zip(frame, *(schema.columns for schema in schemas), strict=True):
        actual, expected = columns[0].encode(table[name]), columns[1].encode(frame[name])
        assert pd.factorize(actual)[0].tolist() == pd.factorize(expected)[0].tolist(), name


@pytest.mark.parametrize("file_name", ["table.parquet"])
def test_imputed_parquet_keeps_the_types_of_its_source(path):
    data_format, model = train_on_file(path).data_format, load(path.with_name("model.npz"))
    new_data = NewData(path, data_format, data_format.build_codec(model.schema_), ReaderOptions())
    blocks = impute_blocks(model, new_data, np.random.default_rng(0))
    write_parquet(buffer := io.BytesIO(), (block.frame for block in blocks), path)
    source, imputed = pd.read_parquet(path), pd.read_parquet(buffer)
    assert imputed.dtypes.equals(source.dtypes)
    for name, column in source.items():
        assert imputed[name][column.notna()].tolist() == column.dropna().tolist()
        assert set(imputed[name]) == set(column.dropna())
