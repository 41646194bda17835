"""Recognising tables from related experiments, which our analyses would score wrongly."""

import re
from collections.abc import Iterable

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import MISSING, NO, YES, number, plain

REWARD_COLUMN = re.compile(r"((is|was|got)_?)?(reward|rewarded|reinforced|feedback)(_?(given|received|delivered))?")
_RULE_COLUMN = re.compile(r".*(rule|feature|dimension|category).*|target|(sort|match)(ing)?_?(by|on)")
_FEATURE_COLUMN = re.compile(r"(?:chosen|card\d+)_(.+)")
_CUE_COLUMN = re.compile(r"(cue|card|stim|stimulus|tarot)_?([1-4]|[a-d])(_?(present|shown|on))?|c[1-4]")
_CUE_PATTERN_COLUMN = re.compile(r"(cue|card|stim)?_?pattern|cues|cards|stimulus")
_CLASSIC_DIMENSIONS = {"color", "colour", "shape", "form", "number", "count", "quantity"}
_CLASSIC_INITIALS = {"c", "f", "s", "n"}
_YES = {*YES, "present", "correct", "win", "reward", "rewarded"}
_NO = {*NO, "absent", "incorrect", "wrong", "loss", "lose", "unrewarded"}
_SAMPLE_ROWS = 1000  # The rules and cues of this many rows show the design.


def refuse_other_designs(cells: pd.DataFrame, where: str) -> None:
    """Refuse the classic card-sorting test, the classic four-cue weather task, and probabilistic reward.

    Parameters
    ----------
    cells : DataFrame
        A table of text with normalised column names. Any column may be missing.
    where : str
        The table's name, for the message.
    """
    columns = [str(name) for name in cells.columns.tolist()]
    _refuse_classic_card_sorting(cells, columns, where)
    _refuse_four_cue_weather(cells, columns, where)
    if "correct" in columns:
        for column in filter(REWARD_COLUMN.fullmatch, columns):
            refuse_probabilistic_reward(cells, column, where)


def _refuse_classic_card_sorting(cells: pd.DataFrame, columns: list[str], where: str) -> None:
    if "left_sides" in columns:
        return
    rule_columns = list(filter(_RULE_COLUMN.fullmatch, columns))
    rules = _words(cells, rule_columns)
    # Rules that are numbers are left aside only in other columns than `rule`, where they count blocks or trials.
    rules -= {word for word in rules if word.isdigit()} - _words(cells, {"rule"} & set(columns))
    feature_columns = list(filter(_FEATURE_COLUMN.fullmatch, columns))
    dimensions = _CLASSIC_DIMENSIONS | {name.partition("_")[2] for name in feature_columns}
    by_name = bool(rules) and rules <= dimensions
    by_initial = len(rules) >= 3 and rules <= _CLASSIC_INITIALS
    if (by_name or by_initial) and not rules & _words(cells, feature_columns):
        raise RuleshiftError(
            f"{where}: the rule names a dimension ({', '.join(sorted(rules))}), as in the classic card-sorting test, "
            "where a card is matched to a pile. That is another design, and is not supported. In the task that "
            "ruleshift analyses, the rule is one feature, such as red."
        )


def _refuse_four_cue_weather(cells: pd.DataFrame, columns: list[str], where: str) -> None:
    if "rule" in columns:
        return
    if "left_sides" in columns and "right_sides" in columns:
        cues = ["left_sides", "right_sides"]
        is_classic = _are_present_or_absent(_words(cells, cues))
    else:
        cues = list(filter(_CUE_COLUMN.fullmatch, columns))
        is_classic = len(cues) >= 3 and _are_present_or_absent(_words(cells, cues))
        if not is_classic and any("weather" in name or name == "outcome" for name in columns):
            cues = [name for name in filter(_CUE_PATTERN_COLUMN.fullmatch, columns) if _holds_patterns(cells, name)]
            is_classic = bool(cues)
    if is_classic:
        raise RuleshiftError(
            f"{where}: the cues in {', '.join(cues)} are present or absent, as in the classic four-cue weather task. "
            "That is another design, and is not supported. In the task that ruleshift analyses, each trial shows "
            "two shapes with 3 to 7 sides."
        )


def _are_present_or_absent(words: set[str]) -> bool:
    return bool(words) and words <= {"0", "1"} | _YES | _NO


def _holds_patterns(cells: pd.DataFrame, column: str) -> bool:
    """Whether the cells are like 0110 or [0, 1, 1, 0]. A spreadsheet drops the leading zeros of the first form."""
    digits = {re.sub(r"[\W_]", "", word) for word in _words(cells, [column])}
    return any(len(word) == 4 for word in digits) and all(re.fullmatch(r"[01]{1,4}", word) for word in digits)


def refuse_probabilistic_reward(cells: pd.DataFrame, column: str, where: str) -> None:
    """Refuse a table in which `column` tells reward from none, and does not follow the column `correct`."""
    trials = cells[_answered_main_trials(cells)]
    if len(_distinct(trials[column])) != 2:
        return  # It holds a running total, for example, or says only that feedback was shown.
    rewarded = _as_flags(trials[column])
    if "weather" in trials and rewarded.groupby(trials["weather"].map(plain)).nunique().tolist() == [1, 1]:
        return  # The feedback is the weather itself.
    correct = _as_flags(trials["correct"])
    known = rewarded.notna() & correct.notna()
    differing = (rewarded[known] != correct[known]).sum()
    # A column that differs on every trial is a code in which 0 means correct.
    if rewarded[known].nunique() == 2 and 0 < differing < known.sum():
        raise RuleshiftError(
            f"{where}: {column} disagrees with whether the answer was correct on {differing} of {known.sum()} trials. "
            "Probabilistic reward is another design, and is not supported: the models take every correct answer, "
            "and no other, to be rewarded."
        )


def _answered_main_trials(cells: pd.DataFrame) -> pd.Series:
    kept = pd.Series(True, index=cells.index)
    answers = [name for name in cells if name == "response" or str(name).startswith("chosen_")]
    if answers:
        kept &= ~cells[answers].map(plain).isin(MISSING).all(axis=1)
    if "trial" in cells:
        kept &= ~cells["trial"].map(plain).isin(MISSING)
    if "phase" in cells:
        kept &= cells["phase"].map(plain) != "practice"
    return kept


def _as_flags(column: pd.Series) -> pd.Series:
    """1 for a yes or an amount above zero, 0 for a no or any other amount, and NaN for anything else."""
    return pd.Series([_as_flag(plain(cell)) for cell in column], index=column.index, dtype=float)


def _as_flag(word: str) -> bool | None:
    if word in _YES | _NO:
        return word in _YES
    try:
        return None if word in MISSING else number(word) > 0
    except ValueError:
        return None


def _words(cells: pd.DataFrame, columns: Iterable[str]) -> set[str]:
    return {word for column in columns for word in _distinct(cells[column].iloc[:_SAMPLE_ROWS])}


def _distinct(column: pd.Series) -> set[str]:
    return {plain(cell) for cell in column.unique()} - MISSING
