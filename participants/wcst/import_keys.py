"""Working out, for a suggested map, which card each of their keys or numbers stands for."""

import re

import pandas as pd
from natsort import natsorted

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.suggest_outcomes import (
    Outcomes,
    options_by_outcome,
    options_of_answers,
    why_unconfirmed,
)
from ruleshift.participants.storage.parsing import MISSING

MOST_KEYS = 16
Cards = dict[str, str]
"""The card's number for each key. It is empty for a key that means no answer."""


class Keys:
    """Their column of answers, `pressed`, beside the `deck`, which has a column for each feature of each card."""

    def __init__(self, pressed: pd.Series, deck: pd.DataFrame, cards_count_from_zero: bool) -> None:
        self._pressed = pressed
        self._deck = deck
        self._cards_count_from_zero = cards_count_from_zero
        self._count = len({name.partition("_")[0] for name in deck if name.startswith("card")})
        self._numbers = [str(number) for number in range(1, self._count + 1)]

    def suggest_by_features(self, draft: Draft, usable: pd.Series) -> None:
        """A key means the card that has the chosen features, on all the `usable` trials."""
        was_chosen = self._has_chosen_features()[usable & ~is_empty(self._pressed)]
        self._write(draft, options_of_answers(self._pressed, was_chosen), "the chosen features")

    def suggest_by_outcomes(self, draft: Draft, usable: pd.Series, rule: pd.Series, outcomes: Outcomes | None) -> Cards:
        """A key means the card that has the rule, on all the `usable` trials that were correct."""
        has_rule = self._has_rule(rule)[usable]
        confirmed: Cards | None = {}
        if outcomes and has_rule.size:
            confirmed = options_by_outcome(self._pressed, has_rule, outcomes)
        if confirmed is None and outcomes and outcomes.is_reward and self._read_as_numbers({}):
            # Plain card numbers are still read as such, so that rewards that do not follow them are recognised.
            confirmed = {}
        cards = self._write(draft, confirmed, outcomes.column if outcomes else "")
        if set(self._pressed) - MISSING - set(cards):
            draft.remark("values.choice", why_unconfirmed(outcomes, confirmed))
        return cards

    def chose_the_rule(self, cards: Cards, usable: pd.Series, rule: pd.Series) -> pd.Series:
        """For each `usable` trial whose key is known, whether its card has the rule."""
        has_rule = self._has_rule(rule)[usable]
        card = self._pressed.map(cards)
        is_chosen = pd.DataFrame({number: card == number for number in self._numbers}, index=has_rule.index)
        return (has_rule & is_chosen).any(axis=1)[is_chosen.any(axis=1)]

    def _has_rule(self, rule: pd.Series) -> pd.DataFrame:
        """For each trial and card, whether the card has the rule."""
        found = {}
        for number in self._numbers:
            features = self._deck.filter(regex=f"^card{number}_")
            found[number] = features.eq(rule, axis=0).any(axis=1)
        return pd.DataFrame(found, index=self._deck.index)

    def _has_chosen_features(self) -> pd.DataFrame:
        """For each trial and card, whether the card has the chosen features."""
        deck = self._deck
        found = pd.DataFrame(True, index=deck.index, columns=self._numbers)
        for column in deck:
            match = re.fullmatch(r"card(\d+)_(.+)", column)
            if not match:
                continue
            number, dimension = match.groups()
            if number in self._numbers and f"chosen_{dimension}" in deck:
                found[number] &= deck[column] == deck[f"chosen_{dimension}"]
        return found

    def _write(self, draft: Draft, confirmed: Cards | None, evidence: str) -> Cards:
        """Write which card each key means, and return those that are known. `confirmed` is None if no reading fits."""
        known = {} if confirmed is None else self._read_as_numbers(confirmed) | confirmed
        if confirmed:
            draft.column("choice", str(self._pressed.name), f"checked against {evidence}")
        for key in natsorted(set(self._pressed) - MISSING)[: 2 * MOST_KEYS]:
            if key not in known:
                draft.ask("values.choice", key, f'its card, from 1 to {self._count}, or "" for no answer')
            elif known[key] == "":
                draft.set("values.choice", key, "", f"no answer, since the cards are numbered from 1 to {self._count}")
            elif known[key] != key:
                draft.set("values.choice", key, int(known[key]), f"checked against {evidence}")
        return known

    def _read_as_numbers(self, confirmed: Cards) -> Cards:
        """The cards that numbers stand for, if the data show whether they count from 0 or from 1."""
        from_one = {number: number for number in self._numbers} | {"0": ""}
        from_zero = {str(int(number) - 1): number for number in self._numbers}
        # Keys with digits on them may stand for the cards in any order, so they need more evidence.
        may_be_keys = "key" in str(self._pressed.name)
        if not confirmed:
            names_the_last_card = (self._pressed == str(self._count)).any()
            return from_one if names_the_last_card and not (self._cards_count_from_zero or may_be_keys) else {}
        if may_be_keys and len(confirmed) == 1:
            return {}
        for reading in (from_one, from_zero):
            if confirmed.items() <= reading.items():
                return reading
        return {}
