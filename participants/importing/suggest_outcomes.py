"""Their column for how each trial ended: what it shows about the answers, and what its codes mean."""

import re
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.column_names import candidates, words
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import OPEN
from ruleshift.participants.reading.other_designs import REWARD_COLUMN, refuse_probabilistic_reward
from ruleshift.participants.storage.parsing import MISSING, NO, YES

_WRONG_WORDS = {"incorrect", "wrong", "error"}
_RIGHT = {"1", "correct", *YES}
_WRONG = {"0", *_WRONG_WORDS, *NO}
_READ_AS_THEY_ARE = {"1", "0", *YES, *NO}
_TIMEOUT = re.compile(r"time_?out|timed_?out|miss(ed)?|(too_?)?(late|slow)|no_?(response|answer|choice)")
_ABORT = re.compile(r".*(fix|abort).*")
_MOST_CODES = 12
_SPARE_TRIALS = 4  # A code is taken to mean correct only if this many trials more than it needs bear it out.


class Outcomes(NamedTuple):
    column: str
    codes: pd.Series

    @property
    def is_reward(self) -> bool:
        return bool(REWARD_COLUMN.fullmatch(self.column))

    @property
    def is_literal(self) -> bool:
        """Whether its values say themselves which trials were correct. In TrialError, 0 is correct."""
        seen = set(self.codes) - MISSING
        return "correct" in seen or (seen <= _RIGHT | _WRONG and "error" not in self.column)


def find_outcomes(trials: pd.DataFrame) -> Outcomes | None:
    """A column with the words correct and incorrect is the one, whatever its name."""
    worded = [name for name in trials if (trials[name] == "correct").any() and trials[name].isin(_WRONG_WORDS).any()]
    for name in [*worded, *candidates(trials, "correct")]:
        if 0 < len(set(trials[name]) - MISSING) <= _MOST_CODES:
            return Outcomes(name, trials[name])
    return None


def options_of_answers(answers: pd.Series, fits: pd.DataFrame) -> dict[str, str] | None:
    """For each answer, the one option that fits on all its trials. None means that some answer has no such option.

    `fits` has a row for each trial and a column for each option. An answer that several options fit is left out.
    """
    options = {}
    for answer, rows in fits.groupby(answers[fits.index]):
        fitting = rows.columns[rows.all()]
        if len(fitting) == 0:
            return None
        if len(fitting) == 1:
            options[answer] = fitting[0]
    return options


def options_by_outcome(answers: pd.Series, is_right: pd.DataFrame, outcomes: Outcomes) -> dict[str, str] | None:
    """What each answer means, given that it was the right option on every correct trial."""
    codes = outcomes.codes[is_right.index]
    if outcomes.is_literal:
        right_codes = {"correct"} if (codes == "correct").any() else _RIGHT
        return options_of_answers(answers, is_right[codes.isin(right_codes)])
    readings = []
    for _, rows in is_right.groupby(codes):
        options = options_of_answers(answers, rows)
        if options and len(set(options.values())) == len(options) and len(rows) >= len(options) + _SPARE_TRIALS:
            readings.append(options)
    return readings[0] if len(readings) == 1 else {}


def why_unconfirmed(outcomes: Outcomes | None, options: dict[str, str] | None) -> str:
    if outcomes is None or options is not None:
        return "The data cannot confirm what these answers mean."
    if outcomes.is_reward:
        return (
            f"No reading of these answers agrees with {outcomes.column}. If reward was probabilistic, that is "
            "another design, and is not supported."
        )
    return f"No reading of these answers agrees with {outcomes.column}. Tables whose keys differ need a map each."


def refuse_unearned_rewards(trials: pd.DataFrame, was_right: pd.Series, outcomes: Outcomes | None, where: str) -> None:
    """Each reward column is compared with their own column for correct, or else with the answers."""
    correct = was_right.astype(str)
    if outcomes and outcomes.is_literal and not outcomes.is_reward:
        correct = outcomes.codes
    for name in filter(REWARD_COLUMN.fullmatch, trials.columns):
        compared = trials.filter(items=[name, "weather"]).assign(correct=correct)
        refuse_probabilistic_reward(compared, name, where)


