"""Using a saved model at once, block by block."""

import signal
import sys
import warnings
import zlib
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from complexcell.commands.table_imputation import impute_blocks
from complexcell.data.data_format import DataFormat
from complexcell.data.new_data import NewData
from complexcell.data.options import ReaderOptions
from complexcell.data.tables.writer import count_guarded_cells, write_table
from complexcell.encoding.cells import Cells
from complexcell.encoding.codecs import TableCodec
from complexcell.encoding.inputs import to_frame
from complexcell.encoding.notation import Notation
from complexcell.errors import InputError, warn
from complexcell.estimators import load
from complexcell.estimators.machine import BoltzmannMachine
from complexcell.files import write_atomically, write_csv

SAMPLE_BLOCK_CELLS = 2**22


def run_command(options: Namespace) -> int:
    """Returns the exit status."""
    warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
    try:
        _check_paths(options)
        model = load(options.model)
        with _open_output(options.output) as file:
            _COMMANDS[options.command](model, options, file)
    except BrokenPipeError:  # the reader has left, as `head` does, and needs no message
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _check_paths(options: Namespace) -> None:
    data_path = getattr(options, "data", None)
    if data_path and not data_path.exists():
        raise InputError(f"{data_path} does not exist.")
    if not (options.output and options.output.is_file()):
        return
    for flag, path in (("--model", options.model), ("--data", data_path)):
        if (
            path
            and path.exists()
            and any(map(path.samefile, [options.output, *options.output.resolve().parents]))
        ):
            raise InputError(
                f"--output {options.output} would overwrite {flag}. Name another file."
            )


def _open_output(path: Path | None) -> AbstractContextManager[BinaryIO]:
    # With `python -u`, sys.stdout.buffer is unbuffered, and would ignore a short write.
    return write_atomically(path) if path else open(sys.stdout.fileno(), "wb", closefd=False)


def _get_data_format(model: BoltzmannMachine) -> DataFormat:
    """As the workflow saved it, or else as the training frame implies it."""
    if model.data_format_:
        return DataFormat.from_json(model.data_format_)
    schema = model.schema_
    notations = [Notation()] * schema.n_columns if schema.dtypes else []
    return DataFormat((schema.n_columns,), list(map(str, schema.labels)), notations=notations)


def _build_codec(model: BoltzmannMachine, data_format: DataFormat) -> TableCodec:
    return data_format.build_codec(model.schema_, model.threshold is not None)


def _open_data(model: BoltzmannMachine, options: Namespace) -> NewData:
    data_format = _get_data_format(model)
    reader_options = ReaderOptions(
        missing=data_format.missing_markers,
        delimiter=options.delimiter,
        decimal=options.decimal,
        header=options.header,
        skip_rows=options.skip_rows,
    )
    codec = _build_codec(model, data_format)
    return NewData(options.data, data_format, codec, reader_options, options.ignore_unknown)


def _write_results(file: BinaryIO, blocks: Iterable[pd.DataFrame]) -> None:
    for index, block in enumerate(blocks):
        write_csv(file, block, has_header=index == 0, float_format="%.9g")


def _write_scores(model: BoltzmannMachine, options: Namespace, file: BinaryIO) -> None:
    def generate_blocks(new_data: NewData) -> Iterator[pd.DataFrame]:
        for ids, x in new_data.read_rows():
            if new_data.data_format.preprocessing and x.dtype.kind == "f":
                # Grey levels are drawn as the test set was, with a seed for each image.
                x = np.array(
                    [np.random.default_rng(zlib.crc32(row)).random(len(row)) < row for row in x]
                )
            yield pd.concat(
                [ids, pd.Series(model.log_likelihood(x), name="log_likelihood")], axis=1
            )

    _write_results(file, generate_blocks(_open_data(model, options)))


def _write_codes(model: BoltzmannMachine, options: Namespace, file: BinaryIO) -> None:
    blocks = (
        pd.concat([ids, pd.DataFrame(model.transform(x)).add_prefix("code")], axis=1)
        for ids, x in _open_data(model, options).read_rows()
    )
    _write_results(file, blocks)


def _write_imputed(model: BoltzmannMachine, options: Namespace, file: BinaryIO) -> None:
    blocks = impute_blocks(model, _open_data(model, options), _build_rng(model, options))
    first, guarded_counts = next(blocks), []

    def generate_frames() -> Iterator[pd.DataFrame]:
        for block in chain([first], blocks):
            guarded_counts.append(count_guarded_cells(block.source.cells))
            yield block.frame

    write_table(file, generate_frames(), first.source.dialect)
    if guarded_count := sum(guarded_counts):
        warn(f"{guarded_count:,} cells got a leading ', so that no spreadsheet evaluates them.")


def _write_samples(model: BoltzmannMachine, options: Namespace, file: BinaryIO) -> None:
    if options.n < 1:
        raise InputError(f"-n must be 1 or more, not {options.n}.")
    data_format = _get_data_format(model)
    codec, titles = _build_codec(model, data_format), data_format.titles
    given, rng = _parse_given(options.given, titles, codec), _build_rng(model, options)
    block_height = SAMPLE_BLOCK_CELLS // model.schema_.layer.n_units + 1
    counts = (min(block_height, options.n - start) for start in range(0, options.n, block_height))
    samples = (model.sample(count, random_state=rng, given=given) for count in counts)
    _write_results(
        file, (pd.DataFrame(codec.format(x), columns=titles, dtype=object) for x in samples)
    )


def _parse_given(entries: list[str], titles: list[str], codec: TableCodec) -> dict[int, object]:
    """The values are read as a row of a table would be."""
    texts = {}
    for entry in entries:
        name = max((name for name in titles if entry.startswith(f"{name}=")), key=len, default=None)
        if name is None:
            raise InputError(
                f"--given {entry} must be NAME=VALUE, with a name such as {titles[0]}."
            )
        texts[titles.index(name)] = entry.removeprefix(f"{name}=")
    if not texts:
        return {}
    row = np.array([[texts.get(index, "") for index in range(len(titles))]], object)
    values, _ = codec.parse(replace(Cells.from_array(row, "--given, row", [1]), names=titles))
    return {index: to_frame(values).iloc[0, index] for index in texts}


def _build_rng(model: BoltzmannMachine, options: Namespace) -> np.random.Generator:
    if options.seed is not None and options.seed < 0:
        raise InputError(f"--seed must be 0 or more, not {options.seed}.")
    return np.random.default_rng(model.random_state if options.seed is None else options.seed)


_COMMANDS = {
    "score": _write_scores,
    "encode": _write_codes,
    "impute": _write_imputed,
    "sample": _write_samples,
}
