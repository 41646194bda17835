"""The dimensions and features of a card-sorting table. A stray one would change every fit, so they are checked."""

import re
from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import MISSING, convert, label, refuse

MAX_FEATURES = 200
_ENOUGH_TO_SEE_ALL = 100  # cards chosen or shown, after which a rule that was on none is taken for a typing error
_ENOUGH_TO_SEE_ONE = 30
_RARE = 0.02  # of a participant's choices
_PLACES = re.compile(r"(card|object|option|item|stim(ulus)?|image|key|side|pos(ition)?|loc(ation)?|index|idx)(_.*)?")


def dimensions(columns: Iterable[str]) -> list[str]:
    return [name.removeprefix("chosen_") for name in columns if name.startswith("chosen_")]


def false_dimensions(cells: pd.DataFrame) -> list[str]:
    """Columns of one file, such as chosen_position, that tell which card was chosen and are never the rule."""
    names = dimensions(cells.columns)
    on_cards = [name for name in names if f"card1_{name}" in cells]
    suspects = [f"chosen_{name}" for name in names if name not in on_cards and (on_cards or _PLACES.fullmatch(name))]

    def words(column: str) -> set[str]:
        return {cell.strip().casefold() for cell in cells[column].unique()} - MISSING

    return [column for column in suspects if not words(column) & words("rule")]


def features(trials: pd.DataFrame) -> dict[str, list[str]]:
    """The features of each dimension in one participant's trials.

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


def add_features(table: pd.DataFrame, cells: pd.DataFrame) -> None:
    """Give `table` the rule and, as categories, the features in `cells`."""
    names = dimensions(cells.columns)
    columns = {name: _columns(cells.columns, name) for name in names}
    missing = MISSING - {"none"}  # a fair name for the plain pattern
    table["rule"] = convert(cells, "rule", label, "the name of a feature", missing=missing)
    for column in (column for own in columns.values() for column in own):
        table[column] = convert(cells, column, label, "the name of a feature", optional=True, missing=missing)
    chosen = [f"chosen_{name}" for name in names]
    table.loc[(table[chosen].isna() | (table[chosen] == "none")).all(axis=1), chosen] = None
    known = {name: natsorted(_seen(table, name)) for name in names}
    if (count := sum(map(len, known.values()))) > MAX_FEATURES:
        raise RuleshiftError(f"{table['file'].iloc[0]} names {count} features; the limit is {MAX_FEATURES}.")
    for name in names:
        table[columns[name]] = table[columns[name]].astype(pd.CategoricalDtype(known[name]))
    _check_spelling(table, known)
    _check_choices(table, [feature for own in known.values() for feature in own])
    _check_cards(table)


def _columns(columns: Iterable[str], dimension: str) -> list[str]:
    return [name for name in columns if re.fullmatch(rf"(chosen|card\d+)_{re.escape(dimension)}", name)]


def _seen(trials: pd.DataFrame, dimension: str) -> set[str]:
    return {name for column in _columns(trials.columns, dimension) for name in trials[column].dropna().unique()}


def _check_spelling(table: pd.DataFrame, known: dict[str, list[str]]) -> None:
    """Refuse a rare feature that is never the rule, and gives its dimension more features than another has."""
    person, people = pd.factorize(table["participant"])
    counts = {name: np.zeros((len(people), len(own) + 1), dtype=int) for name, own in known.items()}
    for name in known:
        for column in _columns(table.columns, name):
            np.add.at(counts[name], (person, table[column].cat.codes.to_numpy()), 1)
        counts[name][:, -1] = 0  # empty cells
    sizes = {name: np.count_nonzero(own, axis=1) for name, own in counts.items()}
    fewest = np.min([np.where(size > 0, size, MAX_FEATURES) for size in sizes.values()], axis=0)
    for name, own in counts.items():
        rare = (own > 0) & (own < _RARE * own.sum(axis=1, keepdims=True)) & (sizes[name] > fewest)[:, None]
        rare[:, :-1] &= ~pd.Index(known[name], dtype=object).isin(table["rule"].unique())
        for column in _columns(table.columns, name):
            refuse(
                table,
                rare[person, table[column].cat.codes.to_numpy()],
                lambda row, column=column: f"{column} is {row[column]!r}, which hardly occurs. Is it mistyped?",  # type: ignore[misc]
            )


def _check_choices(table: pd.DataFrame, known: list[str]) -> None:
    chosen = table[[f"chosen_{name}" for name in dimensions(table.columns)]].to_numpy(dtype=object)
    given = pd.notna(chosen).sum(axis=1)
    most = pd.Series(given, index=table.index).groupby(table["participant"]).transform("max")
    refuse(table, (given > 0) & (given < most), lambda _: "some chosen features are given, and some are empty.")
    cards = max(1, len({name.partition("_")[0] for name in table.filter(regex=r"^card\d+_").dropna(axis=1)}))
    if cards * np.count_nonzero(given) >= _ENOUGH_TO_SEE_ALL:
        allowed = ", ".join(known)
        refuse(table, ~table["rule"].isin(known), lambda row: f"rule is {row.rule!r}; expected one of {allowed}.")
    elif np.count_nonzero(given) >= _ENOUGH_TO_SEE_ONE and not table["rule"].isin(known).any():
        refuse(table, given > 0, lambda row: f"rule is {row.rule!r}, and no rule is a feature: {', '.join(known)}.")
    for first, second in combinations(chosen.T, 2):
        refuse(table, first == second, lambda _: "two dimensions have a feature of the same name. Rename them.")
    refuse(
        table,
        table["correct"] != (chosen == table[["rule"]].to_numpy(dtype=object)).any(axis=1),
        lambda row: f"correct is {row.correct}, but the rule {row.rule!r} was {'not ' * row.correct}chosen.",
    )


def _check_cards(table: pd.DataFrame) -> None:
    for column in table.columns:
        if match := re.fullmatch(r"card(\d+)_(.*)", column):
            card, chosen = table[column].cat.codes, table[f"chosen_{match[2]}"].cat.codes
            refuse(
                table,
                (table["choice"].fillna(0).to_numpy(int) == int(match[1])) & (card >= 0) & (card != chosen),
                lambda row: f"choice is {row.choice}, but that card does not have the chosen features.",
            )
