"""Every column of a table is modelled, unless it plainly is not data, or the user says so."""

import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support.sources import format_rows, read

rng = np.random.default_rng(0)
N = 60
BITS = pd.DataFrame(rng.integers(0, 2, (N, 6)), columns=list("tuvwxy"))
PEOPLE = pd.DataFrame(
    {
        "id": [f"p{i * 7:03}" for i in range(N)],
        "pet": rng.choice(["cat", "dog", "None", ""], N),
        "zip": rng.choice(["01069", "20095", "04109"], N),
        "stars": rng.choice(["1", "2", "3", "NA"], N),
        "height": (160 + rng.permutation(N) / 2).astype(str),
        "born": (pd.Timestamp("1990") + pd.to_timedelta(rng.permutation(N) * 40, "D")).astype(str),
    }
)


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def format_frame(result):
    rows = pd.concat([result.examples.train, result.examples.test])
    return format_rows(result, rows).set_axis(result.names).sort_index()


WRITERS = {
    "plain.csv": lambda t, path: t.to_csv(path, index=False),
    "any.suffix": lambda t, path: t.to_csv(path, index=False, sep="|"),
    "padded.csv": lambda t, path: path.write_text(t.to_csv(index=False).replace(",", " , ")),
    "title.csv": lambda t, path: path.write_text("Our survey\n\n" + t.to_csv(index=False)),
    "packed.TSV.GZ": lambda t, path: path.write_bytes(
        gzip.compress(t.to_csv(index=False, sep="\t").encode("utf-8-sig"))
    ),
    "columns.parquet": lambda t, path: (
        t.replace(["NA", ""], None).astype({"height": float, "born": "M8[s]"}).to_parquet(path)
    ),
    "sheet.xlsx": lambda t, path: t.astype({"height": float}).to_excel(path, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_column_gets_its_type_in_every_format(tmp_path, name):
    WRITERS[name](PEOPLE, tmp_path / name)
    result = read(tmp_path / name)
    facts = [result.facts[key] for key in ("Ids", "Categories", "Numbers", "Dates")]
    assert facts == ["id", "3: pet (3), zip (3), stars (3)", "1: height", "1: born"]
    frame, expected = result.examples.frame, PEOPLE.replace(["NA", ""], None)
    for name in ("pet", "zip"):
        assert frame[name].astype("str").equals(expected[name].astype("str"))
    for name, dtype in {"stars": float, "height": float, "born": "M8[s]"}.items():
        assert frame[name].astype(dtype).equals(expected[name].astype(dtype))


@pytest.mark.parametrize(
    "table",
    [
        BITS,
        BITS.rename(columns={"v": ""}),
        BITS.assign(region=rng.choice(["north", "south"], N)),
        BITS.map("NY".__getitem__),
        pd.DataFrame(rng.poisson(40, (N, 64))).add_prefix("otu"),
    ],
    ids=["y", "no name", "region", "letters", "square of counts"],
)
def test_no_column_is_taken_for_a_label_or_a_pixel(tmp_path, table):
    result = read(saved(tmp_path, table.to_csv(index=False)))
    assert result.source.kind.name == "matrix" and not result.source.has_labels
    assert_array_equal(format_frame(result), table.astype(str))


def test_ids_and_a_caption_are_named_in_the_summary(tmp_path):
    table = BITS.assign(site="Leeds", sample=PEOPLE["id"], Class=["a", "b"] * 30)
    result = read(saved(tmp_path, table.to_csv(index=False)))
    assert_array_equal(result.x, BITS.set_axis(PEOPLE["id"]).loc[result.names])
    facts = [result.facts[key] for key in ("Ids", "Ignored", "Labels")]
    assert facts == ["sample", "site", "column 'Class'"]


def test_the_user_overrides_roles_and_marks_of_gaps(tmp_path, refused):
    path = saved(tmp_path, PEOPLE.to_csv(index=False))
    roles = {"Born": "ignore", "height": "category", "zip": "label"}
    result = read(path, columns=roles, missing=["None"])
    pet, stars, height = result.examples.schema.columns
    assert (list(pet.values), list(stars.values), len(height.values)) == (
        ["cat", "dog"],
        [*"123", "NA"],
        N,
    )
    with refused("data.columns names weight, but .* has the columns id, pet"):
        read(path, columns={"weight": "weight"})


def test_a_tally_is_asked_about(tmp_path, refused):
    table = BITS.drop_duplicates().assign(count=lambda t: rng.integers(1, 30, len(t)))
    path = saved(tmp_path, table.to_csv(index=False))
    with refused("may say how often each row occurs.*{count: weight}"):
        read(path)
    result = read(path, columns={"count": "weight"})
    assert_array_equal(np.bincount(result.names), table["count"])
    assert_array_equal(result.x, table[list(BITS)].to_numpy()[result.names])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BITS.set_axis(PEOPLE["id"]).to_csv() + "Mean,.5,.4,.5,.6,.5,.4", "line 62, .*'Mean'"),
        (PEOPLE.to_csv(index=False).replace("170.5", "tall"), "'tall' .*data.missing"),
        (PEOPLE.replace("-", "/", regex=True).to_csv(index=False), "column 'born'. Write numbers"),
        (PEOPLE.assign(height=PEOPLE["height"] + " cm").to_csv(), "column 'height'. Write numbers"),
        ("1 5 9\n2 3\n4 7 8 11\n1 2 6\n" * 9, "lists some items"),
        (BITS.rename(columns={"v": "t"}).to_csv(index=False), "two columns named 't'"),
    ],
)
def test_two_likely_readings_are_a_question(tmp_path, refused, content, cause):
    with refused(cause):
        read(saved(tmp_path, content))


