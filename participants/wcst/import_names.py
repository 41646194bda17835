"""What other labs call the columns of card sorting."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ruleshift.participants.importing.column_names import ANSWER, BUILDER_KEYS, Patterns, with_underscores

_CHOSEN = "(chosen|selected|picked)"
_CARD = "(card|stim|stimulus|object|obj|image|img|item|option)"
_PLACE = f"({_CARD}|index|position|target)"
USUAL_NAMES: dict[str, Patterns] = {
    "rule": [
        "(current_?)?rule",
        "(?!.*(last|prev|next|old|dim)).*rule.*|target(_?feature)?|(relevant|correct|rewarded)_?feature",
    ],
    "rule_dimension": ["(rule|relevant|target)?_?dim(ension)?"],
    "choice": [f"{_CHOSEN}(_?{_PLACE})?|{_PLACE}_?{_CHOSEN}", BUILDER_KEYS, ANSWER],
}
_CARD_FIRST = re.compile(rf"{_CARD}_?(?P<number>\d)(_?(?P<dimension>[a-z]+))?")  # image1, or item0_color
_DIMENSION_FIRST = re.compile(r"(?P<dimension>colou?r|shape|pattern|number|texture)_?(?P<number>\d)")  # color1
_CHOSEN_FEATURE = re.compile(rf"{_CHOSEN}_?(?P<dimension>[a-z]+)")  # picked_color
_NOT_DIMENSIONS = re.compile(f"started|stopped|on(set)?|x|y|pos|loc(ation)?|rt|time|id|file|name|{_PLACE}")


class CardColumns(NamedTuple):
    """Their columns for the cards, and for the features of the chosen one."""

    theirs: dict[str, str]
    """Their name for each of ours."""
    count_from_zero: bool
    """Whether their first card has the number 0."""


def card_columns(names: Iterable[str]) -> CardColumns:
    """Find these columns by name. Whole cards are used only if no column gives a card's single feature."""
    cards: dict[tuple[int, str], str] = {}  # by number and dimension, which is empty for a whole card
    chosen: dict[str, str] = {}  # by dimension
    for name in names:
        card = _CARD_FIRST.fullmatch(with_underscores(name)) or _DIMENSION_FIRST.fullmatch(name)
        feature = _CHOSEN_FEATURE.fullmatch(with_underscores(name))
        if card and not _NOT_DIMENSIONS.fullmatch(card["dimension"] or ""):
            cards[int(card["number"]), card["dimension"] or ""] = name
        elif feature and not _NOT_DIMENSIONS.fullmatch(feature["dimension"]):
            chosen[feature["dimension"]] = name

    dimensions = {dimension for _, dimension in cards if dimension}
    count_from_zero = any(number == 0 for number, _ in cards)
    theirs = {}
    for number, dimension in sorted(cards, key=lambda card: card[0]):
        ours = f"card{number + 1 if count_from_zero else number}"
        if dimension:
            theirs[f"{ours}_{dimension}"] = cards[number, dimension]
        elif not dimensions:
            theirs[ours] = cards[number, dimension]
    for dimension, name in chosen.items():
        if dimension in dimensions or not dimensions:
            theirs[f"chosen_{dimension}"] = name
    return CardColumns(theirs, count_from_zero)
