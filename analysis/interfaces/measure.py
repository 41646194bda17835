"""One number for a participant in a condition."""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import pandas as pd

from ruleshift.core.errors import RuleshiftError

_ID = re.compile(r"[^\s,\"]+")


@dataclass(frozen=True)
class Cell:
    """Where a measure stands in the table of an analysis.

    Parameters
    ----------
    analysis : callable
        Makes the table from a task's results. The table has the results' ``condition_keys`` among its columns.
    column : str
        The column that holds the value.
    where : dict of str to object
        The value that other columns have in the measure's rows. None stands for an empty cell. At most one row
        may match for each participant and condition.
    interval : tuple of str, optional
        The two columns that hold the ends of the value's 95% interval.
    """

    analysis: Callable[[Any], pd.DataFrame]
    column: str
    where: Mapping[str, object] = field(default_factory=dict, hash=False)
    interval: tuple[str, str] | None = None


@dataclass(frozen=True, repr=False)
class Measure:
    """One number for a participant in a condition.

    Parameters
    ----------
    id : str
        The fixed name by which tables, tests and scripts refer to it, such as ``"win_stay"``. It has no spaces,
        commas or quotation marks.
    name : str
        What figures and sentences call it. Changing the name changes no number.
    unit : str
        Such as ``"trials"``, ``"s"`` or ``"share"``.
    score : callable or Cell
        A function that is given one participant's trials in one condition, as a DataFrame, and returns a number,
        or NaN where there is none. A built-in measure names a cell of an analysis's table instead.
    meaning : str
        A sentence for tables/measure_definitions.csv. By default it is the name.
    task : str, optional
        The name of the task that it belongs to. A measure that is passed to `analyze` needs this only if the data
        hold several tasks.
    tested : bool
        Whether groups are compared on it.
    needs_fit : bool
        Whether it comes from a fitted model, and so is left out when nothing is fitted.

    Examples
    --------
    >>> Measure("median_rt_s", "Median response time", "s", lambda trials: trials["rt_s"].median())
    <Measure median_rt_s: Median response time (s)>
    """

    id: str
    name: str
    unit: str
    score: Callable[[pd.DataFrame], float] | Cell
    _: KW_ONLY
    meaning: str = ""
    task: str | None = None
    tested: bool = True
    needs_fit: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not _ID.fullmatch(self.id):
            raise RuleshiftError(
                f"A measure's ID is {self.id!r}; expected text without spaces, commas or quotation marks, "
                "such as 'win_stay'."
            )
        for part, text in (("name", self.name), ("unit", self.unit), ("meaning", self.meaning)):
            if not isinstance(text, str):
                raise RuleshiftError(f"The {part} of the measure {self.id} is {text!r}; expected text.")
        if not callable(self.score) and not isinstance(self.score, Cell):
            raise RuleshiftError(
                f"The score of the measure {self.id} is a {type(self.score).__name__}; expected a function of one "
                "participant's trials."
            )

    def __repr__(self) -> str:
        return f"<Measure {self.id}: {self.name} ({self.unit})>"
