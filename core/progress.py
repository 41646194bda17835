"""How long jobs report progress, without knowing who is watching."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Progress = Callable[[str], Callable[[Sequence[Any]], Iterable[Any]]]
"""Given a stage's name, something that walks through its items, as `rich.progress.track` does."""


def silent(stage: str) -> Callable[[Sequence[Any]], Iterable[Any]]:
    return iter
