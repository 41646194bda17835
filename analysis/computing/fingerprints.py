"""Short texts that change whenever a kernel's machine code would.

They are made from the code that is loaded, and not from its files, which may have been edited since the import.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.extending import is_jitted


def code_fingerprint(kernel: FunctionType, options: Mapping[str, Any]) -> str:
    """Covers the kernel, the compiler's options, and each function, class and constant that the kernel can reach."""
    description = _Description(package=kernel.__module__.partition(".")[0])
    description.add(kernel)
    return _digest([kernel.__code__.co_firstlineno, options, *description.parts], size=8)


def types_fingerprint(signature: Any) -> str:
    """Covers the types of a call's arguments, with the order of the fields in named tuples, which numba ignores."""
    return _digest([_describe_type(argument) for argument in getattr(signature, "args", signature)], size=4)


def _digest(parts: list[Any], size: int) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=size).hexdigest()


def _describe_type(numba_type: Any) -> Any:
    if isinstance(numba_type, types.BaseNamedTuple):
        members = [_describe_type(member) for member in numba_type.types]
        return numba_type.instance_class.__module__, numba_type.name, numba_type.fields, members
    return str(numba_type)


class _Description:
    """Collects `parts` that describe some values, following references for as long as they stay in one package."""

    def __init__(self, package: str) -> None:
        self.parts: list[Any] = []
        self._package = package
        self._seen: set[Any] = set()

    def add(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            self.parts.append((value.dtype.str, value.shape, value.tobytes()))
        elif isinstance(value, tuple | list):
            self.parts.append((getattr(value, "_fields", None), len(value)))
            for item in value:
                self.add(item)
        elif isinstance(value, frozenset | set):
            self.parts.append(sorted(map(repr, value)))  # A set's own order differs between runs.
        elif isinstance(value, CodeType):
            self.parts.append((value.co_code, value.co_names))
            self.add(value.co_consts)
        elif isinstance(value, ModuleType):
            self.parts.append(value.__name__)
        elif callable(value) and hasattr(value, "__qualname__"):
            self._add_definition(value)
        else:
            self.parts.append(repr(value))

    def _is_ours(self, module_name: str | None) -> bool:
        return (module_name or "").partition(".")[0] == self._package

    def _add_definition(self, value: Any) -> None:
        """A function, kernel, intrinsic or class. Of another package's, only the name counts."""
        module_name = getattr(value, "__module__", None)
        self.parts.append((module_name, value.__qualname__))
        if not self._is_ours(module_name) or value in self._seen:
            return
        self._seen.add(value)
        if isinstance(value, type):
            self.parts.append(getattr(value, "_fields", None))
            self.add([member for member in vars(value).values() if isinstance(member, FunctionType)])
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif is_jitted(value):
            self.add(value.py_func)
        else:
            # An intrinsic also relies on the types and data models that its module registers with numba.
            self.add(inspect.unwrap(value))
            self.add([member for member in vars(sys.modules[value.__module__]).values() if isinstance(member, type)])

    def _add_function(self, function: FunctionType) -> None:
        code = function.__code__
        self.parts.append((code.co_code, code.co_names, code.co_varnames[: code.co_argcount]))
        self.add([constant for constant in code.co_consts if constant is not function.__doc__])
        self.add(function.__defaults__)
        self.add([cell.cell_contents for cell in function.__closure__ or ()])
        self._add_named(list(_names_in(code)), function.__globals__)

    def _add_named(self, names: list[str], namespace: Mapping[str, Any]) -> None:
        """The values that these names have in a module, and in those modules of ours that the names lead to."""
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            self.add(value)
            if isinstance(value, ModuleType) and self._is_ours(value.__name__):
                self._add_named([other for other in names if other != name], vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    """The global names and attributes that some code uses, with those of the functions defined inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
