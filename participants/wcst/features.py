"""The dimensions and features of a card-sorting table. A stray one would change every fit, so they are checked."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import MISSING, convert, label, refuse

MAX_FEATURES = 200
_ENOUGH_TO_SEE_ALL = 100  # cards chosen or shown, after which a rule that was on none is taken for a typing error
_ENOUGH_TO_SEE_ONE = 30  # choices, after which at least one rule must have been among the features
_RARE = 0.02  # of a participant's features in one dimension
_NO_FEATURE = MISSING - {"none"}  # "none" is a fair name for the plain pattern.
_PLACES = re.compile(r"(card|object|option|item|stim(ulus)?|image|key|side|pos(ition)?|loc(ation)?|index|idx)(_.*)?")


def dimensions(columns: Iterable[str]) -> list[str]:
    """The dimensions that a table with these columns has."""
    return [name.removeprefix("chosen_") for name in columns if name.startswith("chosen_")]


def false_dimensions(cells: pd.DataFrame) -> list[str]:
    """Columns of one file, such as chosen_position, that tell which card was chosen and are never the rule."""
    names = dimensions(cells.columns)
    on_cards = [name for name in names if f"card1_{name}" in cells]
    if on_cards:
        suspects = [f"chosen_{name}" for name in names if name not in on_cards]
    else:
        suspects = [f"chosen_{name}" for name in names if _PLACES.fullmatch(name)]

    def words(column: str) -> set[str]:
        return {cell.strip().casefold() for cell in cells[column].unique()} - MISSING

    return [column for column in suspects if words(column).isdisjoint(words("rule"))]


def features(trials: pd.DataFrame) -> dict[str, list[str]]:
    """The features of each dimension in one participant's trials.

    They are those seen in the trials, if these make a full deck. A few trials without card layouts may not;
    then the features of the table that they came from count.
    """
    in_table = {}
    chosen = {}
    for dimension in dimensions(trials.columns):
        column = trials[f"chosen_{dimension}"].astype("category").array
        in_table[dimension] = set(column.categories)
        chosen[dimension] = set(column.categories[np.unique(column.codes[column.codes >= 0])])
    deck = in_table if chosen == in_table else _deck_seen(trials, in_table)
    return {dimension: natsorted(names) for dimension, names in deck.items()}


def _deck_seen(trials: pd.DataFrame, in_table: dict[str, set[str]]) -> dict[str, set[str]]:
    """The deck of a participant who did not choose every feature of the table. The cards may show more."""
    seen = {dimension: _features_seen(trials, dimension) for dimension in in_table}
    seen = {dimension: names for dimension, names in seen.items() if names}
    if not seen:
        return in_table
    are_equally_many = len({len(names) for names in seen.values()}) == 1
    include_every_rule = set(trials["rule"].unique()) <= set().union(*seen.values())
    if are_equally_many and include_every_rule:
        return seen
    return {dimension: in_table[dimension] | names for dimension, names in seen.items()}


def add_features(table: pd.DataFrame, cells: pd.DataFrame) -> None:
    """Give `table` the rule and, as categories, the features in `cells`."""
    names = dimensions(cells.columns)
    table["rule"] = convert(cells, "rule", label, "the name of a feature", missing=_NO_FEATURE)
    for dimension in names:
        for column in _columns_of(cells, dimension):
            table[column] = convert(cells, column, label, "the name of a feature", optional=True, missing=_NO_FEATURE)

    chosen = _chosen_columns(table)
    nothing_was_chosen = (table[chosen].isna() | (table[chosen] == "none")).all(axis=1)
    table.loc[nothing_was_chosen, chosen] = None

    deck = {dimension: natsorted(_features_seen(table, dimension)) for dimension in names}
    count = sum(len(found) for found in deck.values())
    if count > MAX_FEATURES:
        raise RuleshiftError(f"{table['file'].iloc[0]} names {count} features; the limit is {MAX_FEATURES}.")
    for dimension in names:
        columns = _columns_of(table, dimension)
        table[columns] = table[columns].astype(pd.CategoricalDtype(deck[dimension]))


def check_features(table: pd.DataFrame) -> None:
    """Refuse features that look mistyped, or that contradict the rule, `correct` or `choice`."""
    deck = {dimension: list(table[f"chosen_{dimension}"].cat.categories) for dimension in dimensions(table.columns)}
    chosen = table[_chosen_columns(table)].to_numpy(dtype=object)  # trials x dimensions
    given_counts = pd.notna(chosen).sum(axis=1)
    _check_spelling(table, deck)
    _check_choices_are_whole(table, given_counts)
    _check_rules(table, deck, answered=given_counts > 0)
    _check_correct(table, chosen)
    _check_cards(table)


def _chosen_columns(table: pd.DataFrame) -> list[str]:
    return [f"chosen_{dimension}" for dimension in dimensions(table.columns)]


def _columns_of(table: pd.DataFrame, dimension: str) -> list[str]:
    return [name for name in table.columns if re.fullmatch(rf"(chosen|card\d+)_{re.escape(dimension)}", name)]


def _features_seen(trials: pd.DataFrame, dimension: str) -> set[str]:
    seen = set()
    for column in _columns_of(trials, dimension):
        seen.update(trials[column].dropna().unique())
    return seen


def _check_spelling(table: pd.DataFrame, deck: dict[str, list[str]]) -> None:
    """Refuse a rare feature that is never the rule, and gives its dimension more features than another has."""
    person = pd.factorize(table["participant"])[0]
    counts = {dimension: _feature_counts(table, dimension, person) for dimension in deck}
    sizes = {dimension: np.count_nonzero(counts[dimension], axis=1) for dimension in deck}
    # For each participant, the size of the smallest dimension that they have at all.
    smallest = np.min([np.where(size > 0, size, MAX_FEATURES) for size in sizes.values()], axis=0)
    rules = table["rule"].unique()

    for dimension, count in counts.items():
        is_rare = (count > 0) & (count < _RARE * count.sum(axis=1, keepdims=True))
        has_too_many = sizes[dimension] > smallest
        is_suspect = is_rare & has_too_many[:, None]
        is_suspect[:, :-1] &= ~pd.Index(deck[dimension], dtype=object).isin(rules)
        for column in _columns_of(table, dimension):
            codes = table[column].cat.codes.to_numpy()
            refuse(table, is_suspect[person, codes], partial(_mistyped, column), [column])


def _feature_counts(table: pd.DataFrame, dimension: str, person: np.ndarray) -> np.ndarray:
    """How often each participant met each feature. A last column of zeros stands for the empty cells' code, -1."""
    n_features = len(table[f"chosen_{dimension}"].cat.categories)
    counts = np.zeros((person.max() + 1, n_features + 1), dtype=int)
    for column in _columns_of(table, dimension):
        np.add.at(counts, (person, table[column].cat.codes.to_numpy()), 1)
    counts[:, -1] = 0
    return counts


