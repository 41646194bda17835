"""The columns of a card-sorting table, and its checks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd

from ruleshift.participants.schema import Column, Schema
from ruleshift.participants.schema.cells import has_origins
from ruleshift.participants.schema.shared_checks import refuse_changes, values_differ
from ruleshift.participants.schema.shared_columns import SPECIES
from ruleshift.participants.wcst.classic_design import refuse_classic_card_sorting
from ruleshift.participants.wcst.features import add_features, check_features, false_dimensions

_CHOICE = Column(
    "choice",
    "The chosen card: 1 above, 2 below, 3 left, 4 right.",
    range(1, 100),
    required=False,
    expected="a card's number",
)
_CRITERION = Column(
    "criterion",
    "When the rule changes: 5 or 8 of 10 means 5 correct in a row, or 8 of the last 10.",
    str,
    required=False,
)
_COLUMNS = [
    Column("rule", "The feature that is rewarded.", str),
    Column("chosen_<dimension>", "The <dimension> of the chosen card.", str, may_be_empty=True),
    _CHOICE,
    Column("card<n>_<dimension>", "The <dimension> of card <n>.", str, required=False),
    _CRITERION,
]
_LOGGED_CARDS = ("chosen", "card1", "card2", "card3", "card4")
_LOGGED_DIMENSIONS = ("color", "shape", "pattern")


class CardSortingSchema(Schema):
    """A table may name any dimensions and features, so these are checked against each other and not against a list."""

    meanings: ClassVar = {
        "trial": "Counts main trials from 1, anew in each weather task. Missing in practice and in aborted attempts.",
        "block": "Counts rules in card sorting, and stretches between breaks in weather prediction.",
    }
    rewards_every_correct_answer = True

    @property
    def required(self) -> list[str]:
        """The analyses compare species and follow sessions, so a table must name both."""
        return ["participant", "species", "session", "trial", "rule", "correct", "chosen_<dimension>"]

    def logs(self, column: str) -> bool:
        """Our script writes four cards with three dimensions. A column such as chosen_note is a lab's own."""
        if column.startswith(("chosen_", "card")):
            card, _, dimension = column.partition("_")
            return card in _LOGGED_CARDS and dimension in _LOGGED_DIMENSIONS
        return super().logs(column)

    def add_columns(self, trials: pd.DataFrame, cells: pd.DataFrame) -> None:
        trials["species"] = replace(SPECIES, required=True).parse(cells)
        trials["choice"] = _CHOICE.parse(cells)
        trials["criterion"] = _CRITERION.parse(cells)
        add_features(trials, cells)

    def check_trials(self, trials: pd.DataFrame) -> None:
        check_features(trials)
        refuse_changes(trials, "species", within=["participant"])

    def refuse_other_designs(self, cells: pd.DataFrame, where: str) -> None:
        refuse_classic_card_sorting(cells, where)

    def without_false_columns(self, cells: pd.DataFrame, where: str, notes: list[str]) -> pd.DataFrame:
        false = false_dimensions(cells)
        if not false:
            return cells
        notes.append(f"{where}: {', '.join(false)} is not taken for a dimension.")
        return cells.drop(columns=false)

    def settings_met(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """The criterion is a column of the log, and is compared there."""
        return {name: value for name, value in settings.items() if name != "criterion"}

    def tells_apart(self, first: pd.DataFrame, second: pd.DataFrame) -> bool:
        criteria_differ = values_differ(first["criterion"].head(1), second["criterion"].head(1))
        return criteria_differ or values_differ(first["choice"], second["choice"])

    def is_as_checked(self, trials: pd.DataFrame) -> bool:
        """A simulated table comes from no file, but has its features as categories, as a checked table does."""
        if has_origins(trials):
            return True
        chosen = self.answer_columns(trials.columns)
        return any(isinstance(trials[name].dtype, pd.CategoricalDtype) for name in chosen)


SCHEMA = CardSortingSchema(
    "wcst",
    "Card sorting",
    _COLUMNS,
    answer="chosen_<dimension>",
    description=(
        "A Wisconsin Card Sorting analogue: choose the card with the hidden feature, which changes without a cue."
    ),
)
