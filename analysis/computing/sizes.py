"""Lists of sizes, as options take them."""

import re
from collections.abc import Iterable

from ruleshift.core.errors import RuleshiftError

Sizes = int | str | Iterable[int]


def read_sizes(name: str, given: Sizes, most: int, least: int = 1) -> list[int]:
    """Read 4, [1, 4], '1-5' or '1,3-4'."""
    text = ",".join(map(str, given)) if not isinstance(given, str) and isinstance(given, Iterable) else str(given)
    sizes: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        if not (match and least <= int(match[1]) <= int(match[2] or match[1]) <= most):
            examples = f"{least + 1} or {least}-{least + 2} or {least},{least + 2}"
            raise RuleshiftError(f"{name} is {text!r}; expected numbers from {least} to {most}, as in {examples}.")
        sizes.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(sizes)
