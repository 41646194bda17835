"""What an import asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from enum import IntEnum
from typing import ClassVar

import pandas as pd

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.column_names import Patterns
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.maps import Map
from ruleshift.participants.schema import Schema


class Resemblance(IntEnum):
    """How much the names of a table's columns suggest a task. A map is suggested for the task with the most."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    VERY_LIKELY = 3
    CERTAIN = 4


class Importer(ABC):
    """All that is particular to one task in converting tables, and in suggesting a map for them."""

    marker: str
    """A row in which this column of ours is empty is not a trial. It is "" if the task has no such column."""
    usual_names: ClassVar[Mapping[str, Patterns]] = {}
    """What labs call the task's columns, by our names for them."""
    columns_hint: str
    """The columns that a map needs, in words, for a map whose task is still open."""
    constants_hint: str = ""
    """Likewise, the constants that it usually needs."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    # Converting. The cells are text, under our names.

    def is_answer(self, column: str) -> bool:
        """Whether this column of ours holds what the participant answered."""
        return bool(self.schema.answer_columns([column]))

    def complete(self, cells: pd.DataFrame, mapping: Map, notes: list[str]) -> pd.DataFrame:
        """The trials of all their tables, with the task's columns that can be worked out from the others."""
        return cells

    def is_answered(self, cells: pd.DataFrame) -> pd.Series:
        """Whether each completed trial has an answer."""
        answered = pd.Series(False, index=cells.index)
        for column in self.schema.answer_columns(cells.columns):
            answered |= ~is_empty(cells[column])
        return answered

    def is_right_answer(self, cells: pd.DataFrame) -> pd.Series | None:
        """Whether each completed trial has the right answer. None if the importer has no way to tell."""
        return None

    # Suggesting a map. The columns have their names, and the values are as `plain_cells` gives them.

    @abstractmethod
    def resemblance(self, names: Collection[str]) -> Resemblance:
        """How much a table with these columns looks like one of this task."""

    @abstractmethod
    def suggest(self, draft: Draft, trials: pd.DataFrame, where: str) -> bool:
        """Write the lines for the task's columns and for `correct`. Return whether rows may be aborted attempts."""
