"""The lines of a suggested map that are particular to weather prediction."""

import pandas as pd
from natsort import natsorted

from ruleshift.participants.importing.column_names import candidates
from ruleshift.participants.importing.draft import Draft
from ruleshift.participants.importing.maps import is_empty
from ruleshift.participants.importing.suggest_answers import Answers, pick_column, trusted_rows
from ruleshift.participants.importing.suggest_outcomes import Outcomes, options_by_outcome, why_unconfirmed
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.storage.parsing import MISSING

_WEATHER_WORDS = {"sun": "sun", "sunny": "sun", "rain": "rain", "rainy": "rain"}
_TASK_VALUES = ({"simple"}, {"complex"}, {"simple", "complex"})
_MOST_CODES = 16


def suggest_weather(draft: Draft, trials: pd.DataFrame, outcomes: Outcomes | None, where: str) -> Answers:
    # jsPsych users often have a column `task` for the kind of screen, so the values count for more than the name.
    naming_tasks = [name for name in trials if set(trials[name]) - MISSING in _TASK_VALUES]
    if len(naming_tasks) == 1:
        draft.set("columns", "task", naming_tasks[0])
    elif candidates(trials, "task"):
        _suggest_coded(draft, trials, "task", "the column with the task", ["simple", "complex"])
    else:
        draft.ask(
            "constants", "task", "simple (Sun if the shapes have as many sides) or complex (if they add up to 10)"
        )
    if candidates(trials, "schedule"):
        _suggest_coded(draft, trials, "schedule", "the column with the schedule", ["uniform", "interval", "mixed"])
    sides = {
        f"{side}_sides": _suggest_coded(
            draft, trials, f"{side}_sides", f"the column with the {side} shape", ["3", "4", "5", "6", "7"]
        )
        for side in ("left", "right")
    }
    refuse_other_designs(pd.DataFrame(sides), where)

    others = trials.drop(columns=outcomes.column) if outcomes else trials
    weather = _picked(draft, others, "weather", "the column with the weather that followed")
    response = _picked(draft, others, "response", "the column with the prediction")
    answered = ~is_empty(response)
    trusted = trusted_rows(draft, trials, answered, outcomes)
    weather_words = _suggest_words(draft, "weather", weather, response[trusted].map(_WEATHER_WORDS), outcomes)
    response_words = _suggest_words(draft, "response", response, weather[trusted].map(_WEATHER_WORDS), outcomes)
    understood = trusted & weather_words.notna() & response_words.notna()
    return Answers(answered, (weather_words == response_words)[understood])


def _picked(draft: Draft, trials: pd.DataFrame, ours: str, question: str) -> pd.Series:
    theirs = pick_column(draft, trials, ours, question)
    return trials[theirs] if theirs else pd.Series("", index=trials.index, dtype=object)


def _suggest_coded(draft: Draft, trials: pd.DataFrame, ours: str, question: str, allowed: list[str]) -> pd.Series:
    cells = _picked(draft, trials, ours, question)
    seen = set(cells) - MISSING
    # If some numbers are out of range, all may be codes: 1 to 5 for 3 to 7 sides, say.
    in_doubt = seen if all(map(str.isdigit, seen)) and seen - set(allowed) else seen - set(allowed)
    for code in natsorted(in_doubt)[:_MOST_CODES]:
        draft.ask(f"values.{ours}", code, f"one of {', '.join(allowed)}")
    return cells


def _suggest_words(draft: Draft, ours: str, cells: pd.Series, other: pd.Series, outcomes: Outcomes | None) -> pd.Series:
    """Write what the codes for sun and rain are. On a correct trial, they agree with the `other` column's words."""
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
