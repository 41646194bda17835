"""How the package's numba kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy"}


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the first run's wait. Loading from the cache raises no such event."""

    given = False

    def on_start(self, compiling: Any) -> None:
        if not self.given and compiling.data["dispatcher"].py_func.__module__.startswith("ruleshift."):
            self.given = True
            logging.getLogger("ruleshift").warning("Compiling the model code for this machine. Later runs reuse it.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())


def compiled(function: Function, keep: bool = True) -> Function:
    """Compile on first use, and `keep` the machine code for later runs."""
    try:
        return numba.njit(cache=keep, **_OPTIONS)(function)
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return numba.njit(**_OPTIONS)(function)
