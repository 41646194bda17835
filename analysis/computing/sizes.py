"""Lists of sizes, as options take them."""

import re
from collections.abc import Iterable

from ruleshift.core.arguments import as_list
from ruleshift.core.errors import RuleshiftError

Sizes = int | str | Iterable[int]
_NUMBER_OR_RANGE = re.compile(r"\s*(?P<first>\d{1,9})\s*(?:[-–]\s*(?P<last>\d{1,9})\s*)?")


def read_sizes(name: str, given: Sizes, most: int, least: int = 1) -> list[int]:
    """Read the option `name`, given as 4, [1, 4], '1-5' or '1,3-4', into a sorted list."""
    text = ",".join(map(str, as_list(given)))
    sizes: set[int] = set()
    for part in text.split(","):
        numbers = _read_range(part)
        if not numbers or numbers[0] < least or numbers[-1] > most:
            examples = f"{least + 1} or {least}-{least + 2} or {least},{least + 2}"
            raise RuleshiftError(f"{name} is {text!r}; expected numbers from {least} to {most}, as in {examples}.")
        sizes.update(numbers)
    return sorted(sizes)


def _read_range(text: str) -> range:
    """The numbers that '4' or '1-5' stands for. Any other text gives an empty range."""
    match = _NUMBER_OR_RANGE.fullmatch(text)
    if match is None:
        return range(0)
    return range(int(match["first"]), int(match["last"] or match["first"]) + 1)
