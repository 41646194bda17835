"""Working out the columns that their tables lack: the features, `correct` and `trial`."""

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing.maps import Map, is_empty, plain_cells
from ruleshift.participants.importing.sources import Source
from ruleshift.participants.reading.other_designs import (
    REWARD_COLUMN,
    refuse_other_designs,
    refuse_probabilistic_reward,
)
from ruleshift.participants.storage.parsing import convert, whole
from ruleshift.participants.wcst import import_cards

_SUSPECT_UNANSWERED = 3  # This many at the start of a table may be practice.


def complete_trials(selected: list[tuple[Source, pd.DataFrame]], mapping: Map, notes: list[str]) -> list[pd.DataFrame]:
    """Each source's selected trials, with all our columns. They are done together, so that they share one deck."""
    cells = pd.concat([trials for _, trials in selected], keys=[source.where for source, _ in selected])
    cells = cells.assign(file=cells.index.get_level_values(0), row=cells.index.get_level_values(1))
    cells = cells.reset_index(drop=True)
    if mapping.task == "wcst":
        cells = import_cards.split_whole_cards(cells, mapping.dimensions)
        import_cards.add_chosen_features(cells)
        import_cards.name_features_apart(cells, notes)
    answered = _is_answered(cells)
    right_answer = _is_right_answer(cells, mapping.task) & answered
    if "correct" in cells:
        cells.loc[~answered & is_empty(cells["correct"]), "correct"] = "0"
    else:
        cells["correct"] = right_answer.map({True: "1", False: "0"})
    _number_trials(cells)

    completed = []
    for (source, _), (_, rows) in zip(selected, cells.groupby("file", sort=False), strict=True):
        trials = rows.drop(columns=["file", "row"]).set_axis(rows["row"].to_numpy())
        _refuse_other_designs(trials, right_answer[rows.index], source, mapping)
        unanswered_at_start = (~answered[rows.index]).cummin().sum()
        if unanswered_at_start >= _SUSPECT_UNANSWERED:
            notes.append(
                f"{source.where} starts with {unanswered_at_start} trials that have no answer. "
                "If they are practice, use [keep]."
            )
        completed.append(trials)
    return completed


def _is_answered(cells: pd.DataFrame) -> pd.Series:
    answered = pd.Series(False, index=cells.index)
    for column in cells.filter(regex="^(chosen_|response$)"):
        answered |= ~is_empty(cells[column])
    return answered


def _is_right_answer(cells: pd.DataFrame, task: str) -> pd.Series:
    if task == "wcst" and "rule" in cells:
        return import_cards.rule_was_chosen(cells)
    if task == "wpt" and "response" in cells and "weather" in cells:
        return plain_cells(cells["response"]) == plain_cells(cells["weather"])
    return pd.Series(False, index=cells.index)


def _number_trials(cells: pd.DataFrame) -> None:
    """Without a column for it, trials are counted in the order of the rows. One that counts from 0 is moved up."""
    runs = [cells[name] for name in ("file", "participant", "session", "task", "phase") if name in cells]
    if "trial" in cells:
        trial = convert(cells, "trial", whole(0, 10**9), "a whole number").astype(int)
        cells["trial"] = (trial + (trial.groupby(runs).transform("min") == 0)).astype(str)
    else:
        cells["trial"] = (cells.groupby(runs).cumcount() + 1).astype(str)


def _refuse_other_designs(trials: pd.DataFrame, right_answer: pd.Series, source: Source, mapping: Map) -> None:
    """Their reward column is checked even if the map leaves it out, unless the map reads it as something else."""
    refuse_other_designs(trials, source.where)
    other_things = {theirs for ours, theirs in mapping.columns.items() if ours != "correct"}
    for name in filter(REWARD_COLUMN.fullmatch, source.cells.columns.difference(list(other_things))):
        if mapping.columns.get("correct") == name:
            compared = trials.assign(correct=right_answer.to_numpy(), **{name: trials["correct"]})
        else:
            compared = trials.assign(**{name: source.column(name)})
        try:
            refuse_probabilistic_reward(compared, name, source.where)
        except RuleshiftError as error:
            raise RuleshiftError(
                f"{error} If every correct answer was rewarded, check how the map gives the answers."
            ) from None
