"""What is particular to card sorting in an import."""

from collections.abc import Collection

import pandas as pd

from ruleshift.participants.importing.column_names import matching
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.importer import Importer, Resemblance
from ruleshift.participants.importing.maps import Map
from ruleshift.participants.importing.suggest_outcomes import find_outcomes, refuse_unearned_rewards, suggest_outcomes
from ruleshift.participants.wcst import import_cards
from ruleshift.participants.wcst.import_names import USUAL_NAMES, card_columns
from ruleshift.participants.wcst.import_suggestions import suggest_card_sorting
from ruleshift.participants.wcst.schema import SCHEMA


class CardSortingImporter(Importer):
    """A choice is right if the chosen card has the rule. Their tables may give that card in several ways."""

    marker = "rule"
    usual_names = USUAL_NAMES
    columns_hint = "rule, and chosen_color, chosen_shape and so on. Optional: trial, correct, rt_s"
    constants_hint = 'species = "human" or "monkey"'

    def is_answer(self, column: str) -> bool:
        """A map may give the card's number, the whole card, or its features."""
        return column in ("choice", "chosen") or super().is_answer(column)

    def complete(self, cells: pd.DataFrame, mapping: Map, notes: list[str]) -> pd.DataFrame:
        cells = import_cards.split_whole_cards(cells, mapping.dimensions)
        import_cards.add_chosen_features(cells)
        import_cards.name_features_apart(cells, notes)
        return cells

    def is_right_answer(self, cells: pd.DataFrame) -> pd.Series:
        if "rule" not in cells:  # The import goes on, to name all the columns that the map lacks.
            return pd.Series(False, index=cells.index)
        return import_cards.rule_was_chosen(cells)

    def resemblance(self, names: Collection[str]) -> Resemblance:
        if matching(names, USUAL_NAMES["rule"]) or card_columns(names).theirs:
            return Resemblance.LIKELY
        return Resemblance.NONE

    def suggest(self, draft: Draft, trials: pd.DataFrame, where: str) -> bool:
        outcomes = find_outcomes(trials)
        answers = suggest_card_sorting(draft, trials, outcomes, where)
        refuse_unearned_rewards(trials, answers, outcomes, self.schema, where)
        return suggest_outcomes(draft, outcomes, answers)


IMPORTER = CardSortingImporter(SCHEMA)
