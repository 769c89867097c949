"""Keeps BLAS to one thread while a second is analysed.

The matrices are small, so more threads gain nothing, and afterwards they spin on cores that the decoder needs.
"""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

_lock = threading.Lock()
_users = 0
_limit = contextlib.ExitStack()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """The setting is the whole process's, so the last thread to leave puts the caller's own back."""
    global _users
    with _lock:
        if not _users and os.environ.get("OPENBLAS_NUM_THREADS") != "1":
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
