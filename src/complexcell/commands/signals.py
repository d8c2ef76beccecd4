"""Ending a process on Ctrl-C or SIGTERM, without a traceback or a partial file."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """The stack unwinds, which removes partial files. The exit status is 128 + the signal."""
    received = [signal.SIGINT]

    def interrupt(number: int, _: object) -> None:
        received.append(signal.Signals(number))
        raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(128 + received[-1]) from None
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
