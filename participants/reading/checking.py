"""The trial table: its columns for each task, checked and put in order."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import convert, flag, label, number, one_of, probability, refuse, whole
from ruleshift.participants.wcst.deck import add_features, dimensions
from ruleshift.participants.wpt.labels import check_weather

REQUIRED = {
    "wcst": ("participant", "species", "session", "trial", "rule", "correct"),
    "wpt": ("participant", "task", "trial", "left_sides", "right_sides", "weather", "response", "correct"),
}
GAZE = r"look\d+_s|gaze_lost|blinks|fixation_error_deg|precision_deg"
_OPTIONAL = (
    r"phase|outcome|block|rt_s|source|choice|criterion|chosen_.*|card\d+_.*|schedule|weather_map|p_sun|declared|" + GAZE
)
_LOGGED = """participant species session phase trial attempt block correct outcome rt_s source fixation_onset_s
    stimulus_onset_s dropped_frames rule choice criterion task task_order schedule weather_map left_sides right_sides
    p_sun weather response declared look1_s look2_s look3_s look4_s gaze_lost blinks fixation_error_deg precision_deg
    hold_end_s hold_s window_deg fixation_window_deg reward_ml chosen_color chosen_shape chosen_pattern"""
_LAYOUT = [f"card{card}_{dimension}" for card in (1, 2, 3, 4) for dimension in ("color", "shape", "pattern")]
LOG_COLUMNS = frozenset([*_LOGGED.split(), *_LAYOUT])
"""Every column that the built-in scripts and devices write, and `declared`, which scoring adds."""
_ADDED_BY_BIDS = ("onset", "duration", "trial_type", "response_time", "feedback_onset_s", "delivered_ml")
NO_GROUP = frozenset({"", "na", "n/a"})
LONGEST_RT_S = 600  # no session waits longer for an answer
_LONGEST_MEDIAN_RT_S = 50
WCST_SESSION = ["participant", "session"]
WPT_RUN = ["participant", "session", "task"]


def task_of(columns: Iterable[str], path: Path | str) -> str:
    """Which task a table with these columns holds."""
    names = set(columns)
    missing = {task: [name for name in required if name not in names] for task, required in REQUIRED.items()}
    if not dimensions(names):
        missing["wcst"].append("chosen_<dimension>")
    task = min(missing, key=lambda task: len(missing[task]))
    if missing[task]:
        raise RuleshiftError(f"{path} looks like a {task.upper()} table, but lacks {', '.join(missing[task])}.")
    return task


@cache
def is_read(column: str) -> bool:
    """Whether any analysis uses a column of this name."""
    return column in {*REQUIRED["wcst"], *REQUIRED["wpt"]} or bool(re.fullmatch(_OPTIONAL, column))


def is_ours(column: str) -> bool:
    """Whether we read, log or export a column of this name."""
    return is_read(column) or column in LOG_COLUMNS or column in _ADDED_BY_BIDS


def tidy_wcst(cells: pd.DataFrame, carried: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The checked card-sorting table for these cells, with the `carried` columns as they are."""
    table = _shared_columns(cells)
    table["species"] = one_of(cells, "species", ("human", "monkey"))
    table["choice"] = convert(cells, "choice", whole(1, 99), "a card's number", optional=True).astype("Int64")
    table["criterion"] = convert(cells, "criterion", str, "a criterion", optional=True)
    add_features(table, cells)
    _check_constant(table, ["participant"], "species")
    _drop_false_times(table, table.filter(like="chosen_").notna().any(axis=1), notes)
    return _in_order(table.join(carried), WCST_SESSION)


