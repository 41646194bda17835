"""The lines of a suggested map that are particular to weather prediction."""

import pandas as pd
from natsort import natsorted

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.column_names import ANSWER, BUILDER_KEYS, Patterns, candidates
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.suggest_answers import Answers, ask_about_timeouts, cells_of, pick_column
from ruleshift.participants.importing.suggest_outcomes import (
    Outcomes,
    options_by_outcome,
    outcome_columns,
    why_unconfirmed,
)
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.storage.parsing import MISSING

USUAL_NAMES: dict[str, Patterns] = {
    "task": ["task", "condition|cond"],
    "schedule": ["schedule"],
    "left_sides": ["left_?(sides|shape|cue|stim)?|.*(sides|shape|cue|stim)_?(left|l)"],
    "right_sides": ["right_?(sides|shape|cue|stim)|.*(sides|shape|cue|stim)_?(right|r)", "right"],
    "weather": [".*weather(?!_map).*", "outcome"],
    "response": [ANSWER, BUILDER_KEYS],
}
_WEATHER_WORDS = {"sun": "sun", "sunny": "sun", "rain": "rain", "rainy": "rain"}
_COMPLEXITIES = ["simple", "complex"]
_SIDES = ["3", "4", "5", "6", "7"]
_MOST_CODES = 16


def suggest_weather(draft: Draft, trials: pd.DataFrame, outcomes: Outcomes | None, where: str) -> Answers:
    """Write the lines for the complexity, the schedule, the shapes, the weather and the forecast."""
    _suggest_complexity(draft, trials)
    if candidates(trials, USUAL_NAMES["schedule"]):
        _suggest_coded(draft, trials, "schedule", "the column with the schedule", ["uniform", "interval", "mixed"])
    left_sides = _suggest_coded(draft, trials, "left_sides", "the column with the left shape", _SIDES)
    right_sides = _suggest_coded(draft, trials, "right_sides", "the column with the right shape", _SIDES)
    refuse_other_designs(pd.DataFrame({"left_sides": left_sides, "right_sides": right_sides}), where)

    others = trials.drop(columns=outcome_columns(outcomes))
    weather = _pick_cells(draft, others, "weather", "the column with the weather that followed")
    response = _pick_cells(draft, others, "response", "the column with the prediction")
    answered = ~is_empty(response)
    trusted = ask_about_timeouts(draft, trials, answered, explained=outcome_columns(outcomes))
    weather_words = _suggest_words(draft, "weather", weather, response[trusted].map(_WEATHER_WORDS), outcomes)
    response_words = _suggest_words(draft, "response", response, weather[trusted].map(_WEATHER_WORDS), outcomes)
    understood = trusted & weather_words.notna() & response_words.notna()
    return Answers(answered, (weather_words == response_words)[understood])


def _suggest_complexity(draft: Draft, trials: pd.DataFrame) -> None:
    """jsPsych users often have a column `task` for the kind of screen, so the values count for more than the name."""
    with_our_words = []
    for name in trials:
        values = set(trials[name]) - MISSING
        if values and values.issubset(_COMPLEXITIES):
            with_our_words.append(name)
    if len(with_our_words) == 1:
        draft.set("columns", "task", with_our_words[0])
    elif candidates(trials, USUAL_NAMES["task"]):
        _suggest_coded(draft, trials, "task", "the column with the task", _COMPLEXITIES)
    else:
        question = "simple (Sun if the shapes have as many sides) or complex (if they add up to 10)"
        draft.ask("constants", "task", question)


def _pick_cells(draft: Draft, trials: pd.DataFrame, ours: str, question: str) -> pd.Series:
    return cells_of(trials, pick_column(draft, trials, ours, USUAL_NAMES[ours], question))


def _suggest_coded(draft: Draft, trials: pd.DataFrame, ours: str, question: str, allowed: list[str]) -> pd.Series:
    """Pick their column, ask about those of its values that are not `allowed`, and return its cells."""
    cells = _pick_cells(draft, trials, ours, question)
    seen = set(cells) - MISSING
    in_doubt = seen - set(allowed)
    # If some numbers are out of range, all may be codes: 1 to 5 for 3 to 7 sides, say.
    if in_doubt and all(code.isdigit() for code in seen):
        in_doubt = seen
    for code in natsorted(in_doubt)[:_MOST_CODES]:
        draft.ask(f"values.{ours}", code, f"one of {', '.join(allowed)}")
    return cells


def _suggest_words(draft: Draft, ours: str, cells: pd.Series, other: pd.Series, outcomes: Outcomes | None) -> pd.Series:
    """Write what the codes for sun and rain are, and return the cells as these words.

    On a correct trial, they agree with the words in the `other` column.
    """
    codes = natsorted(set(cells) - MISSING)[:_MOST_CODES]
    known = {code: _WEATHER_WORDS[code] for code in codes if code in _WEATHER_WORDS}
    confirmed: dict[str, str] | None = {}
    if outcomes and other.notna().any():
        fits = pd.DataFrame({word: other.dropna() == word for word in ("sun", "rain")})
        confirmed = options_by_outcome(cells, fits, outcomes)
    section = f"values.{ours}"
    for code in codes:
        if code in known:
            if known[code] != code:
                draft.set(section, code, known[code])
        elif outcomes and confirmed and code in confirmed:
            known[code] = confirmed[code]
            draft.set(section, code, known[code], f"checked against {outcomes.column}")
        else:
            draft.ask(section, code, 'sun or rain, or "" for none')
    if len(known) < len(codes):
        draft.remark(section, why_unconfirmed(outcomes, confirmed))
    return cells.map(known)
