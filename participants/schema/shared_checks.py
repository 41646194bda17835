"""The checks that the trials of every task pass."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.participants.schema.shared_columns import CORRECT, GAZE, RT_S, SPECIES, TRIAL, find_column
from ruleshift.participants.storage.parsing import convert, label, number, refuse

NO_GROUP = frozenset({"", "na", "n/a"})
LONGEST_RT_S = 600  # No session waits longer for an answer.
ROUNDING = 0.001  # Another table may have rounded the same number by this much.
_LONGEST_MEDIAN_RT_S = 50
_LAST_COLUMNS = ["source", "agent", "file", "row"]


def parse_shared_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """The start of a trial table: whose each trial is, where it came from, and the values that every task has."""
    table = cells[["participant", *_LAST_COLUMNS]].copy()
    refuse(table, table["participant"] == "", lambda _: "participant is empty.", ["participant"])
    # IDs that differ only in case may be one person or two, so they are refused.
    refuse_changes(table.assign(key=table["participant"].str.casefold()), "participant", within=["key"])
    if "group" in cells:
        table["group"] = convert(cells, "group", label, "a group's name", optional=True, missing=NO_GROUP)
        refuse_changes(table.dropna(subset="group"), "group", within=["participant"])
        table["group"] = table.groupby("participant")["group"].transform("first")
    table["session"] = convert(cells, "session", label, "a session's number or name")
    table["trial"] = TRIAL.parse(cells)
    table["block"] = convert(cells, "block", label, "a block's number", optional=True)
    table["correct"] = CORRECT.parse(cells)
    table["rt_s"] = RT_S.parse(cells)
    for name in cells.columns:
        if find_column(GAZE, name):
            table[name] = convert(cells, name, number, "a number", optional=True).astype(float)
    table["species"] = SPECIES.parse(cells).fillna("human")
    return table


def refuse_changes(table: pd.DataFrame, column: str, within: Sequence[str]) -> None:
    """Refuse a `column` that has several values among the rows that agree in the columns `within`."""
    firsts = table.groupby(list(within))[[column, "file"]].transform("first")
    table = table.assign(first_value=firsts[column], first_file=firsts["file"])

    def problem(row: pd.Series) -> str:
        return f"{column} is {row[column]!r} here, and {row.first_value!r} elsewhere, in {row.first_file}."

    refuse(table, table[column] != table["first_value"], problem, [column])


def true_response_times(table: pd.DataFrame, answered: pd.Series, notes: list[str]) -> pd.Series:
    """`rt_s`, without the times of unanswered trials and without numbers that cannot be seconds."""
    times = table["rt_s"].where(answered)
    medians = times.where(times > 0).groupby([table["participant"], table["session"]]).transform("median")
    in_other_units = (medians > _LONGEST_MEDIAN_RT_S) & times.notna()
    impossible = ((times < 0) | (times > LONGEST_RT_S)) & ~in_other_units
    if in_other_units.any():
        problem = f"A session's median rt_s is over {_LONGEST_MEDIAN_RT_S}, so these may be milliseconds"
        notes.append(_times_left_out(table[in_other_units], problem))
    if impossible.any():
        notes.append(_times_left_out(table[impossible], f"rt_s is negative or over {LONGEST_RT_S} seconds"))
    return times.mask(in_other_units | impossible)


def _times_left_out(trials: pd.DataFrame, problem: str) -> str:
    first = trials.iloc[0]
    where = f"{Path(first.file).name}, row {first.row}"
    return f"Response times left out: {len(trials)}. {problem}, as in {where}: {first.rt_s:g}."


def in_order(table: pd.DataFrame, run_keys: Sequence[str]) -> pd.DataFrame:
    """The table sorted by run and trial, with those columns first and each row's origin last."""
    ranks = [_natural_ranks(table[key]) for key in run_keys]
    table = table.iloc[np.lexsort([table["trial"], *reversed(ranks)])].reset_index(drop=True)
    first = [*run_keys, "trial"]
    middle = table.columns.drop([*first, *_LAST_COLUMNS])
    return table[[*first, *middle, *_LAST_COLUMNS]]


def _natural_ranks(column: pd.Series) -> pd.Series:
    """Each value's place in an order in which p2 comes before p10."""
    values = sorted(column.unique())  # This settles ties, such as that of p1 and p01.
    return column.map({value: rank for rank, value in enumerate(natsorted(values))})


def refuse_broken_runs(table: pd.DataFrame, run_keys: Sequence[str]) -> None:
    """Refuse a sorted table in which a run has a trial twice or lacks one, since histories would then be wrong."""
    keys = list(run_keys)
    previous = table.groupby(keys, sort=False)[["trial", "file", "row"]].shift().add_prefix("previous_")
    steps = pd.concat([table[[*keys, "trial", "file", "row"]], previous], axis=1)

    def run(row: pd.Series) -> str:
        return ", ".join(f"{key} {row[key]}" for key in keys)

    def repeated(row: pd.Series) -> str:
        return (
            f"trial {row.trial} of {run(row)} is also in {row.previous_file}, row {row.previous_row:.0f}. "
            "Remove one, or give it another session or ID."
        )

    def skipped(row: pd.Series) -> str:
        return (
            f"the trials of {run(row)} jump from {row.previous_trial:.0f} to {row.trial}. "
            "Put the missing rows back, or give the later trials a session of their own."
        )

    refuse(steps, steps["trial"] == steps["previous_trial"], repeated, [*keys, "trial"])
    refuse(steps, steps["trial"] > steps["previous_trial"] + 1, skipped, [*keys, "trial"])


def values_differ(first: pd.Series, second: pd.Series) -> bool:
    """Whether two equally long columns disagree in a row in which both have a value."""
    if pd.api.types.is_numeric_dtype(first):
        differences = first.to_numpy(float, na_value=np.nan) - second.to_numpy(float, na_value=np.nan)
        return bool((abs(differences) > ROUNDING).any())
    both_given = first.notna().to_numpy() & second.notna().to_numpy()
    return bool((first.to_numpy(object)[both_given] != second.to_numpy(object)[both_given]).any())