def tidy_wpt(cells: pd.DataFrame, carried: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The checked weather table for these cells, with the `carried` columns as they are."""
    table = _shared_columns(cells)
    table["species"] = one_of(cells, "species", ("human", "monkey"), optional=True).fillna("human")
    table["weather_map"] = convert(cells, "weather_map", str, "a name", optional=True)
    table["task"] = one_of(cells, "task", ("simple", "complex"))
    table["schedule"] = one_of(cells, "schedule", ("uniform", "interval", "mixed"), optional=True)
    for side in ("left_sides", "right_sides"):
        table[side] = convert(cells, side, whole(3, 7), "a whole number from 3 to 7").astype(int)
    table["weather"] = one_of(cells, "weather", ("sun", "rain"), optional=True)
    table["response"] = one_of(cells, "response", ("sun", "rain"), optional=True)
    table["p_sun"] = convert(cells, "p_sun", probability, "a probability, from 0 to 1", optional=True).astype(float)
    table["declared"] = convert(cells, "declared", flag, "0 or 1", optional=True).astype("Int64")
    answered = table["response"].notna()
    refuse(table, answered & table["weather"].isna(), lambda _: "there is a response, but no weather.")
    refuse(
        table,
        table["correct"] != (answered & (table["response"] == table["weather"])),
        lambda row: f"correct is {row.correct}, but the response is {row.response} and the weather {row.weather}.",
    )
    for column, within in (("schedule", ["participant"]), ("declared", WPT_RUN)):
        _check_constant(table.dropna(subset=column), within, column)
    check_weather(table)
    _drop_false_times(table, answered, notes)
    return _in_order(table.join(carried), WPT_RUN)


def _drop_false_times(table: pd.DataFrame, answered: pd.Series, notes: list[str]) -> None:
    """A trial without an answer has no response time, whatever stands there. Nor is every number a time."""
    times = table["rt_s"].where(answered)
    typical = times.where(times > 0).groupby([table["participant"], table["session"]]).transform("median")
    in_other_units = (typical > _LONGEST_MEDIAN_RT_S) & times.notna()
    impossible = ((times < 0) | (times > LONGEST_RT_S)) & ~in_other_units
    for false, problem in (
        (in_other_units, f"A session's median rt_s is over {_LONGEST_MEDIAN_RT_S}, so these may be milliseconds"),
        (impossible, f"rt_s is negative or over {LONGEST_RT_S} seconds"),
    ):
        if false.any():
            first = table[false].iloc[0]
            notes.append(
                f"Response times left out: {false.sum()}. {problem}, as in {Path(first.file).name}, row {first.row}: "
                f"{first.rt_s:g}."
            )
    table["rt_s"] = times.mask(in_other_units | impossible)


def _shared_columns(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells[["participant", "source", "agent", "file", "row"]].copy()
    refuse(table, table["participant"] == "", lambda _: "participant is empty.")
    _check_constant(table.assign(key=table["participant"].str.casefold()), ["key"], "participant")
    if "group" in cells:
        table["group"] = convert(cells, "group", label, "a group's name", optional=True, missing=NO_GROUP)
        _check_constant(table.dropna(subset="group"), ["participant"], "group")
        table["group"] = table.groupby("participant")["group"].transform("first")
    table["session"] = convert(cells, "session", label, "a session's number or name")
    table["trial"] = convert(cells, "trial", whole(0, 10**9), "a whole number").astype(int)
    table["block"] = convert(cells, "block", label, "a block's number", optional=True)
    table["correct"] = convert(cells, "correct", flag, "0 or 1").astype(int)
    table["rt_s"] = convert(cells, "rt_s", number, "a number of seconds", optional=True).astype(float)
    for column in cells.filter(regex=f"^({GAZE})$"):
        table[column] = convert(cells, column, number, "a number", optional=True).astype(float)
    return table


def _check_constant(table: pd.DataFrame, within: list[str], column: str) -> None:
    firsts = table.groupby(within)[[column, "file"]].transform("first")
    table = table.assign(before=firsts[column], there=firsts["file"])
    refuse(
        table,
        table[column] != table["before"],
        lambda row: f"{column} is {row[column]!r} here, and {row.before!r} elsewhere, in {row.there}.",
    )


def _in_order(table: pd.DataFrame, sequence: list[str]) -> pd.DataFrame:
    """Sort, and refuse a sequence with a trial twice or a trial missing: histories would be wrong."""
    ranks = [
        table[column].map({name: rank for rank, name in enumerate(natsorted(sorted(table[column].unique())))})
        for column in sequence
    ]
    table = table.iloc[np.lexsort([table["trial"], *reversed(ranks)])].reset_index(drop=True)
    before = table.groupby(sequence, sort=False)[["trial", "file", "row"]].shift().add_prefix("last_")
    both = pd.concat([table[[*sequence, "trial", "file", "row"]], before], axis=1)

    def name(row: pd.Series) -> str:
        return ", ".join(f"{column} {row[column]}" for column in sequence)

    refuse(
        both,
        both["trial"] == both["last_trial"],
        lambda row: (
            f"trial {row.trial} of {name(row)} is also in {row.last_file}, row {row.last_row:.0f}. "
            "Remove one, or give it another session or ID."
        ),
    )
    refuse(
        both,
        both["trial"] > both["last_trial"] + 1,
        lambda row: (
            f"the trials of {name(row)} jump from {row.last_trial:.0f} to {row.trial}. "
            "Put the missing rows back, or give the later trials a session of their own."
        ),
    )
    last = ["source", "agent", "file", "row"]
    return table[list(dict.fromkeys([*sequence, "trial", *table.columns.drop(last), *last]))]
