"""Fetching MNIST from the first mirror that has it."""

import io
import logging
import queue
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import requests

from complexcell.data.arrays import idx
from complexcell.data.data_format import DataFormat
from complexcell.data.discovery import MNIST
from complexcell.data.images import mnist
from complexcell.data.source import LoadedDataset
from complexcell.errors import InputError
from complexcell.files import write_atomically

ANSWER_SECONDS = 5.0  # for a mirror to start answering, and for any later silence
MAX_DOWNLOAD_BYTES = 2**26  # more than the largest file, even unpacked


class DownloadError(InputError):
    """No mirror gave the files."""


def fetch_mnist(
    directory: Path, mirrors: Sequence[str], bundle: Path, per_class: int | str, seed: int
) -> LoadedDataset:
    """The draw from the files in `directory`, from a mirror, or else from the bundle."""
    logging.getLogger("complexcell").info(obtain_mnist(directory, mirrors, per_class, seed))
    data, summary = mnist.draw_mnist(directory, bundle, per_class, seed), MNIST.build_summary({})
    summary.facts["Split"] = "the source's own training and test sets"
    names = data._replace(
        x_train=np.full(len(data.x_train), ""), x_test=np.full(len(data.x_test), "")
    )
    return LoadedDataset(MNIST.kind, data, names, DataFormat(()), summary)


def obtain_mnist(directory: Path, mirrors: Sequence[str], per_class: int | str, seed: int) -> str:
    """Make sure that `draw_mnist` can give this draw, and say in one line how."""
    damage = ""
    if mnist.is_complete(directory):
        try:
            mnist.read_directory(directory)
        except InputError as error:
            damage = f"{error} "
        else:
            return f"MNIST is already in {directory}."
    try:
        return f"{damage}Downloaded MNIST from {download_mnist(directory, mirrors)}"
    except DownloadError as error:
        if not mnist.bundle_covers(per_class, seed):
            raise DownloadError(f"{damage}{error} {mnist.format_instructions(directory)}") from None
        return f"{damage}{error} Using the bundled draw, which gives identical results."


def download_mnist(directory: Path, mirrors: Sequence[str]) -> str:
    """Put the four verified files in `directory`, all or none. Returns their mirror."""
    failures = []
    for mirror in mirrors:
        try:
            files = {part: _fetch(mirror, part) for part in mnist.NAMES}
        except InputError as error:
            failures.append(str(error).removesuffix("."))
            continue
        for part, content in files.items():
            for path in mnist.find_copies(directory, part) or [
                directory / f"{mnist.NAMES[part]}.gz"
            ]:
                with write_atomically(path) as file:
                    file.write(content)
        return mirror
    raise DownloadError(f"No mirror gave MNIST ({'; '.join(failures) or 'none is listed'}).")


def _fetch(mirror: str, part: str) -> bytes:
    url = f"{mirror.rstrip('/')}/{mnist.NAMES[part]}.gz"
    content = bytearray()
    with _connect(url, mirror) as response:
        if not response.ok:
            raise InputError(f"{url} gave HTTP {response.status_code}.")
        try:
            for chunk in response.iter_content(2**16):
                content += chunk
                if len(content) > MAX_DOWNLOAD_BYTES:
                    raise InputError(f"{url} is far larger than MNIST's file.")
        except requests.RequestException as error:
            raise InputError(f"{url} is truncated: {_cause(error)}.") from None
    mnist.verify(idx.read_stream(io.BufferedReader(io.BytesIO(content)), url), part, url)
    return bytes(content)


def _connect(url: str, mirror: str) -> requests.Response:
    # Requests' timeout covers no name lookup, and starts anew for each of a host's addresses.
    answers: queue.SimpleQueue[requests.Response | Exception] = queue.SimpleQueue()

    def ask() -> None:
        try:
            answers.put(requests.get(url, stream=True, timeout=ANSWER_SECONDS))
        except requests.RequestException as error:
            answers.put(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        answer = answers.get(timeout=ANSWER_SECONDS)
    except queue.Empty:
        answer = requests.Timeout()
    if isinstance(answer, requests.Timeout):
        raise InputError(f"{mirror} did not answer: it timed out after {ANSWER_SECONDS:g} s.")
    if isinstance(answer, Exception):
        raise InputError(f"{mirror} could not be reached: {_cause(answer)}.")
    return answer


def _cause(error: BaseException) -> str:
    """The innermost error, such as a bad certificate. Requests wraps it in three others."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return " ".join(str(error).split()) or type(error).__name__
