"""Working out the columns that their tables lack: the task's own, `correct` and `trial`."""

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.importers import importer_for
from ruleshift.participants.importing.maps import Map
from ruleshift.participants.importing.selection import Selection
from ruleshift.participants.importing.sources import Source
from ruleshift.participants.reading.other_designs import (
    REWARD_COLUMN,
    refuse_other_designs,
    refuse_probabilistic_reward,
)
from ruleshift.participants.schema import Schema
from ruleshift.participants.storage.parsing import convert, whole

_SUSPECT_UNANSWERED = 3  # This many at the start of a table may be practice.


def complete_trials(selections: list[Selection], mapping: Map, notes: list[str]) -> list[Selection]:
    """The same trials with all our columns. The tables are completed together, so that they name things alike."""
    importer = importer_for(mapping.task)
    cells = importer.complete(_stacked(selections), mapping, notes)
    answered = importer.is_answered(cells)
    right_answer = importer.is_right_answer(cells)
    was_right = None if right_answer is None else right_answer & answered
    if "correct" in cells:
        cells.loc[~answered & is_empty(cells["correct"]), "correct"] = "0"
    elif was_right is not None:
        cells["correct"] = was_right.map({True: "1", False: "0"})
    _number_trials(cells, importer.schema)

    completed = []
    rows_by_file = cells.groupby("file", sort=False)
    for source, _ in selections:
        rows = rows_by_file.get_group(source.where)
        trials = rows.drop(columns=["file", "row"]).set_axis(rows["row"].to_numpy())
        refuse_other_designs(trials, source.where, mapping.task)
        if was_right is not None:
            _refuse_unearned_rewards(trials, was_right[rows.index], source, mapping)
        _note_unanswered_start(answered[rows.index], source, notes)
        completed.append(Selection(source, trials))
    return completed


def _stacked(selections: list[Selection]) -> pd.DataFrame:
    """All trials in one table, each with the `file` and `row` that it came from."""
    cells = pd.concat([trials for _, trials in selections], keys=[source.where for source, _ in selections])
    cells = cells.assign(file=cells.index.get_level_values(0), row=cells.index.get_level_values(1))
    return cells.reset_index(drop=True)


def _number_trials(cells: pd.DataFrame, schema: Schema) -> None:
    """Without a column for it, trials are counted in the order of the rows. One that counts from 0 is moved up."""
    runs = [cells[name] for name in ("file", *schema.run_keys, "phase") if name in cells]
    if "trial" in cells:
        trial = convert(cells, "trial", whole(0, 10**9), "a whole number").astype(int)
        counts_from_zero = trial.groupby(runs).transform("min") == 0
        trial = trial.mask(counts_from_zero, trial + 1)
    else:
        trial = cells.groupby(runs).cumcount() + 1
    cells["trial"] = trial.astype(str)


def _refuse_unearned_rewards(trials: pd.DataFrame, was_right: pd.Series, source: Source, mapping: Map) -> None:
    """Their reward column is checked even if the map leaves it out, unless the map reads it as something else."""
    read_as_other_things = {theirs for ours, theirs in mapping.columns.items() if ours != "correct"}
    for name in sorted(source.cells.columns):
        if not REWARD_COLUMN.fullmatch(name) or name in read_as_other_things:
            continue
        compared = trials.copy()
        if mapping.columns.get("correct") == name:
            # The map takes the rewards for `correct`, so they are compared with the answers themselves.
            compared["correct"] = was_right.to_numpy()
            compared[name] = trials["correct"]
        else:
            compared[name] = source.column(name)
        try:
            refuse_probabilistic_reward(compared, name, source.where, mapping.task)
        except RuleshiftError as error:
            raise RuleshiftError(
                f"{error} If every correct answer was rewarded, check how the map gives the answers."
            ) from None


def _note_unanswered_start(answered: pd.Series, source: Source, notes: list[str]) -> None:
    before_first_answer = (answered.cumsum() == 0).sum()
    if before_first_answer >= _SUSPECT_UNANSWERED:
        notes.append(
            f"{source.where} starts with {before_first_answer} trials that have no answer. "
            "If they are practice, use [keep]."
        )
