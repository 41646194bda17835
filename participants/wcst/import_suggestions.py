"""The lines of a suggested map that are particular to card sorting."""

import re
import statistics

import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing.column_names import candidates, card_columns
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import OPEN, is_empty
from ruleshift.participants.importing.suggest_answers import Answers, pick_column, trusted_rows
from ruleshift.participants.importing.suggest_outcomes import (
    Outcomes,
    options_by_outcome,
    options_of_answers,
    why_unconfirmed,
)
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.storage.parsing import MISSING
from ruleshift.participants.wcst import import_cards

_MOST_KEYS = 16
_MOST_DIMENSIONS = 6


def suggest_card_sorting(draft: Draft, trials: pd.DataFrame, outcomes: Outcomes | None, where: str) -> Answers:
    rule_column = pick_column(draft, trials, "rule", "the column with the feature that was rewarded")
    columns, from_zero = card_columns(trials.columns)
    choice_column = _suggest_answer_column(draft, trials, outcomes, columns)
    for ours, theirs in columns.items():
        draft.column(ours, theirs)
    deck = pd.DataFrame({ours: trials[theirs] for ours, theirs in columns.items()}, index=trials.index)
    deck = _suggest_dimensions(draft, deck)
    rule = trials[rule_column] if rule_column else pd.Series("", index=trials.index)
    refuse_other_designs(deck.assign(rule=rule), where)
    rule_is_clear = _rule_is_clear(draft, trials, deck, rule)

    chosen = deck.filter(regex="^chosen_")
    has_features = ~chosen.isin(MISSING).all(axis=1)
    keys = trials[choice_column] if choice_column else pd.Series("", index=trials.index)
    answered = has_features if len(chosen.columns) else ~is_empty(keys)
    trusted = trusted_rows(draft, trials, answered, outcomes)
    if len(chosen.columns):
        if choice_column:
            confirmed = options_of_answers(keys, _was_chosen(deck)[trusted & ~is_empty(keys)])
            _suggest_keys(draft, keys, deck, from_zero, confirmed, "the chosen features")
        return Answers(answered, chosen.eq(rule, axis=0).any(axis=1)[trusted & rule_is_clear])

    has_rule = _has_rule(deck, rule)[trusted & rule_is_clear]
    confirmed = options_by_outcome(keys, has_rule, outcomes) if outcomes and has_rule.size else {}
    if confirmed is None and outcomes and outcomes.is_reward:
        # Plain card numbers are still read as such, so that rewards that do not follow them are recognised.
        numbers = _cards_by_number(keys, _count_cards(deck), from_zero, {})
        confirmed = {} if numbers else None
    card_of_key = _suggest_keys(draft, keys, deck, from_zero, confirmed, outcomes.column if outcomes else "")
    if set(keys) - MISSING - set(card_of_key):
        draft.remark("values.choice", why_unconfirmed(outcomes, confirmed))
    card = keys.map(card_of_key)
    is_chosen = pd.DataFrame({number: card == number for number in has_rule}, index=has_rule.index)
    was_right = (has_rule & is_chosen).any(axis=1)[is_chosen.any(axis=1)]
    return Answers(answered & (card != ""), was_right)


def _suggest_answer_column(
    draft: Draft, trials: pd.DataFrame, outcomes: Outcomes | None, columns: dict[str, str]
) -> str:
    """Return their column of keys or card numbers. One that names whole cards is added to `columns`."""
    others = trials.drop(columns=outcomes.column) if outcomes else trials
    found = candidates(others, "choice")
    has_cards = any(name.startswith("card") for name in columns)
    has_chosen = any(name.startswith("chosen_") for name in columns)
    if len(found) == 1 and not has_chosen:
        answers = set(trials[found[0]]) - MISSING
        shown = {
            cell
            for ours, theirs in columns.items()
            if import_cards.WHOLE_CARD.fullmatch(ours)
            for cell in trials[theirs]
        }
        if answers and (answers <= shown or len(answers) > _MOST_KEYS):
            columns["chosen"] = found[0]
            return ""
    if has_cards and (len(found) == 1 or not has_chosen):
        return pick_column(draft, others, "choice", "the column with the key or the card's number")
    if not has_chosen:
        draft.ask("columns", "chosen", "the column with the chosen card, as in red_star_dots")
        draft.remark(
            "columns",
            "Or, in its place: chosen_color, chosen_shape and so on; or choice, with card1, card2 and so on, or with "
            "card1_color, card1_shape and so on. Whole cards need dimensions = [...] below task.",
        )
    return ""