def _mistyped(column: str, row: pd.Series) -> str:
    return f"{column} is {row[column]!r}, which hardly occurs. Is it mistyped?"


def _check_choices_are_whole(table: pd.DataFrame, given_counts: np.ndarray) -> None:
    """A trial gives the chosen feature in all of its participant's dimensions, or in none."""
    most = pd.Series(given_counts, index=table.index).groupby(table["participant"]).transform("max")
    is_partial = (given_counts > 0) & (given_counts < most)
    refuse(table, is_partial, lambda _: "some chosen features are given, and some are empty.")


def _check_rules(table: pd.DataFrame, deck: dict[str, list[str]], answered: np.ndarray) -> None:
    """Refuse a rule that is no feature, if the table is long enough to have shown that feature."""
    known = [feature for names in deck.values() for feature in names]
    listed = ", ".join(known)
    is_feature = table["rule"].isin(known)
    full_layouts = table.filter(regex=r"^card\d+_").dropna(axis=1)
    cards_a_trial = max(1, len({name.partition("_")[0] for name in full_layouts.columns}))
    n_answers = np.count_nonzero(answered)
    if cards_a_trial * n_answers >= _ENOUGH_TO_SEE_ALL:
        refuse(table, ~is_feature, lambda row: f"rule is {row.rule!r}; expected one of {listed}.", ["rule"])
    elif n_answers >= _ENOUGH_TO_SEE_ONE and not is_feature.any():
        refuse(table, answered, lambda row: f"rule is {row.rule!r}, and no rule is a feature: {listed}.", ["rule"])


def _check_correct(table: pd.DataFrame, chosen: np.ndarray) -> None:
    for first, second in combinations(chosen.T, 2):
        is_ambiguous = first == second
        refuse(table, is_ambiguous, lambda _: "two dimensions have a feature of the same name. Rename them.")

    def problem(row: pd.Series) -> str:
        happened = "was not chosen" if row.correct else "was chosen"
        return f"correct is {row.correct}, but the rule {row.rule!r} {happened}."

    rule_was_chosen = (chosen == table[["rule"]].to_numpy(dtype=object)).any(axis=1)
    refuse(table, table["correct"] != rule_was_chosen, problem, ["correct", "rule"])


def _check_cards(table: pd.DataFrame) -> None:
    """The card whose number is in `choice` has the chosen features."""
    choice = table["choice"].fillna(0).to_numpy(int)
    for column in table.columns:
        match = re.fullmatch(r"card(\d+)_(.*)", column)
        if match is None:
            continue
        card, dimension = match.groups()
        on_card = table[column].cat.codes
        chosen = table[f"chosen_{dimension}"].cat.codes
        refuse(
            table,
            (choice == int(card)) & (on_card >= 0) & (on_card != chosen),
            lambda row: f"choice is {row.choice}, but that card does not have the chosen features.",
            ["choice"],
        )
