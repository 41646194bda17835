"""What the shared code asks about a task's trial table, and where each task's answers are found."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ruleshift.core.task_parts import TaskParts


@dataclass(frozen=True)
class Column:
    """One column of a trial table."""

    name: str
    meaning: str


@dataclass(frozen=True)
class Schema:
    """A task's trial table."""

    name: str
    title: str
    columns: Sequence[Column]
    run_keys: Sequence[str] = ("participant", "session")
    """The columns that identify one run of consecutive trials."""

    @property
    def required(self) -> list[str]:
        """The columns that every table of this task has."""
        return list(_REQUIRED[self.name])

    def answered(self, trials: pd.DataFrame) -> pd.Series:
        """Whether each trial of a checked table has an answer."""
        return trials.filter(regex="^(chosen_|response$)").notna().any(axis=1)


_REQUIRED = {
    "wcst": ("participant", "species", "session", "trial", "rule", "correct"),
    "wpt": ("participant", "task", "trial", "left_sides", "right_sides", "weather", "response", "correct"),
}
SCHEMAS = TaskParts[Schema](
    "SCHEMA", {"wcst": "ruleshift.participants.wcst.schema", "wpt": "ruleshift.participants.wpt.schema"}
)
