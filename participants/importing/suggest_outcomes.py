"""Their column for how each trial ended: what it shows about the answers, and what its codes mean."""

import re
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.column_names import SHARED_NAMES, candidates, with_underscores
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import OPEN
from ruleshift.participants.importing.suggest_answers import Answers
from ruleshift.participants.reading.other_designs import REWARD_COLUMN, refuse_probabilistic_reward
from ruleshift.participants.schema import Schema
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
    """The name and the cells of their column for how each trial ended."""

    column: str
    codes: pd.Series

    @property
    def is_reward(self) -> bool:
        """Whether its name says that it holds the reward, which need not follow the answer."""
        return bool(REWARD_COLUMN.fullmatch(self.column))

    @property
    def is_literal(self) -> bool:
        """Whether its values say themselves which trials were correct. In TrialError, 0 is correct."""
        seen = set(self.codes) - MISSING
        return "correct" in seen or (seen <= _RIGHT | _WRONG and "error" not in self.column)


def find_outcomes(trials: pd.DataFrame) -> Outcomes | None:
    """Their column of outcomes. One with the words correct and incorrect is preferred, whatever its name."""
    in_words = [name for name in trials if (trials[name] == "correct").any() and trials[name].isin(_WRONG_WORDS).any()]
    for name in [*in_words, *candidates(trials, SHARED_NAMES["correct"])]:
        if 0 < len(set(trials[name]) - MISSING) <= _MOST_CODES:
            return Outcomes(name, trials[name])
    return None


def outcome_columns(outcomes: Outcomes | None) -> list[str]:
    """Their column of outcomes, if they have one. It is not considered for anything else."""
    return [outcomes.column] if outcomes else []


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
    # Each code is tried as the one for correct. The answers are known only if exactly one code makes sense of them.
    readings = []
    for _, rows in is_right.groupby(codes):
        options = options_of_answers(answers, rows)
        if not options:
            continue
        are_distinct = len(set(options.values())) == len(options)
        if are_distinct and len(rows) >= len(options) + _SPARE_TRIALS:
            readings.append(options)
    return readings[0] if len(readings) == 1 else {}


def why_unconfirmed(outcomes: Outcomes | None, options: dict[str, str] | None) -> str:
    """A remark for the map, on why some answers are left open. `options` is what `options_by_outcome` gave."""
    if outcomes is None or options is not None:
        return "The data cannot confirm what these answers mean."
    if outcomes.is_reward:
        return (
            f"No reading of these answers agrees with {outcomes.column}. If reward was probabilistic, that is "
            "another design, and is not supported."
        )
    return f"No reading of these answers agrees with {outcomes.column}. Tables whose keys differ need a map each."


def refuse_unearned_rewards(
    trials: pd.DataFrame, answers: Answers, outcomes: Outcomes | None, schema: Schema, where: str
) -> None:
    """Each reward column is compared with their own column for correct, or else with the answers."""
    correct = answers.was_right.astype(str)
    if outcomes and outcomes.is_literal and not outcomes.is_reward:
        correct = outcomes.codes
    for name in trials:
        if REWARD_COLUMN.fullmatch(name):
            compared = trials.filter(items=[name, schema.shown_as_feedback])[answers.answered]
            refuse_probabilistic_reward(compared.assign(correct=correct), name, where, schema.name)


def suggest_outcomes(draft: Draft, outcomes: Outcomes | None, answers: Answers) -> bool:
    """Write the lines for `correct`, and return whether some rows may be aborted attempts."""
    if outcomes is None:
        draft.column("correct", "", "if empty, it is worked out from the answer")
        return False
    right, wrong = _right_and_wrong_codes(outcomes, answers.was_right)
    is_confirmed = bool(right) and len(answers.was_right) > 0
    if outcomes.is_reward and not is_confirmed:
        draft.ask("columns", "correct", f'"{outcomes.column}" if it marks exactly the correct answers, or else ""')
        return False
    draft.column("correct", outcomes.column, _agreement(outcomes, right, wrong, answers.was_right))
    needs_no_line = _READ_AS_THEY_ARE if outcomes.is_literal else set()
    for code in [*right, *wrong]:
        if code not in needs_no_line:
            draft.set("values.correct", code, 1 if code in right else 0)
    return _suggest_other_codes(draft, outcomes, [*right, *wrong], answers.answered)


def _right_and_wrong_codes(outcomes: Outcomes, was_right: pd.Series) -> tuple[list[str], list[str]]:
    """The codes of right answers and those of wrong ones: by their own meaning, or else as the answers show."""
    if outcomes.is_literal:
        seen = sorted(set(outcomes.codes))
        # Beside "incorrect", the word "error" means that something else went wrong.
        wrong_words = _WRONG - {"error"} if "incorrect" in seen else _WRONG
        return [code for code in seen if code in _RIGHT], [code for code in seen if code in wrong_words]
    codes = outcomes.codes[was_right.index]
    share_right = was_right.groupby(codes).mean()
    commonest_first = [code for code in codes.value_counts().index if code not in MISSING]
    always_right = [code for code in commonest_first if share_right[code] == 1]
    always_wrong = [code for code in commonest_first if share_right[code] == 0 and not _TIMEOUT.fullmatch(code)]
    return always_right[:1], always_wrong[:1]


def _agreement(outcomes: Outcomes, right: list[str], wrong: list[str], was_right: pd.Series) -> str:
    """A comment for the map, on how well these codes agree with the answers."""
    codes = outcomes.codes[was_right.index]
    checked = codes.isin([*right, *wrong])
    if not checked.any():
        return "not checked yet; the import checks it against the answers"
    differing = (codes.isin(right) != was_right)[checked].sum()
    if differing:
        return f"it contradicts the answers on {differing} of {checked.sum()} trials; find out why"
    return f"checked: it agrees with the answers on all {checked.sum()} trials"


def _suggest_other_codes(draft: Draft, outcomes: Outcomes, known: list[str], answered: pd.Series) -> bool:
    """Any other code is a trial without an answer, or an aborted attempt. Only a word can say which.

    Returns whether some rows may be aborted attempts.
    """
    others = sorted(set(outcomes.codes) - MISSING - set(known))
    with_answer = set(outcomes.codes[answered])
    timeouts = [code for code in others if _TIMEOUT.fullmatch(with_underscores(code))]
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
