"""Each rule for tables: what it reads, what it asks, and the key that answers the question."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from complexcell.data.discovery import find_source
from complexcell.data.options import ReaderOptions
from complexcell.data.tables.reader import Table, read_blocks

ROW_COUNT = 120
rng = np.random.default_rng(0)
BASE = pd.DataFrame(
    {"trait": rng.choice(["low", "high"], ROW_COUNT), "score": rng.integers(1, 6, ROW_COUNT)}
)
INTEGERS = 1001 + 37 * rng.permutation(ROW_COUNT)
DATES = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.permutation(ROW_COUNT) * 3, "D")
GENOTYPES = pd.DataFrame(rng.integers(0, 3, (ROW_COUNT, 3)))


@pytest.fixture
def read_frame(tmp_path):
    def read_frame(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return find_source(tmp_path / "table.csv", **options).read_contents().frame

    return read_frame


def format_integers(template, mark=","):
    return [template.format(value).replace(",", mark) for value in INTEGERS]


def repeat_values(values):
    return np.resize(np.array(values, object), ROW_COUNT)


@pytest.mark.parametrize("delimiter", ",\t|")
def test_a_comma_that_could_be_either_mark_is_a_question(read_frame, refused, delimiter):
    text = BASE.assign(value=format_integers("{:,}")).to_csv(index=False, sep=delimiter)
    with refused("line 2, has '.,...' in column 'value'.*data.decimal"):
        read_frame(text)
    assert_array_equal(read_frame(text, decimal=".")["value"], INTEGERS)
    assert_array_equal(read_frame(text, decimal=",")["value"], INTEGERS / 1000)


def test_between_semicolons_a_comma_is_a_decimal_mark(read_frame, refused):
    text = BASE.assign(value=format_integers("{:,}")).to_csv(index=False, sep=";")
    assert_array_equal(read_frame(text)["value"], INTEGERS / 1000)
    with refused("'.' could be a decimal mark"):
        read_frame(text.replace(",", "."))


@pytest.mark.parametrize(("last", "scale"), [("2,5", 1e-3), ("1,000,000", 1), ("1,000.5", 1)])
def test_one_cell_anywhere_settles_the_mark_of_its_column(read_frame, monkeypatch, last, scale):
    monkeypatch.setattr("complexcell.data.arrays.matrices.MAX_BLOCK_ROWS", 16)
    frame = read_frame(BASE.assign(value=[*format_integers("{:,}")[:-1], last]))
    assert frame["value"][:-1].tolist() == pytest.approx(INTEGERS[:-1] * scale)


@pytest.mark.parametrize("texts", [["A/A", "A/a", "a/a"], ["3.1", "3.10", "3.9"]])
def test_similar_categories_stay_apart_with_a_warning(read_frame, texts):
    with pytest.warns(UserWarning, match=f"stay apart: '{texts[0]}', '{texts[1]}'"):
        frame = read_frame(BASE.assign(value=repeat_values(texts)))
    assert frame["value"].tolist() == repeat_values(texts).tolist()


@pytest.mark.parametrize("prefix", ["123456789012345678", "99999999999999999999", "00"])
def test_codes_never_pass_through_floats(read_frame, prefix):
    codes = repeat_values([f"{prefix}{digit}" for digit in "123"])
    assert list(map(str, read_frame(BASE.assign(value=codes))["value"])) == codes.tolist()


def test_timestamps_and_tiny_numbers_are_modelled(read_frame):
    table = BASE.assign(
        utc=DATES.strftime("%Y-%m-%dT%H:%M:%SZ"),
        far=["9999-12-31", *DATES[1:].astype(str)],
        tiny=[f"{value}e-120" for value in INTEGERS],
    )
    frame = read_frame(table)
    assert frame["utc"].tolist() == DATES.tz_localize("UTC").tolist()
    assert frame["far"].tolist() == [pd.Timestamp("9999-12-31"), *DATES[1:]]
    assert frame["tiny"].tolist() == list(map(float, table["tiny"]))


@pytest.mark.parametrize("date_format", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%b %d, %Y"])
def test_other_dates_need_their_role(read_frame, refused, date_format):
    table = BASE.assign(visit=DATES.strftime(date_format))
    with refused("column 'visit'.*{visit: date}"):
        read_frame(table)
    assert read_frame(table, columns={"visit": "date"})["visit"].tolist() == DATES.tolist()


def test_dates_whose_order_is_unknown_are_refused(read_frame, refused):
    table = BASE.assign(visit=repeat_values(["01/02/2024", "03/04/2024"]))
    with refused("either order"):
        read_frame(table, columns={"visit": "date"})


def test_na_beside_empty_cells_is_a_question(read_frame, refused):
    table = BASE.assign(continent=repeat_values(["EU", "NA", "AS"]))
    assert read_frame(table)["continent"].isna().sum() == 40
    table.loc[7, "trait"] = None
    with refused("line 3, has 'NA' in column 'continent'.*data.missing"):
        read_frame(table)
    assert (read_frame(table, missing=[])["continent"] == "NA").sum() == 40
    assert read_frame(table, missing=["NA"])["continent"].isna().sum() == 40


def test_a_numeric_marker_matches_in_any_spelling(read_frame):
    frame = read_frame(BASE.assign(value=np.r_[-99.0, INTEGERS[1:]]), missing=["-99"])
    assert frame["value"].isna().tolist() == [True] + [False] * (ROW_COUNT - 1)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("store_id", INTEGERS % 40),
        ("price", format_integers("${}")),
        ("price", format_integers("{} EUR")),
        ("rate", format_integers("{}%")),
        ("town", [f"town {index % 70}" for index in range(ROW_COUNT)]),
    ],
)
def test_a_doubtful_id_is_a_question(read_frame, refused, name, values):
    table = BASE.assign(**{name: values})
    with refused(f"'{name}'.*data.columns to {{{name}: "):
        read_frame(table)
    assert list(read_frame(table, columns={name: "id"})) == list(BASE)
    assert list(read_frame(table, columns={name: "category"})) == list(table)


def test_rows_that_equal_a_numbered_header_are_kept(read_frame, refused):
    assert (GENOTYPES == [0, 1, 2]).all(axis=1).any()
    with refused("line 1, could be a header.*data.header"):
        read_frame(GENOTYPES)
    assert_array_equal(read_frame(GENOTYPES, header=True), GENOTYPES)
    assert_array_equal(read_frame(GENOTYPES, header=False), [[0, 1, 2], *GENOTYPES.to_numpy()])
    assert_array_equal(read_frame(GENOTYPES.to_csv()), GENOTYPES)


def test_a_header_of_numbers_that_the_data_cannot_have(read_frame, refused):
    assert read_frame(GENOTYPES + 0.5).shape == GENOTYPES.shape
    assert list(read_frame(GENOTYPES.set_axis([2019, 2020, 2021], axis=1))) == [
        "2019",
        "2020",
        "2021",
    ]
    with refused("data.header"):
        read_frame(GENOTYPES.set_axis([2010, 2015, 2020], axis=1))


def test_many_codes_are_categories(read_frame):
    codes = repeat_values([f"{1111 * index:05}" for index in range(30)])
    assert read_frame(BASE.assign(zip=codes))["zip"].tolist() == codes.tolist()


def test_a_first_row_that_recurs_is_data(read_frame):
    table = GENOTYPES.map(["AA", "AB", "BB"].__getitem__)
    assert_array_equal(read_frame(table.to_csv(index=False, header=False)), table)


def test_an_id_does_not_make_its_row_a_header(read_frame, refused):
    text = GENOTYPES.rename(index="s{}".format).to_csv(header=False)
    with refused("data.header"):
        read_frame(text)
    assert_array_equal(read_frame(text, header=False), GENOTYPES)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: "Our survey\n\n" + text,
        lambda text: "Our survey,,\n,,\nWave 3,,\n" + text,
        lambda text: "# Exported on Monday, 4 January, by Ann, for Bob, at noon\n\n" + text,
        lambda text: text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace("\n", ",\n"),
        lambda text: text.replace("\n", ",\n", 1),
        lambda text: "\n".join(np.insert(text.splitlines(), 50, text.splitlines()[0])),
    ],
)
def test_titles_blank_lines_and_repeated_headers_change_nothing(read_frame, edit):
    text = BASE.assign(value=INTEGERS).to_csv(index=False)
    assert read_frame(edit(text)).equals(read_frame(text))


def test_a_row_of_empty_cells_is_a_row(read_frame):
    table = BASE.astype(object).assign(value=INTEGERS)
    table.iloc[[0, 50, -1]] = None
    assert read_frame(table).isna().equals(table.isna())


@pytest.mark.parametrize(
    ("line_number", "line"),
    [
        (2, "How are you?,Stars,Price"),
        (2, ",stars,EUR"),
        (122, "Total,,"),
        (122, "Source: our survey,,"),
        (122, f"Summe,{BASE['score'].sum()},{INTEGERS.sum()}"),
        (122, f",{BASE['score'].mean():.3f},{INTEGERS.mean()}"),
    ],
)
def test_a_row_that_does_not_fit_is_a_question(read_frame, refused, line_number, line):
    lines = BASE.assign(value=INTEGERS).to_csv(index=False).splitlines()
    expected = read_frame("\n".join(lines))
    lines.insert(line_number - 1, line)
    with refused(f"line {line_number}, .*data.skip_rows"):
        read_frame("\n".join(lines))
    assert read_frame("\n".join(lines), skip_rows=[line_number]).equals(expected)


def test_a_role_confirms_that_the_last_row_is_data(read_frame):
    table = BASE.assign(trait=[*BASE["trait"][:-1], "average"])
    assert read_frame(table, columns={"trait": "category"})["trait"].iloc[-1] == "average"


def test_one_column_of_decimal_commas_is_not_two_columns(read_frame, refused):
    text = "\n".join(["weight", *format_integers("{:,}")])
    with refused("line 1.*data.delimiter"):
        read_frame(text)
    assert_array_equal(read_frame(text, delimiter=";")["weight"], INTEGERS / 1000)


def test_line_numbers_count_the_lines_within_quotes(read_frame, refused):
    table = BASE.assign(trait="two\nlines", value=[*INTEGERS[:9], "many", *INTEGERS[10:]])
    with refused("line 20, has 'many'"):
        read_frame(table)


def test_limits(tmp_path, refused, monkeypatch):
    def read_table(name, content):
        (tmp_path / name).write_bytes(content)
        return Table.concatenate(read_blocks(tmp_path / name, ReaderOptions()))

    with refused("100,001 columns"):
        read_table("wide.csv", b"1," * 100_000 + b"1\n")
    with refused("line 2, is too long"):
        read_table("long.csv", b"a,b\n1," + b"x" * 2**24)
    with refused("line 2: a quote is out of place .*limit"):
        read_table("cell.csv", b'a,b\n1,"' + (b"x" * 2**20 + b"\n") * 17 + b'"\n')
    with refused("broken.parquet is damaged"):
        read_table("broken.parquet", BASE.to_parquet()[:-9])
    with refused("pages.parquet is damaged"):
        read_table("pages.parquet", b"PAR1" + bytes(60) + BASE.to_parquet()[64:])
    with refused("broken.xlsx is damaged"):
        read_table("broken.xlsx", b"a,b\n1,2\n")
    monkeypatch.setattr("complexcell.files.MAX_BYTES", 2**20)
    with refused("bomb.csv.gz unpacks to"):
        read_table("bomb.csv.gz", gzip.compress(b"0,1\n" * 2**20))
