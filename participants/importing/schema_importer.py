"""The importer of a task that has none of its own. It knows only what the task's schema says."""

from collections.abc import Collection

import pandas as pd
from natsort import natsorted

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.importer import Importer, Resemblance
from ruleshift.participants.importing.maps import Map
from ruleshift.participants.importing.suggest_answers import ask_about_timeouts
from ruleshift.participants.schema import Column, Schema
from ruleshift.participants.schema.shared_columns import CORRECT
from ruleshift.participants.storage.parsing import MISSING, ColumnError

_TELLING_NAMES = 3  # Fewer names than this, such as choice alone, could be those of any task.
_MOST_CODES = 16


class SchemaImporter(Importer):
    """It works out no column, and suggests only those of their columns that have our names."""

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)
        self._columns = [column for column in schema.columns if column.read]
        self._required = [column for column in self._columns if column.required]
        never_empty = [column.name for column in self._required if not (column.may_be_empty or column.is_family)]
        self.marker = never_empty[0] if never_empty else ""
        self.columns_hint = f"{', '.join(column.name for column in self._required)} and correct. Optional: trial, rt_s"

    def complete(self, cells: pd.DataFrame, mapping: Map, notes: list[str]) -> pd.DataFrame:
        """A schema does not say which other columns follow from the answer, so the user is told of likely ones."""
        if not self.schema.answer_columns(cells.columns):
            return cells
        unanswered = cells[~self.is_answered(cells)]
        for column in self._columns:
            if not column.may_be_empty:
                continue
            for name in column.names_among(cells.columns):
                filled = (~is_empty(unanswered[name])).sum()
                if filled:
                    notes.append(
                        f"{name} has a value on {filled} trials without an answer. If it describes the answer, "
                        "empty those cells in their tables."
                    )
        return cells

    def resemblance(self, names: Collection[str]) -> Resemblance:
        if not all(column.names_among(names) for column in self._required):
            return Resemblance.NONE
        return Resemblance.CERTAIN if len(self._required) >= _TELLING_NAMES else Resemblance.POSSIBLE

    def suggest(self, draft: Draft, trials: pd.DataFrame, where: str) -> bool:
        if "block" in trials:
            draft.column("block", "block")
        for column in self._columns:
            for name in column.names_among(trials.columns):
                draft.column(name, name)
                _ask_about_values(draft, column.named(name) or column, trials[name])
        if "correct" in trials:
            draft.column("correct", "correct")
            _ask_about_values(draft, CORRECT, trials["correct"])
        else:
            draft.ask("columns", "correct", "the column that says whether the answer was correct")
        task_columns = [name for name in trials if self.schema.column(name) in self.schema.columns]
        ask_about_timeouts(draft, trials, self.is_answered(trials), explained=task_columns)
        return False


def _ask_about_values(draft: Draft, column: Column, cells: pd.Series) -> None:
    """Ask what each of their values means that the column does not allow."""
    values = natsorted(set(cells) - MISSING)
    if column.kind == "number" or len(values) > _MOST_CODES:
        return  # These are no codes. The import will name any cell that is wrong.
    wrong = [value for value in values if not _allows(column, value)]
    # If some numbers are out of range, all may be codes: 0 and 1 for 1 and 2, say.
    are_codes = bool(wrong) and all(value.isdigit() for value in values)
    for value in values if are_codes else wrong:
        draft.ask(f"values.{column.name}", value, _allowed_values(column))


def _allows(column: Column, value: str) -> bool:
    try:
        column.parse(pd.DataFrame({column.name: [value], "file": "", "row": 0}))
    except ColumnError:
        return False
    return True


def _allowed_values(column: Column) -> str:
    if isinstance(column.allowed, tuple):
        allowed = f"one of {', '.join(column.allowed)}"
    elif isinstance(column.allowed, range):
        allowed = f"from {column.allowed[0]} to {column.allowed[-1]}"
    elif column.allowed is bool:
        allowed = "0 or 1"
    else:
        allowed = column.meaning.rstrip(".")
    return f'{allowed}, or "" for none' if column.may_be_empty else allowed
