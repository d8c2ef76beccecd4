"""What each column of a table is for. All are modelled, unless they are evidently not data."""

import re
from collections import Counter
from itertools import compress

import numpy as np

from complexcell.data import kinds
from complexcell.data.kinds import DOCUMENTS, IMAGES, MATRIX, Kind
from complexcell.data.options import LABEL_KEYWORDS, ReaderOptions
from complexcell.data.splits import find_split
from complexcell.data.summary import format_list
from complexcell.data.tables.dialect import index_names, normalize_name
from complexcell.encoding.cells import Cells
from complexcell.encoding.notation import DEFAULT_MISSING_MARKERS, Notation, is_word
from complexcell.encoding.type_inference import is_measurement
from complexcell.errors import InputError

LABEL_NAMES = "label", "class", "target"
MODELLED = "auto", "category", "number", "date", "site"
ID_NAME = re.compile(r"column \d+|unnamed: 0|index|name|file(name)?|(.*[ _.-])?id")
MIN_COUNTER_LENGTH = 5
_MISSING_VALUES = {None, *DEFAULT_MISSING_MARKERS}


def find_roles(cells: Cells, options: ReaderOptions, source: object) -> tuple[Kind, list[str]]:
    """The kind of data, and each column's role. `get_indices` looks roles up."""
    keys, roles = list(map(normalize_name, cells.names)), ["auto"] * len(cells.names)
    for index, role in find_explicit_roles(cells.names, options, source).items():
        roles[index] = role
    for index in get_indices(roles, "auto"):
        roles[index] = infer_role(cells.select_columns([index]))
    free_indices = get_indices(roles, "auto")
    if options.labels in ("first", "last") and free_indices:
        roles[free_indices[0 if options.labels == "first" else -1]] = "label"
    elif options.labels == "auto" and "label" not in roles:
        for index in free_indices:
            roles[index] = "label" if keys[index] in LABEL_NAMES else "auto"

    kind = DOCUMENTS if "text" in roles and options.kind != "matrix" else MATRIX
    pixels = _find_pixels(cells, roles, options, source) if kind is MATRIX else []
    if pixels or kind is DOCUMENTS:
        kind = options.check_kind(IMAGES if pixels else kind, source)
        others = set(get_indices(roles, *MODELLED)) - set(pixels)
        is_label = len(others) == 1 and "label" not in roles and options.labels == "auto"
        for index in others:
            roles[index] = "label" if is_label and not ID_NAME.fullmatch(keys[index]) else "ignore"
    elif options.kind == "documents":
        raise InputError(f"data.kind is documents, but {source} has no column named `text`.")
    else:
        modelled_roles = ("text", "label") if options.include_labels else ("text",)
        roles = ["auto" if role in modelled_roles else role for role in roles]
        for index in _find_captions(cells, get_indices(roles, "auto")):
            roles[index] = "ignore"
    for role in ("label", "weight"):
        if len(names := [cells.names[index] for index in get_indices(roles, role)]) > 1:
            raise InputError(
                f"{source} has the {role}s {format_list(names)}. Keep one, by data.columns."
            )
    return kind, roles


def find_explicit_roles(names: list[str], options: ReaderOptions, source: object) -> dict[int, str]:
    find_index = index_names(names)
    requests = [("data.columns names", name, role) for name, role in options.columns.items()]
    if options.labels not in LABEL_KEYWORDS:
        requests.append(("data.labels is", options.labels, "label"))
    roles = {}
    for key, name, role in requests:
        if (index := find_index(name)) is None:
            raise InputError(f"{key} {name}, but {source} has the columns {format_list(names)}.")
        roles[index] = role
    return roles


def get_indices(roles: list[str], *selected_roles: str) -> list[int]:
    return [index for index, role in enumerate(roles) if role in selected_roles]


def infer_role(cells: Cells) -> str:
    """Of one column, from its name and its values."""
    key = normalize_name(cells.names[0])
    is_observed = [value not in _MISSING_VALUES for value in cells.values]
    values = list(compress(cells.values, is_observed))
    if not values:
        return "ignore" if key.startswith("column ") or key.isdigit() else "auto"
    if key == "text" and any(is_word(v) and (len(str(v)) > 8 or " " in str(v)) for v in values):
        return "text"
    if key == "split" and all(find_split(str(value)) for value in values):
        return "split"
    if key in LABEL_NAMES or len(values) <= max(2, len(cells) / 2):
        return "auto"
    if cells.expand(is_observed).sum() > len(values):  # a value repeats
        return "auto"
    numbers = np.array([Notation(".,").parse_number(value) for value in values[:1000]], float)
    is_counter = len(values) == len(cells) >= MIN_COUNTER_LENGTH and (np.diff(numbers) == 1).all()
    is_named = ID_NAME.fullmatch(key) and not (numbers % 1 > 0).any()
    return "id" if is_counter or is_named or not is_measurement(values) else "auto"


def _find_captions(cells: Cells, indices: list[int]) -> list[int]:
    """The columns that hold one word in every row, which no other column has."""
    constant_indices = [i for i in indices if (cells.codes[:, i] == cells.codes[0, i]).all()]
    words = {i: cells.values[cells.codes[0, i]] for i in constant_indices}
    words = {
        i: word
        for i, word in words.items()
        if is_word(word) and word not in DEFAULT_MISSING_MARKERS
    }
    if not words or len(cells) < 2:
        return []
    other_values = set(
        cells.select_columns(sorted(set(range(len(cells.names))) - set(words))).values
    )
    return [index for index, word in words.items() if word not in other_values]


def parse_numbers(cells: Cells) -> np.ndarray:
    """A float for each of the distinct values, or NaN. No mark separates thousands here."""
    return np.array(Notation(".,").parse(cells.values, "number"), float)


def _find_pixels(
    cells: Cells, roles: list[str], options: ReaderOptions, source: object
) -> list[int]:
    """No columns, unless their names or the user say so, or adjacent grey levels correlate."""
    candidates = get_indices(roles, "auto")
    if options.kind in ("matrix", "documents") or not candidates:
        return []
    stems = {index: re.sub(r"\d+", "0", normalize_name(cells.names[index])) for index in candidates}
    common_stem = Counter(stems.values()).most_common(1)[0][0]
    is_numbered = "0" in common_stem
    pixels = [index for index in candidates if stems[index] == common_stem or not is_numbered]
    if pixels == candidates and kinds.is_square(len(pixels) - 1):
        pixels = pixels[1:]  # a label comes first
    if options.kind == "images" or kinds.are_pixel_names([cells.names[i] for i in pixels]):
        if not kinds.is_square(len(pixels)):
            raise InputError(
                f"{source} has {len(pixels)} pixels a row, which is no square. Say what the other "
                "columns are in data.columns, or set data.kind to matrix."
            )
        return pixels
    if not (is_numbered and kinds.is_square(len(pixels))):
        return []
    sample = cells.select_rows(slice(1000)).select_columns(pixels)
    levels = np.nan_to_num(parse_numbers(sample))[sample.codes]
    return pixels if kinds.look_like_pictures(levels) else []