def test_arrays_that_may_be_something_else_are_a_question(tmp_path, refused):
    np.save(tmp_path / "packed.npy", np.packbits(rng.random((N, 2048)) < 0.1, axis=1))
    with refused("unpack"):
        read(tmp_path / "packed.npy")
    np.save(tmp_path / "chains.npy", rng.choice([-1, 1], (16, 40, 12)))
    with refused("axes"):
        read(tmp_path / "chains.npy")


def test_a_turned_table_unseparated_bits_and_a_sparse_matrix(tmp_path):
    turned = BITS.set_axis(PEOPLE["id"]).T.to_csv(sep="\t", index_label="Gene")
    result = read(saved(tmp_path, turned, "genes.Rtab"), transpose=True)
    assert_array_equal(result.x[result.names.argsort()], BITS)
    assert result.data_format.names == list(BITS)
    np.savetxt(tmp_path / "shots.01", BITS, "%d", "")
    sparse.save_npz(tmp_path / "sparse.npz", sparse.csr_array(BITS.to_numpy()))
    for result in read(tmp_path / "shots.01"), read(tmp_path / "sparse.npz"):
        assert_array_equal(result.x[result.names.argsort()], BITS)


def test_an_alignment_loses_its_insertions_and_weighs_its_sequences(tmp_path, refused):
    sequences = ["ACDEFG-IKL"] * 3 + ["ACdeDEFG-IKM", "WWWWW..WWWWW", "YYYYY\nYYYYY"]
    content = "".join(f">s{i}\n{letters}\n" for i, letters in enumerate(sequences))
    result = read(saved(tmp_path, content, "family.a2m"), weights="similarity")
    assert "".join(format_frame(result).loc["s3"]) == "ACDEFG-IKM"
    weights = result.examples.frame_weights
    assert_allclose(weights, [1 / 4] * 4 + [1, 1])
    with refused("not aligned: s6 has 3 sites"):
        read(saved(tmp_path, content + ">s6\nACD\n", "family.a2m"))


def test_case_means_nothing_in_plain_fasta_and_annotations_are_skipped(tmp_path):
    sequences = ">s0\nACgt.A\n>s1\nacGT-C\n>s2\nTCGTAA\n"
    result = read(saved(tmp_path, sequences, "family.fasta"))
    assert format_frame(result).sum(axis=1).tolist() == ["ACGT-A", "ACGT-C", "TCGTAA"]
    annotated = ">ss_pred PSIPRED\nCHEC\n>ss_conf\n9879\n>s0\nACxGT\n>s1\nAC-T\n>s2\nTCGA\n"
    result = read(saved(tmp_path, annotated, "family.a3m"))
    assert format_frame(result).sum(axis=1).tolist() == ["ACGT", "AC-T", "TCGA"]


def test_numbers_between_0_and_1_are_probabilities_only_by_their_key(tmp_path):
    table = pd.DataFrame(rng.random((N, 3)), columns=list("abc"))
    path = saved(tmp_path, table.to_csv(index=False))
    assert read(path).examples.frame.equals(table)
    result = read(path, probabilities=True)
    assert_allclose(result.examples.train, table.to_numpy()[result.names[:48]], rtol=1e-6)


def test_an_array_keeps_its_exact_numbers(tmp_path):
    array = np.c_[rng.normal(size=N), 2**24 + 1 + 2 * rng.permutation(N)]
    np.save(tmp_path / "table.npy", array)
    assert_array_equal(read(tmp_path / "table.npy").examples.frame, array)


def test_the_types_of_several_files_are_settled_together(tmp_path):
    PEOPLE[:40].to_csv(tmp_path / "train.csv", index=False)
    PEOPLE[40:].iloc[:, ::-1].replace("dog", "eel").to_csv(tmp_path / "test.csv", index=False)
    result = read(tmp_path)
    assert result.names.tolist() == PEOPLE["id"].tolist() and len(result.x_test) == 20
    assert set(result.examples.test["pet"].dropna()) == {"cat", "eel", "None"}
