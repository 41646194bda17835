"""Arguments that take one thing or several."""

from collections.abc import Iterable
from typing import Any


def as_list(one_or_several: Any) -> list[Any]:
    """The items of a collection, or a list of just this one thing. A text is one thing."""
    if isinstance(one_or_several, Iterable) and not isinstance(one_or_several, str):
        return list(one_or_several)
    return [one_or_several]
