"""Matrix products whose rounding does not depend on the number of threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _get_controller = threading.RLock(), cache(ThreadpoolController)


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """To one. The limit is the whole process's, so callers hold a lock."""
    with _lock, _get_controller().limit(limits=1, user_api="blas"):
        yield
