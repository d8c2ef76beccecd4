"""From documents to rows of 0s and 1s: whether each word of a vocabulary occurs."""

import re
import unicodedata
from functools import cache
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from complexcell.data.dataset import Dataset
from complexcell.errors import InputError

MAX_WORD_LENGTH = 100
# Thai, Lao, Khmer, kana and Chinese characters: these scripts put no spaces between words.
_UNSPACED = "\u0e01-\u0eff\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"


def words_in(text: str) -> list[str]:
    """In one spelling each. In a script without spaces, every pair of characters is a word."""
    text = unicodedata.normalize("NFKC", text).casefold()
    words = [
        word
        for word in _word().findall(text)
        if word not in ENGLISH_STOP_WORDS and len(word) <= MAX_WORD_LENGTH
    ]
    return words + re.findall(f"(?=([{_UNSPACED}]{{2}}))", text)


@cache
def _word() -> re.Pattern[str]:
    # Python's \w leaves out marks and joiners, and most vowels of Indic scripts are marks.
    marks = "".join(c for c in map(chr, range(2**16)) if unicodedata.category(c)[0] == "M")
    return re.compile(rf"(?:(?![{_UNSPACED}])[\w{marks}\u200c\u200d]){{2,}}")


def count_words(data: Dataset, n_words: int) -> tuple[Any, Any, np.ndarray]:
    """Sparse counts for each split, and their words: those in the most training documents."""
    common = CountVectorizer(binary=True, analyzer=words_in)
    try:
        n_documents = np.asarray(common.fit_transform(data.x_train).sum(axis=0)).ravel()
    except ValueError:
        raise InputError("The training documents hold no words but stop words.") from None
    chosen = np.sort(np.argsort(-n_documents, kind="stable")[:n_words])
    words = common.get_feature_names_out()[chosen]
    counter = CountVectorizer(analyzer=words_in, vocabulary=words)
    return counter.transform(data.x_train), counter.transform(data.x_test), words


def encode_documents(texts: np.ndarray, words: list[str]) -> np.ndarray:
    """New documents, by a known vocabulary."""
    counter = CountVectorizer(analyzer=words_in, vocabulary=words)
    return (counter.transform(texts) > 0).toarray().view(np.uint8)


def binarise_documents(data: Dataset, n_words: int) -> tuple[Dataset, np.ndarray]:
    *counts, words = count_words(data, n_words)
    x_train, x_test = ((matrix > 0).toarray().view(np.uint8) for matrix in counts)
    return data._replace(x_train=x_train, x_test=x_test), words
