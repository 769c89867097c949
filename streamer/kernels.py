"""The one way that hot loops are compiled. numba is imported at the first call, so that decoding can begin before."""

import contextlib
import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and keep the result on disk where that is possible."""
    return cast(Function, _Kernel(function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._compiled(*arguments, **keywords)

    @property
    def _numba_type_(self) -> Any:
        """Lets other kernels call this one."""
        return self._compiled._numba_type_

    @functools.cached_property
    def _compiled(self) -> Any:
        import numba

        compiled: Any = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(self._function)
        with contextlib.suppress(RuntimeError):  # no folder is writable, so every run compiles
            compiled._cache = _quick_cache()(self._function)
        return compiled


@functools.cache
def _quick_cache() -> type:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class QuickCache(FunctionCache):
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

    return QuickCache


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this machine; later runs start at once")
