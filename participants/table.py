"""The trial table: its columns for each task, checked and put in order."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.participants.cells import convert, flag, label, number, one_of, refuse, whole
from ruleshift.participants.errors import RuleshiftError

REQUIRED = {
    "wcst": ("participant", "species", "session", "trial", "rule", "correct"),
    "wpt": ("participant", "task", "trial", "left_sides", "right_sides", "weather", "response", "correct"),
}
WCST_SESSION = ["participant", "session"]
WPT_RUN = ["participant", "session", "task"]
MAX_FEATURES = 200
_ENOUGH_TO_SEE_ALL = 100  # choices, after which a feature that was never chosen is taken for a typing error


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


def dimensions(columns: Iterable[str]) -> list[str]:
    return [name.removeprefix("chosen_") for name in columns if name.startswith("chosen_")]


def feature_columns(columns: Iterable[str], dimension: str) -> list[str]:
    """The chosen feature's column, and those of the cards, for one dimension."""
    return [name for name in columns if re.fullmatch(rf"(chosen|card\d+)_{re.escape(dimension)}", name)]


def features(trials: pd.DataFrame) -> dict[str, list[str]]:
    """The features of each dimension in one participant's WCST trials.

    They are those seen in the trials, if these make a full deck. A few trials without card layouts may not;
    then the features of the table that they came from count.
    """
    chosen = {name: trials[f"chosen_{name}"].astype("category").array for name in dimensions(trials.columns)}
    known = {name: set(column.categories) for name, column in chosen.items()}
    seen = {name: set(column.categories[np.unique(column.codes[column.codes >= 0])]) for name, column in chosen.items()}
    if seen != known:  # the cards may show more
        seen = {name: found for name in known if (found := _seen(trials, name))} or known
        full_deck = len({len(found) for found in seen.values()}) == 1
        if not (full_deck and set(trials["rule"].unique()) <= set().union(*seen.values())):
            seen = {name: known[name] | found for name, found in seen.items()}
    return {name: natsorted(found) for name, found in seen.items()}


def tidy_wcst(cells: pd.DataFrame) -> pd.DataFrame:
    table = _shared_columns(cells)
    table["species"] = one_of(cells, "species", ("human", "monkey"))
    table["rule"] = convert(cells, "rule", label, "the name of a feature")
    table["choice"] = convert(cells, "choice", whole(1, 99), "a card's number", optional=True).astype("Int64")
    table["criterion"] = convert(cells, "criterion", str, "a criterion", optional=True)
    owner: dict[str, str] = {}
    for dimension in dimensions(cells.columns):
        columns = feature_columns(cells.columns, dimension)
        for column in columns:
            table[column] = convert(cells, column, label, "the name of a feature", optional=True)
        names = natsorted(_seen(table, dimension))
        table[columns] = table[columns].astype(pd.CategoricalDtype(names))
        owner.update(dict.fromkeys(names, dimension))
    if len(owner) > MAX_FEATURES:
        raise RuleshiftError(f"{table['file'].iloc[0]} names {len(owner)} features; the limit is {MAX_FEATURES}.")
    _check_choices(table, list(owner))
    _check_constant(table, ["participant"], "species")
    return _in_order(table, WCST_SESSION)


def tidy_wpt(cells: pd.DataFrame) -> pd.DataFrame:
    table = _shared_columns(cells)
    table["task"] = one_of(cells, "task", ("simple", "complex"))
    table["schedule"] = one_of(cells, "schedule", ("uniform", "interval", "mixed"), optional=True)
    for side in ("left_sides", "right_sides"):
        table[side] = convert(cells, side, whole(3, 7), "a whole number from 3 to 7").astype(int)
    table["weather"] = one_of(cells, "weather", ("sun", "rain"), optional=True)
    table["response"] = one_of(cells, "response", ("sun", "rain"), optional=True)
    table["p_sun"] = convert(cells, "p_sun", number, "a probability", optional=True).astype(float)
    table["declared"] = convert(cells, "declared", flag, "0 or 1", optional=True).astype("Int64")
    answered = table["response"].notna()
    refuse(table, answered & table["weather"].isna(), lambda _: "there is a response, but no weather.")
    refuse(
        table,
        table["correct"] != (answered & (table["response"] == table["weather"])),
        lambda row: f"correct is {row.correct}, but the response is {row.response} and the weather {row.weather}.",
    )
    return _in_order(table, WPT_RUN)


def _seen(trials: pd.DataFrame, dimension: str) -> set[str]:
    return {name for column in feature_columns(trials.columns, dimension) for name in trials[column].dropna().unique()}


def _shared_columns(cells: pd.DataFrame) -> pd.DataFrame:
    table = cells[["participant", "source", "agent", "file", "row"]].copy()
    refuse(table, table["participant"] == "", lambda _: "participant is empty.")
    _check_constant(table.assign(key=table["participant"].str.casefold()), ["key"], "participant")
    table["session"] = convert(cells, "session", label, "a session's number or name")
    table["trial"] = convert(cells, "trial", whole(0, 10**9), "a whole number").astype(int)
    table["block"] = convert(cells, "block", label, "a block's number", optional=True)
    table["correct"] = convert(cells, "correct", flag, "0 or 1").astype(int)
    table["rt_s"] = convert(cells, "rt_s", number, "a number of seconds", optional=True).astype(float)
    return table


def _check_choices(table: pd.DataFrame, known: list[str]) -> None:
    names = dimensions(table.columns)
    chosen = table[[f"chosen_{name}" for name in names]].to_numpy(dtype=object)
    given = pd.notna(chosen).sum(axis=1)
    most = pd.Series(given, index=table.index).groupby(table["participant"]).transform("max")
    refuse(table, (given > 0) & (given < most), lambda _: "some chosen features are given, and some are empty.")
    if np.count_nonzero(given) >= _ENOUGH_TO_SEE_ALL:
        refuse(
            table, ~table["rule"].isin(known), lambda row: f"rule is {row.rule!r}; expected one of {', '.join(known)}."
        )
    for first, second in zip(*np.triu_indices(len(names), 1), strict=True):
        refuse(
            table,
            chosen[:, first] == chosen[:, second],
            lambda _: "two dimensions have a feature of the same name, so a rule is ambiguous. Rename them.",
        )
    refuse(
        table,
        table["correct"] != (chosen == table[["rule"]].to_numpy(dtype=object)).any(axis=1),
        lambda row: f"correct is {row.correct}, but the rule {row.rule!r} was {'not ' * row.correct}chosen.",
    )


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
        lambda row: f"trial {row.trial} of {name(row)} is also in {row.last_file}, row {row.last_row:.0f}.",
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
