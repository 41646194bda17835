"""Cards: from cells such as red_star_dots.png or RXH.bmp to a column for each feature."""

import re
from collections import Counter
from itertools import chain, product

import numpy as np
import pandas as pd

from ruleshift.participants.importing.cells import plain_cells
from ruleshift.participants.storage.parsing import MISSING, convert, plain, refuse, whole

WHOLE_CARD = re.compile(r"card\d+|chosen")
_FEATURE_COLUMN = re.compile(r"(?:card\d+|chosen)_(?P<dimension>.+)")
_FOLDER_OR_SUFFIX = re.compile(r"^.*[/\\]|\.[A-Za-z]{3,4}$")
_BETWEEN_DIMENSION_AND_FEATURE = ("", "_", " ", "-", "=", ":", ": ")


def card_parts(cell: str, dimensions: int) -> list[str]:
    """The words of 'images/red_star_dots.png', or the characters of 'RXH.bmp' if there is one a dimension."""
    if cell.casefold() in MISSING:
        return []
    name = _FOLDER_OR_SUFFIX.sub("", cell)
    if re.fullmatch(r"\d{2,}\.0", name):  # A code such as 231 was saved as a decimal number.
        name = name.removesuffix(".0")
    words = re.findall(r"[^\W_]+", name)
    if len(words) == 1 and len(words[0]) == dimensions:
        return list(words[0])
    return words


def split_whole_cards(cells: pd.DataFrame, dimensions: list[str]) -> pd.DataFrame:
    """Replace each column of whole cards by a column for each dimension."""
    whole_cards = [name for name in cells if WHOLE_CARD.fullmatch(name)]
    features: dict[str, pd.Series] = {}
    for column in whole_cards:
        features |= _split_column(cells, column, dimensions)
    return cells.drop(columns=whole_cards).assign(**features)


def _split_column(cells: pd.DataFrame, column: str, dimensions: list[str]) -> dict[str, pd.Series]:
    parts = {cell: card_parts(cell, len(dimensions)) for cell in cells[column].unique()}
    names = ", ".join(dimensions) or "none are given"
    misfits = [cell for cell, found in parts.items() if found and len(found) != len(dimensions)]
    refuse(
        cells,
        cells[column].isin(misfits),
        lambda row: (
            f"{column} is {row[column]!r}; expected a part for each of the map's dimensions ({names}): "
            "a word each, as in red_star_dots, or a character each, as in RXH."
        ),
        [column],
    )
    features = {}
    for index, dimension in enumerate(dimensions):
        feature_of_card = {cell: found[index] if found else "" for cell, found in parts.items()}
        features[f"{column}_{dimension}"] = cells[column].map(feature_of_card)
    return features


def add_chosen_features(cells: pd.DataFrame) -> None:
    """Take the chosen features from `choice` and the cards, where their table does not give them."""
    dimensions = [name.removeprefix("card1_") for name in cells if name.startswith("card1_")]
    lacking = [name for name in dimensions if f"chosen_{name}" not in cells]
    if "choice" not in cells or not lacking:
        return
    cards = len([name for name in cells if re.fullmatch(rf"card\d+_{re.escape(dimensions[0])}", name)])
    choice = convert(cells, "choice", whole(1, cards), f"a card from 1 to {cards}", optional=True)
    # A trial without a choice gets card 0. There is no such card, so its features are empty.
    chosen_card = [card or 0 for card in choice]
    for dimension in lacking:
        layout = cells.reindex(columns=[f"card{card}_{dimension}" for card in range(cards + 1)], fill_value="")
        cells[f"chosen_{dimension}"] = layout.to_numpy()[np.arange(len(cells)), chosen_card]


def features_by_dimension(cells: pd.DataFrame) -> dict[str, set[str]]:
    """The features that occur on any card."""
    features: dict[str, set[str]] = {}
    for column in cells:
        match = _FEATURE_COLUMN.fullmatch(column)
        if match:
            names = {plain(cell) for cell in cells[column].unique()} - MISSING
            features.setdefault(match["dimension"], set()).update(names)
    return features


def shared_features(features: dict[str, set[str]]) -> set[str]:
    """The names that are used in more than one dimension."""
    counts = Counter(chain.from_iterable(features.values()))
    return {name for name, count in counts.items() if count > 1}


def unique_features(features: dict[str, set[str]]) -> set[str]:
    """The names that are used in only one dimension."""
    return set(chain.from_iterable(features.values())) - shared_features(features)


def name_features_apart(cells: pd.DataFrame, notes: list[str]) -> None:
    """Where two dimensions both have a feature 2, name them color_2 and shape_2, on the cards and in the rule."""
    features = features_by_dimension(cells)
    shared = shared_features(features)
    if shared:
        for column in cells:
            match = _FEATURE_COLUMN.fullmatch(column)
            if match:
                names = plain_cells(cells[column])
                cells[column] = cells[column].mask(names.isin(shared), match["dimension"] + "_" + names)
        notes.append(
            f"More than one dimension has a feature named {', '.join(sorted(shared))}, "
            "so these features have their dimension added to their name."
        )
    if "rule" in cells:
        _name_rules(cells, features, shared)


def _spellings_with_dimension(features: dict[str, set[str]], shared: set[str]) -> dict[str, str]:
    """Our name for each way of writing a feature with its dimension, such as 'color 2' or 'color=red'."""
    spellings = {}
    for dimension, names in features.items():
        for name, between in product(names, _BETWEEN_DIMENSION_AND_FEATURE):
            spellings[f"{dimension}{between}{name}"] = f"{dimension}_{name}" if name in shared else name
    for name in unique_features(features):
        spellings.pop(name, None)  # A feature that is itself called color2 stays as it is.
    return spellings


def _name_rules(cells: pd.DataFrame, features: dict[str, set[str]], shared: set[str]) -> None:
    """The rule may name its dimension itself, as in 'color 2', or leave that to the column rule_dimension."""
    spellings = _spellings_with_dimension(features, shared)
    rule = plain_cells(cells["rule"])
    if "rule_dimension" in cells:
        with_dimension = plain_cells(cells["rule_dimension"]) + "_" + rule
        rule = rule.mask(rule.isin(shared) & with_dimension.isin(spellings), with_dimension)

    def problem(row: pd.Series) -> str:
        name = plain(row["rule"])
        dimensions = [dimension for dimension, names in features.items() if name in names]
        return (
            f"rule is {row['rule']!r}, which is a feature of {' and of '.join(dimensions)}. Say which is meant: give "
            f"rule_dimension under [columns], with the values {' or '.join(dimensions)}, or write "
            f'"{name}" = "{dimensions[0]}_{name}" under [values.rule].'
        )

    refuse(cells, rule.isin(shared), problem, ["rule"])
    cells["rule"] = cells["rule"].mask(rule.isin(spellings), rule.map(spellings))


def rule_was_chosen(cells: pd.DataFrame) -> pd.Series:
    """Whether each trial's chosen card has the rule."""
    rule = plain_cells(cells["rule"])
    chosen = pd.Series(False, index=cells.index)
    for column in cells.filter(regex="^chosen_"):
        chosen |= plain_cells(cells[column]) == rule
    return chosen
