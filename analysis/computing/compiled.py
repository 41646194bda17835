"""How the package's numba kernels are compiled, and how their machine code is kept between runs.

numba renews a kernel's cache only when the kernel's own file changes. The machine code also holds the kernels that
it calls and the constants that it reads, which may come from other files. So each cache file here is named after a
fingerprint of all of those. numba still chooses the folder, and so follows ``NUMBA_CACHE_DIR``.
"""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from ruleshift.analysis.computing.fingerprints import code_fingerprint, types_fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy"}


def compiled(function: Function, keep: bool = True) -> Function:
    """Make a function a numba kernel, which is compiled on first use and releases the interpreter's lock.

    With `keep`, the machine code is stored for later runs. That is safe only for a function whose helpers and
    constants all come from its own top-level package, since edits to other packages are not noticed. Closures
    that are made from one definition each need a `__qualname__` of their own, or they replace each other's cache.
    """
    if not keep or numba.config.DISABLE_JIT:
        return numba.jit(**_OPTIONS)(function)
    return cast(Function, _KeptKernel(function, targetoptions=dict(_OPTIONS)))


class _KeptKernel(CPUDispatcher):  # type: ignore[misc]
    """A kernel whose cache files are named ``<module>.<function>@<code fingerprint>.<types fingerprint>-...``."""

    def compile(self, signature: Any) -> Any:
        """Load or compile the kernel for one combination of argument types. numba calls this on first use."""
        with global_compiler_lock:
            name = self.py_func.__qualname__.replace("<", "").replace(">", "")  # As numba does, for Windows.
            current_name = f"{name}@{code_fingerprint(self.py_func, _OPTIONS)}"
            self._cache_as(f"{current_name}.{types_fingerprint(signature)}")
            entry_point = super().compile(signature)
            if self.stats.cache_path and self.stats.cache_misses:
                self._delete_files_of_older_code(name, current_name)
            return entry_point

    def _cache_as(self, name: str) -> None:
        """numba names the cache's files after the function's qualified name, which it reads once."""
        true_name = self.py_func.__qualname__
        self.py_func.__qualname__ = name
        try:
            self.enable_caching()
        except RuntimeError:
            pass  # No cache folder can be written, so the kernel is compiled anew in each run.
        finally:
            self.py_func.__qualname__ = true_name

    def _delete_files_of_older_code(self, name: str, current_name: str) -> None:
        """Other kernels' files stay, and so do those of other versions of Python."""
        module = Path(self.py_func.__code__.co_filename).stem
        python = f"py{sys.version_info.major}{sys.version_info.minor}"
        for file in Path(self.stats.cache_path).glob(f"{module}.{name}[@-]*.{python}*.nb[ci]"):
            if not file.name.startswith(f"{module}.{current_name}."):
                with suppress(OSError):  # Another process may be reading it, or have deleted it.
                    file.unlink()


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the first run's wait. Loading from the cache raises no such event."""

    given = False

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("ruleshift."):
            self.given = True
            logging.getLogger("ruleshift").warning("Compiling the model code for this machine. Later runs reuse it.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
