"""The lines of a suggested map that are particular to card sorting."""

import statistics

import pandas as pd
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.column_names import candidates
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import OPEN
from ruleshift.participants.importing.suggest_answers import Answers, ask_about_timeouts, cells_of, pick_column
from ruleshift.participants.importing.suggest_outcomes import Outcomes, outcome_columns
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.storage.parsing import MISSING
from ruleshift.participants.wcst import import_cards
from ruleshift.participants.wcst.import_keys import MOST_KEYS, Keys
from ruleshift.participants.wcst.import_names import USUAL_NAMES, card_columns

_MOST_DIMENSIONS = 6


def suggest_card_sorting(draft: Draft, trials: pd.DataFrame, outcomes: Outcomes | None, where: str) -> Answers:
    """Write the lines for the rule, the cards and the choice."""
    rule = cells_of(trials, _pick(draft, trials, "rule", "the column with the feature that was rewarded"))
    columns, count_from_zero = card_columns(trials.columns)
    choice_column = _suggest_answer_column(draft, trials.drop(columns=outcome_columns(outcomes)), columns)
    for ours, theirs in columns.items():
        draft.column(ours, theirs)
    deck = pd.DataFrame({ours: trials[theirs] for ours, theirs in columns.items()}, index=trials.index)
    deck = _suggest_dimensions(draft, deck)
    refuse_other_designs(deck.assign(rule=rule), where)
    rule_is_clear = _ask_about_unclear_rules(draft, trials, deck, rule)

    pressed = cells_of(trials, choice_column)
    keys = Keys(pressed, deck, count_from_zero)
    chosen = deck.filter(regex="^chosen_")
    gives_features = len(chosen.columns) > 0
    answered = ~chosen.isin(MISSING).all(axis=1) if gives_features else ~is_empty(pressed)
    trusted = ask_about_timeouts(draft, trials, answered, explained=outcome_columns(outcomes))
    usable = trusted & rule_is_clear
    if gives_features:
        if choice_column:
            keys.suggest_by_features(draft, trusted)
        return Answers(answered, chosen.eq(rule, axis=0).any(axis=1)[usable])
    cards = keys.suggest_by_outcomes(draft, usable, rule, outcomes)
    means_no_answer = pressed.map(cards) == ""
    return Answers(answered & ~means_no_answer, keys.chose_the_rule(cards, usable, rule))


def _pick(draft: Draft, trials: pd.DataFrame, ours: str, question: str) -> str:
    return pick_column(draft, trials, ours, USUAL_NAMES[ours], question)


def _suggest_answer_column(draft: Draft, trials: pd.DataFrame, columns: dict[str, str]) -> str:
    """Return their column of keys or card numbers, or "". One that names whole cards is added to `columns`."""
    found = candidates(trials, USUAL_NAMES["choice"])
    has_cards = any(name.startswith("card") for name in columns)
    has_chosen = any(name.startswith("chosen_") for name in columns)
    if len(found) == 1 and not has_chosen and _names_whole_cards(trials, found[0], columns):
        columns["chosen"] = found[0]
        return ""
    if has_cards and (len(found) == 1 or not has_chosen):
        return _pick(draft, trials, "choice", "the column with the key or the card's number")
    if not has_chosen:
        draft.ask("columns", "chosen", "the column with the chosen card, as in red_star_dots")
        draft.remark(
            "columns",
            "Or, in its place: chosen_color, chosen_shape and so on; or choice, with card1, card2 and so on, or with "
            "card1_color, card1_shape and so on. Whole cards need dimensions = [...] below task.",
        )
    return ""


def _names_whole_cards(trials: pd.DataFrame, answer_column: str, columns: dict[str, str]) -> bool:
    """Whether the answers are among the cards that were shown, or are too many to be keys."""
    answers = set(trials[answer_column]) - MISSING
    shown: set[str] = set()
    for ours, theirs in columns.items():
        if import_cards.WHOLE_CARD.fullmatch(ours) and theirs in trials:
            shown.update(trials[theirs])
    return bool(answers) and (answers <= shown or len(answers) > MOST_KEYS)


def _suggest_dimensions(draft: Draft, deck: pd.DataFrame) -> pd.DataFrame:
    """Write the line `dimensions`, if they have whole cards. Return the deck with a column for each feature."""
    whole_cards = [name for name in deck if import_cards.WHOLE_CARD.fullmatch(name)]
    names = set(deck[whole_cards].to_numpy().ravel()) - MISSING
    if not names:
        return deck.drop(columns=whole_cards)
    features = _features_by_part(names)
    dimensions = [OPEN for _ in features]
    for column in deck.filter(regex="^chosen_"):
        chosen = set(deck[column]) - MISSING
        fitting_parts = [index for index, found in enumerate(features) if chosen <= found]
        if len(fitting_parts) == 1:
            dimensions[fitting_parts[0]] = column.removeprefix("chosen_")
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


def _features_by_part(names: set[str]) -> list[set[str]]:
    """The features in the first part of these cards' names, those in the second, and so on."""
    count = statistics.mode(_count_parts(name) for name in sorted(names))
    features: list[set[str]] = [set() for _ in range(count)]
    for name in names:
        parts = import_cards.card_parts(name, count)
        if len(parts) == count:
            for index, part in enumerate(parts):
                features[index].add(part)
    return features


def _count_parts(name: str) -> int:
    """One short word, such as RXH, is taken for a code with a character for each dimension."""
    parts = import_cards.card_parts(name, 1)
    is_code = len(parts) == 1 and len(parts[0]) <= _MOST_DIMENSIONS
    return len(parts[0]) if is_code else len(parts)


def _ask_about_unclear_rules(draft: Draft, trials: pd.DataFrame, deck: pd.DataFrame, rule: pd.Series) -> pd.Series:
    """Ask about each rule that several dimensions have. Return whether each trial's rule names one feature."""
    features = import_cards.features_by_dimension(deck)
    shared = import_cards.shared_features(features)
    unclear = natsorted(set(rule) & shared)
    if unclear and candidates(trials, USUAL_NAMES["rule_dimension"]):
        _pick(draft, trials, "rule_dimension", "the column that says which dimension the rule is in")
    else:
        for name in unclear:
            draft.ask("values.rule", name, f"several dimensions have it; write the dimension too, as in color_{name}")
    return rule.isin(import_cards.unique_features(features))
