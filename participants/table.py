"""The trial table: its columns for each task, checked and put in order."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.participants.cells import convert, flag, label, number, one_of, probability, refuse, whole
from ruleshift.participants.deck import add_features, dimensions
from ruleshift.participants.errors import RuleshiftError

REQUIRED = {
    "wcst": ("participant", "species", "session", "trial", "rule", "correct"),
    "wpt": ("participant", "task", "trial", "left_sides", "right_sides", "weather", "response", "correct"),
}
GAZE = r"look\d+_s|gaze_lost|blinks|fixation_error_deg|precision_deg"
_OPTIONAL = (
    r"phase|outcome|block|rt_s|source|choice|criterion|chosen_.*|card\d+_.*|schedule|weather_map|p_sun|declared|" + GAZE
)
WCST_SESSION = ["participant", "session"]
WPT_RUN = ["participant", "session", "task"]


def task_of(columns: Iterable[str], path: Path) -> str:
    """Which task a table with these columns holds."""
    names = set(columns)
    missing = {task: [name for name in required if name not in names] for task, required in REQUIRED.items()}
    if not dimensions(names):
        missing["wcst"].append("chosen_<dimension>")
    task = min(missing, key=lambda task: len(missing[task]))
    if missing[task]:
        raise RuleshiftError(f"{path} looks like a {task.upper()} table, but lacks {', '.join(missing[task])}.")
    return task


def is_read(column: str) -> bool:
    """Whether any analysis uses a column of this name."""
    return column in {*REQUIRED["wcst"], *REQUIRED["wpt"]} or bool(re.fullmatch(_OPTIONAL, column))


def tidy_wcst(cells: pd.DataFrame) -> pd.DataFrame:
    table = _shared_columns(cells)
    table["species"] = one_of(cells, "species", ("human", "monkey"))
    table["choice"] = convert(cells, "choice", whole(1, 99), "a card's number", optional=True).astype("Int64")
    table["criterion"] = convert(cells, "criterion", str, "a criterion", optional=True)
    add_features(table, cells)
    _check_constant(table, ["participant"], "species")
    return _in_order(table, WCST_SESSION)


def tidy_wpt(cells: pd.DataFrame) -> pd.DataFrame:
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
    return _in_order(table, WPT_RUN)


def _shared_columns(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells[["participant", "source", "agent", "file", "row"]].copy()
    refuse(table, table["participant"] == "", lambda _: "participant is empty.")
    _check_constant(table.assign(key=table["participant"].str.casefold()), ["key"], "participant")
    if "group" in cells:
        table["group"] = convert(
            cells, "group", label, "a group's name", optional=True, missing=frozenset({"", "na", "n/a"})
        )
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
    table = table.assign(before=table.groupby(within)[column].transform("first"))
    refuse(
        table,
        table[column] != table["before"],
        lambda row: f"{column} is {row[column]!r} here, and {row.before!r} elsewhere. Make them agree.",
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
