"""How long jobs report progress, without knowing who is watching."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Progress = Callable[[str], Callable[[Sequence[Any]], Iterable[Any]]]
"""Use it as ``for item in progress("Fitting")(items)``. It can then show how far that stage has come."""


def silent(stage: str) -> Callable[[Sequence[Any]], Iterable[Any]]:
    """The `Progress` that shows nothing."""
    return iter
