"""Recognising a table of the classic card-sorting test, whose rule is a dimension and not a feature."""

import re

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.words import first_words

_RULE_COLUMN = re.compile(r".*(rule|feature|dimension|category).*|target|(sort|match)(ing)?_?(by|on)")
_FEATURE_COLUMN = re.compile(r"(?:chosen|card\d+)_(.+)")
_CLASSIC_DIMENSIONS = {"color", "colour", "shape", "form", "number", "count", "quantity"}
_CLASSIC_INITIALS = {"c", "f", "s", "n"}


def refuse_classic_card_sorting(cells: pd.DataFrame, where: str) -> None:
    """Refuse a table of text whose rules name dimensions. It may have any columns."""
    columns = [str(name) for name in cells.columns]
    if "left_sides" in columns:  # A weather table may describe its own rule.
        return
    rules = _rules(cells, columns)
    feature_columns = [name for name in columns if _FEATURE_COLUMN.fullmatch(name)]
    dimensions = _CLASSIC_DIMENSIONS | {name.partition("_")[2] for name in feature_columns}
    are_names = bool(rules) and rules <= dimensions
    are_initials = len(rules) >= 3 and rules <= _CLASSIC_INITIALS
    if (are_names or are_initials) and rules.isdisjoint(first_words(cells, feature_columns)):
        raise RuleshiftError(
            f"{where}: the rule names a dimension ({', '.join(sorted(rules))}), as in the classic card-sorting test, "
            "where a card is matched to a pile. That is another design, and is not supported. In the task that "
            "ruleshift analyses, the rule is one feature, such as red."
        )


def _rules(cells: pd.DataFrame, columns: list[str]) -> set[str]:
    """The words in any column that could hold the rule."""
    rules = set()
    for name in columns:
        if name == "rule":
            rules |= first_words(cells, [name])
        elif _RULE_COLUMN.fullmatch(name):  # Numbers in such a column count blocks or trials.
            rules |= {word for word in first_words(cells, [name]) if not word.isdigit()}
    return rules
