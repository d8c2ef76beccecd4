"""What every script shares: its log, its records, and plain messages for users' mistakes."""

import io
import logging
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any, TextIO

from complexcell.commands.quiet import MARK, stop, tell
from complexcell.commands.signals import exit_on_signals
from complexcell.errors import InputError
from workflow.support.records import Records, project_code

CODE = project_code()  # before the job imports the rest, lest an edit meanwhile pass for used


class _Tee(io.TextIOBase):
    def __init__(self, *streams: TextIO) -> None:
        self.streams = streams

    def write(self, text: str) -> int:
        for stream in self.streams:
            with suppress(OSError):  # a full disk must not stop training for the sake of a log
                stream.write(text if stream is sys.__stderr__ else text.replace(MARK, ""))
                stream.flush()
        return len(text)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            _show_warning(record.getMessage())
        else:
            print(record.getMessage(), file=sys.stderr)


def _show_warning(message: Warning | str, *where: Any) -> None:
    """On a line of its own, in the form that the report looks for."""
    print(file=sys.stderr)
    tell(" ".join(["Warning:", *str(message).split()]))


@contextmanager
def logged(snakemake: Any) -> Iterator[None]:
    """Send the block's messages both to the terminal and to the log, and record its outputs."""
    file = Path(snakemake.log[0]).open("wb", buffering=0)  # noqa: SIM115
    with io.TextIOWrapper(file, "utf-8", write_through=True) as log:
        try:
            with exit_on_signals(), redirect_stderr(_Tee(sys.stderr, log)):
                warnings.showwarning = _show_warning
                logging.getLogger("complexcell").addHandler(_Handler())
                logging.getLogger("complexcell").setLevel(logging.INFO)
                yield
            records = Records(Path(snakemake.config["results_dir"]), CODE)
            records.save(snakemake.output, snakemake.params.origin, snakemake.input)
        except (InputError, OSError) as error:
            print(f"Error: {error}", file=_Tee(log))
            stop(error)
        except Exception as error:
            traceback.print_exc(file=log)
            tell(f"Error: {type(error).__name__}: {error}. {snakemake.log[0]} shows where.")
            raise
        print("Wrote", *snakemake.output, file=_Tee(log))
