"""Recognising a table of the classic weather task, in which each of four cues is present or absent."""

import re

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.words import NO_WORDS, YES_WORDS, first_words

_SIDES_COLUMNS = ["left_sides", "right_sides"]
_CUE_COLUMN = re.compile(r"(cue|card|stim|stimulus|tarot)_?([1-4]|[a-d])(_?(present|shown|on))?|c[1-4]")
_PATTERN_COLUMN = re.compile(r"(cue|card|stim)?_?pattern|cues|cards|stimulus")


def refuse_four_cue_weather(cells: pd.DataFrame, where: str) -> None:
    """Refuse a table of text whose cues are present or absent. It may have any columns."""
    if "rule" in cells:  # A card-sorting table may have a column for each card.
        return
    cues = _classic_cue_columns(cells)
    if cues:
        raise RuleshiftError(
            f"{where}: the cues in {', '.join(cues)} are present or absent, as in the classic four-cue weather task. "
            "That is another design, and is not supported. In the task that ruleshift analyses, each trial shows "
            "two shapes with 3 to 7 sides."
        )


def _classic_cue_columns(cells: pd.DataFrame) -> list[str]:
    columns = [str(name) for name in cells.columns]
    if set(_SIDES_COLUMNS) <= set(columns):
        return _SIDES_COLUMNS if _are_present_or_absent(cells, _SIDES_COLUMNS) else []
    one_for_each_cue = [name for name in columns if _CUE_COLUMN.fullmatch(name)]
    if len(one_for_each_cue) >= 3 and _are_present_or_absent(cells, one_for_each_cue):
        return one_for_each_cue
    if any("weather" in name or name == "outcome" for name in columns):
        return [name for name in columns if _PATTERN_COLUMN.fullmatch(name) and _holds_patterns(cells, name)]
    return []


def _are_present_or_absent(cells: pd.DataFrame, columns: list[str]) -> bool:
    words = first_words(cells, columns)
    return bool(words) and words <= {"0", "1", *YES_WORDS, *NO_WORDS}


def _holds_patterns(cells: pd.DataFrame, column: str) -> bool:
    """Whether the cells are like 0110 or [0, 1, 1, 0]. A spreadsheet drops the leading zeros of the first form."""
    digits = {re.sub(r"[\W_]", "", word) for word in first_words(cells, [column])}
    return any(len(word) == 4 for word in digits) and all(re.fullmatch(r"[01]{1,4}", word) for word in digits)
