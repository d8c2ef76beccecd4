"""What a path holds: which of its files are the data, and which format reads them."""

from dataclasses import replace
from pathlib import Path

from complexcell.data.arrays import idx, numpy_files
from complexcell.data.arrays.source import Named, open_arrays, open_sparse_matrix
from complexcell.data.data_format import DataFormat
from complexcell.data.images import mnist
from complexcell.data.images.directories import open_image_directory
from complexcell.data.images.files import find_files, is_image
from complexcell.data.kinds import IMAGES, MATRIX, KindName
from complexcell.data.options import LABEL_KEYWORDS, ReaderOptions
from complexcell.data.source import Contents, Source
from complexcell.data.splits import find_split, name_splits
from complexcell.data.summary import format_list
from complexcell.data.tables.formats import ALIGNMENTS, EXCEL, PARQUET, get_suffix
from complexcell.errors import InputError
lazy from complexcell.data.tables.source import open_tables
lazy from complexcell.encoding.serialization import Json

# Among the files of a directory. One that is named by itself may have any suffix.
TABLES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".amat", *PARQUET, *EXCEL, *ALIGNMENTS)
ARRAYS = (".npy", ".npz")
_NOTES = ("readme", "license", "licence")

# The digits that the workflow downloads. `mnist.draw_mnist` reads them.
MNIST = Source(
    Path("MNIST"),
    [],
    IMAGES,
    "the digits",
    mnist.N_TRAINING,
    lambda: Contents({}, DataFormat(())),
    is_mnist=True,
)


def find_source(path: Path, kind: KindName = "auto", labels: str = "auto", **keys: Json) -> Source:
    """Describe the data at `path`, from the start of each file. `keys` are `ReaderOptions`."""
    keyword = labels.strip().lower()
    options = ReaderOptions(kind, keyword if keyword in LABEL_KEYWORDS else labels, **keys)
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    source = _open_directory(path, options) if path.is_dir() else _open_file(path, options)
    if (options.columns or options.transpose) and not is_table(source.files[0]):
        raise InputError(f"data.columns and data.transpose are for tables, but {path} is none.")
    if options.weights and source.kind is not MATRIX:
        raise InputError(f"Weights are for tables of values, but {path} holds {source.kind.noun}.")
    return source


def is_table(path: Path) -> bool:
    """Whatever a file is, unless its name says otherwise."""
    return path.is_file() and not (
        is_image(path) or get_suffix(path) in ARRAYS or idx.get_set_name(path) is not None
    )


def _open_file(path: Path, options: ReaderOptions) -> Source:
    if is_table(path):
        return open_tables({"all": path}, options)
    if (name := idx.get_set_name(path)) is not None:
        files = [file for file in sorted(path.parent.iterdir()) if idx.get_set_name(file) == name]
        return _open_idx_files(path, [file for file in files if file.is_file()], options)
    if is_image(path):
        raise InputError(f"{path} is one image. To learn from images, name their folder.")
    arrays = _list_arrays(path, is_alone=True)
    is_sparse = {"format", "shape", "data"} <= dict(arrays).keys()
    return open_sparse_matrix(path, options) if is_sparse else open_arrays(path, arrays, options)


def _open_directory(path: Path, options: ReaderOptions) -> Source:
    files = find_files(path)
    data = [
        f for f in files if get_suffix(f) in TABLES + ARRAYS and _get_stem(f).lower() not in _NOTES
    ]
    if idx_files := [file for file in files if idx.get_set_name(file) is not None]:
        source = _open_idx_files(path, idx_files, options)
    elif sum(map(is_image, files)) >= max(1, len(data)):
        return open_image_directory(path, files, options)
    elif len(data) == 1:
        source = _open_file(data[0], options)
    elif data and all(get_suffix(file) in ARRAYS for file in _select_split_files(data)):
        source = open_arrays(
            path, [a for file in _select_split_files(data) for a in _list_arrays(file)], options
        )
    elif any(find_split(_get_stem(file)) == "training" for file in data):
        paths = name_splits({file.name: file for file in _select_split_files(data)}, path)
        source = open_tables({"training": paths["training"]} | paths, options)
    else:
        raise InputError(
            f"{path} should hold images, IDX files, or files with 'train' and 'test' in their "
            f"names, but holds {format_list([file.name for file in files], 5) or 'nothing'}. "
            "To use a single file, name that."
        )
    return replace(source, path=path, skipped=[f for f in files if f not in source.files])


def _open_idx_files(path: Path, files: list[Path], options: ReaderOptions) -> Source:
    # Some downloads wrap each file in a directory of its own name.
    directories = {
        f: f.parent.parent if idx.get_set_name(f.parent) is not None else f.parent for f in files
    }
    sets = {(directories[file], idx.get_set_name(file)): file for file in files}
    if len(sets) > 1:
        raise InputError(
            f"{path} holds several sets of IDX files. Name a file of the one to use, such as "
            f"{format_list(list(sets.values()), 3, ' or ')}."
        )
    named = [(idx.standard_name(file), idx.stored(file)) for file in files]
    is_transposed = named[0][0].startswith("emnist")
    return open_arrays(path, named, options, is_transposed)


def _list_arrays(path: Path, is_alone: bool = False) -> Named:
    """Among several files, the name of a file counts as part of its arrays' names."""
    if get_suffix(path) == ".npy":
        return [("x" if is_alone else _get_stem(path), numpy_files.open_array(path))]
    arrays = numpy_files.open_archive(path).items()
    return [(name if is_alone else f"{_get_stem(path)} {name}", array) for name, array in arrays]


def _select_split_files(files: list[Path]) -> list[Path]:
    return [file for file in files if find_split(_get_stem(file))] or files


def _get_stem(path: Path) -> str:
    return Path(path.stem if path.suffix.lower() == ".gz" else path.name).stem
