import unicodedata

import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.sources import read

from complexcell.data.dataset import Dataset
from complexcell.data.discovery import find_source
from complexcell.data.documents import binarise_documents

TABLE = pd.DataFrame(
    {
        "label": ["NA", "b", "NA", "b"],
        "text": ['"Oil" up, oil; the wheat', "wheat, rye, oil", "", "gold gold, rye"],
        "split": ["train", "train", "test", "test"],
    }
)


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        "News, by label\n" + TABLE.rename(columns=str.title).to_csv(index=False, sep=";"),
        TABLE.to_csv(index=False, sep="\t"),
        TABLE.to_csv(index=False, sep="\t", quoting=3),
    ],
)
def test_the_vocabulary_comes_from_the_training_set(tmp_path, content):
    (tmp_path / "news.txt").write_text(content)
    source = find_source(tmp_path / "news.txt")
    assert source.kind.name == "documents"
    source.read().save(tmp_path / "draw.npz")

    data, words = binarise_documents(Dataset.load(tmp_path / "draw.npz"), n_words=9)

    assert words.tolist() == ["oil", "rye", "wheat"]
    assert_array_equal(data.x_train, [[1, 0, 1], [1, 1, 1]])
    assert_array_equal(data.x_test, [[0, 0, 0], [0, 1, 0]])
    assert data.y_test.tolist() == ["NA", "b"]
    assert binarise_documents(source.read(), n_words=2)[1].tolist() == ["oil", "wheat"]


def test_reuters(test_data):
    data = find_source(test_data / "reuters-r8").read()
    assert (len(data.x_train), len(data.x_test), len(set(data.y_train))) == (5485, 2189, 8)


STRAY = ['oil\t"Prices will rise', "sport\tThe team won", "oil\tCrude fell", "sport\tHe is 6'4\""]


def write(path, lines):
    path.write_text("\n".join(lines), "utf-8")
    return path


def test_a_stray_quote_merges_no_rows(tmp_path, refused):
    lines = ["label\ttext", *STRAY, *["oil\tBarrels", "sport\tGoal"] * 3]
    assert len(read(write(tmp_path / "news.tsv", lines)).x) == 10
    with refused("line 2: a quote is not closed"):
        read(write(tmp_path / "news.csv", [line.replace("\t", ",") for line in lines]))


@pytest.mark.parametrize("separator", ",\t")
def test_a_quoted_text_may_have_several_lines(tmp_path, separator):
    table = pd.DataFrame({"label": ["a", "b"] * 3, "text": "Dear Ann,\nwheat\tis up, Bob"})
    table.to_csv(tmp_path / "mail.txt", sep=separator, index=False)
    assert read(tmp_path / "mail.txt").data_format.names == ["ann", "bob", "dear", "wheat"]


def test_words_stay_whole_in_any_script(tmp_path):
    text = f"कीमत बढ़ रही Résumé {unicodedata.normalize('NFD', 'résumé')} 石油价格"
    found = read(write(tmp_path / "lines.txt", ["text", *[text] * 5]))
    assert set(found.data_format.names) == {"कीमत", "बढ़", "रही", "résumé", "石油", "油价", "价格"}
    assert not found.source.has_labels


@pytest.mark.parametrize(
    ("last", "cause"), [("Source: Reuters", "line 8, has a w"), ("oil.,Up", "punctuation")]
)
def test_a_note_or_a_slip_is_no_class(tmp_path, refused, last, cause):
    with refused(cause):
        read(write(tmp_path / "news.csv", ["label,text", *["oil,Crude", "sport,Goal"] * 3, last]))