def suggest_outcomes(draft: Draft, outcomes: Outcomes | None, was_right: pd.Series, answered: pd.Series) -> bool:
    """Write the lines for `correct`, and return whether some rows may be aborted attempts.

    `was_right` holds only the trials whose answer is understood.
    """
    if outcomes is None:
        draft.column("correct", "", "if empty, it is worked out from the answer")
        return False
    right, wrong, comment = _right_and_wrong(outcomes, was_right)
    if outcomes.is_reward and not (right and len(was_right)):
        draft.ask("columns", "correct", f'"{outcomes.column}" if it marks exactly the correct answers, or else ""')
        return False
    draft.column("correct", outcomes.column, comment)
    for codes, value in ((right, 1), (wrong, 0)):
        for code in codes:
            if not (outcomes.is_literal and code in _READ_AS_THEY_ARE):
                draft.set("values.correct", code, value)
    others = sorted(set(outcomes.codes) - MISSING - {*right, *wrong})
    return _suggest_other_codes(draft, outcomes, [*right, *wrong], others, answered)


def _right_and_wrong(outcomes: Outcomes, was_right: pd.Series) -> tuple[list[str], list[str], str]:
    """The codes of right answers, those of wrong answers, and how that is known."""
    seen = sorted(set(outcomes.codes))
    codes = outcomes.codes[was_right.index]
    if outcomes.is_literal:
        right = [code for code in seen if code in _RIGHT]
        wrong = [code for code in seen if code in _WRONG and not (code == "error" and "incorrect" in seen)]
    else:
        share_right = was_right.groupby(codes).mean()
        commonest_first = [code for code in codes.value_counts().index if code not in MISSING]
        right = [code for code in commonest_first if share_right[code] == 1][:1]
        wrong = [code for code in commonest_first if share_right[code] == 0 and not _TIMEOUT.fullmatch(code)][:1]
    checked = codes.isin([*right, *wrong])
    differing = (codes.isin(right) != was_right)[checked].sum()
    if not checked.any():
        return right, wrong, "not checked yet; the import checks it against the answers"
    if differing:
        return right, wrong, f"it contradicts the answers on {differing} of {checked.sum()} trials; find out why"
    return right, wrong, f"checked: it agrees with the answers on all {checked.sum()} trials"


def _suggest_other_codes(
    draft: Draft, outcomes: Outcomes, known: list[str], others: list[str], answered: pd.Series
) -> bool:
    """Any other code is a trial without an answer, or an aborted attempt. Only a word can say which."""
    with_answer = set(outcomes.codes[answered])
    timeouts = [code for code in others if _TIMEOUT.fullmatch(words(code))]
    aborts = [code for code in others if _ABORT.fullmatch(code) and code not in with_answer]
    unknown = [code for code in others if code not in timeouts + aborts]
    for code in unknown:
        if code in with_answer:
            draft.ask("values.correct", code, "1 if this code means correct, or else 0")
        else:
            draft.set("values.correct", code, 0, "checked: no row with this code has an answer")
    if with_answer & set(unknown):
        question = f'in place of "?", any of {examples(unknown)} that mean no answer'
        draft.set("unanswered", outcomes.column, [*timeouts, OPEN], question)
    elif timeouts:
        draft.set("unanswered", outcomes.column, timeouts, "by their names")
    kept = [*known, *timeouts]
    if outcomes.codes.isin(MISSING).any():
        kept.append("")
    if unknown:
        question = f'in place of "?", those of {examples(unknown)} that are trials, and not aborted attempts'
        draft.set("keep", outcomes.column, [*kept, OPEN], question)
    elif aborts:
        draft.set("keep", outcomes.column, kept, f"left out, as aborted before any answer: {examples(aborts)}")
    return bool(unknown or aborts)
