"""The one way that hot loops are compiled."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and keep the result on disk where that is possible."""
    compiled = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable, so every run compiles
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


class _QuickCache(FunctionCache):
    """What `cache=True` uses, except that reading from it does not first load the whole compiler and SciPy.

    That takes longer than annotating a short clip, and compiled code needs only numba's memory runtime.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with contextlib.suppress(OSError):
            if (compiled := self._load_overload(sig, target_context)) is not None:
                return compiled
        _announce()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs only the next run's time
            super().save_overload(sig, data)


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this machine; later runs start at once")
