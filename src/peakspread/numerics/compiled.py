"""Decorators that compile numerical loops with numba. A function so compiled is called a *kernel*.

A kernel is compiled at its first call, once for each set of argument types, and then cached on disk.
It checks no bounds, and a division by zero in it gives inf or NaN, as in NumPy.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _ExpendableCache(FunctionCache):  # type: ignore[misc]
    """A cache only saves time, so one that is damaged or cannot be written must not stop a run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which is slow and not needed for loading.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise any error
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def _compile(function: Function, **options: Any) -> Function:
    """Compile with numba's `options`, on top of those that all kernels share."""
    # Kernels are serial and release the GIL; `threads.map_blocks` spreads them over the cores.
    # numba's own thread pools do not survive both a fork and two calling threads.
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # with no writable folder, each process compiles for itself
        compiled._cache = _ExpendableCache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile with IEEE arithmetic, so sums equal those of a plain loop."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile with freedom to reorder sums, which lets them use vector instructions.

    Use it only where the summing loop writes to no array. A loop that does is compiled in two versions, and
    the arrays' addresses decide which one runs, so its sums would differ from run to run.
    """
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return _compile(function, inline="always")
