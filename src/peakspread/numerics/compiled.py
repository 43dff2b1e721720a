"""Decorators that compile the numerical loops."""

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

    Only for loops that store nothing. One that does is compiled twice, and where the arrays happen to lie
    picks the version that runs, so its sums would differ from run to run.
    """
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def inlined(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return _compile(function, inline="always")