def _suggest_dimensions(draft: Draft, deck: pd.DataFrame) -> pd.DataFrame:
    """Write the line `dimensions`, if they have whole cards. Return the deck with a column for each feature."""
    whole_cards = list(filter(import_cards.WHOLE_CARD.fullmatch, deck.columns))
    names = {cell for column in whole_cards for cell in deck[column].unique()} - MISSING
    if not names:
        return deck.drop(columns=whole_cards)
    count = statistics.mode(_count_parts(name) for name in sorted(names))
    parts = [import_cards.card_parts(name, count) for name in names]
    features = [{found[index] for found in parts if len(found) == count} for index in range(count)]
    dimensions = [OPEN] * count
    for column in deck.filter(regex="^chosen_"):
        fitting = [index for index in range(count) if set(deck[column]) - MISSING <= features[index]]
        if len(fitting) == 1:
            dimensions[fitting[0]] = column.removeprefix("chosen_")
    if OPEN in dimensions:
        listed = "; ".join(f"{index + 1}: {examples(found)}" for index, found in enumerate(features))
        draft.set("", "dimensions", dimensions, f"a name, such as color, for each part of a card. {listed}")
    else:
        draft.set("", "dimensions", dimensions, "checked against the values of the chosen features")
    placeholders = [f"part{index}" if name == OPEN else name for index, name in enumerate(dimensions)]
    try:
        return import_cards.split_whole_cards(deck.assign(file="", row=0), placeholders).drop(columns=["file", "row"])
    except RuleshiftError:  # The import will name the card that does not fit.
        return deck.drop(columns=whole_cards)


def _count_parts(name: str) -> int:
    parts = import_cards.card_parts(name, 1)
    is_code = len(parts) == 1 and len(parts[0]) <= _MOST_DIMENSIONS
    return len(parts[0]) if is_code else len(parts)


def _rule_is_clear(draft: Draft, trials: pd.DataFrame, deck: pd.DataFrame, rule: pd.Series) -> pd.Series:
    """For each trial, whether its rule names one feature. The map asks about a rule that several dimensions have."""
    features = import_cards.features_by_dimension(deck)
    shared = import_cards.shared_features(features)
    unclear = natsorted(set(rule) & shared)
    if unclear and candidates(trials, "rule_dimension"):
        pick_column(draft, trials, "rule_dimension", "the column that says which dimension the rule is in")
    else:
        for name in unclear:
            draft.ask("values.rule", name, f"several dimensions have it; write the dimension too, as in color_{name}")
    return rule.isin(set().union(*features.values()) - shared)


def _count_cards(deck: pd.DataFrame) -> int:
    return len({name.partition("_")[0] for name in deck if name.startswith("card")})


def _has_rule(deck: pd.DataFrame, rule: pd.Series) -> pd.DataFrame:
    """For each trial and card, whether the card has the rule."""
    numbers = [str(number) for number in range(1, _count_cards(deck) + 1)]
    found = {number: deck.filter(regex=f"^card{number}_").eq(rule, axis=0).any(axis=1) for number in numbers}
    return pd.DataFrame(found, index=deck.index)


def _was_chosen(deck: pd.DataFrame) -> pd.DataFrame:
    """For each trial and card, whether the card has the chosen features."""
    numbers = [str(number) for number in range(1, _count_cards(deck) + 1)]
    found = pd.DataFrame(True, index=deck.index, columns=numbers)
    for column in deck:
        match = re.fullmatch(r"card(\d+)_(.+)", column)
        if match and match[1] in numbers and f"chosen_{match[2]}" in deck:
            found[match[1]] &= deck[column] == deck[f"chosen_{match[2]}"]
    return found


def _suggest_keys(
    draft: Draft, keys: pd.Series, deck: pd.DataFrame, from_zero: bool, confirmed: dict[str, str] | None, evidence: str
) -> dict[str, str]:
    """Write which card each key means, and return those that are known. `confirmed` is None if no reading fits."""
    count = _count_cards(deck)
    known = {} if confirmed is None else _cards_by_number(keys, count, from_zero, confirmed) | confirmed
    if confirmed:
        draft.column("choice", str(keys.name), f"checked against {evidence}")
    for key in natsorted(set(keys) - MISSING)[: 2 * _MOST_KEYS]:
        if key not in known:
            draft.ask("values.choice", key, f'its card, from 1 to {count}, or "" for no answer')
        elif known[key] == "":
            draft.set("values.choice", key, "", f"no answer, since the cards are numbered from 1 to {count}")
        elif known[key] != key:
            draft.set("values.choice", key, int(known[key]), f"checked against {evidence}")
    return known


def _cards_by_number(keys: pd.Series, count: int, from_zero: bool, confirmed: dict[str, str]) -> dict[str, str]:
    """The cards that numbers stand for, if the data show whether they count from 0 or from 1."""
    from_one = {str(number): str(number) for number in range(1, count + 1)} | {"0": ""}
    shifted = {str(number - 1): str(number) for number in range(1, count + 1)}
    if confirmed:
        readings = [reading for reading in (from_one, shifted) if confirmed.items() <= reading.items()]
        return readings[0] if readings and (len(confirmed) > 1 or "key" not in str(keys.name)) else {}
    # Keys with digits on them may stand for the cards in any order.
    is_numbered_from_one = (keys == str(count)).any() and not from_zero and "key" not in str(keys.name)
    return from_one if is_numbered_from_one else {}
