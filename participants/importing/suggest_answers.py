"""What the suggestions for all tasks share: picking a column, and asking which rows hold no true answer."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.cells import is_empty
from ruleshift.participants.importing.column_names import SHARED_NAMES, Patterns, candidates, matching
from ruleshift.participants.importing.draft import Draft, examples

_MOST_FLAG_VALUES = 8


class Answers(NamedTuple):
    """What a task's suggestion found out about the answers."""

    answered: pd.Series
    """For each trial, whether its row holds an answer."""
    was_right: pd.Series
    """For each trial whose answer is understood, whether it was the right one."""


def pick_column(draft: Draft, trials: pd.DataFrame, ours: str, patterns: Patterns, question: str) -> str:
    """Write the line for one of our columns, and return theirs. If none or several fit, ask, and return ""."""
    found = candidates(trials, patterns)
    if len(found) == 1:
        draft.column(ours, found[0])
        return found[0]
    draft.ask("columns", ours, f"{question}: {' or '.join(found)}" if found else question)
    return ""


def cells_of(trials: pd.DataFrame, picked: str) -> pd.Series:
    """The column that `pick_column` gave, or empty cells if it gave none."""
    return trials[picked] if picked else pd.Series("", index=trials.index, dtype=object)


def ask_about_timeouts(
    draft: Draft, trials: pd.DataFrame, answered: pd.Series, explained: Collection[str]
) -> pd.Series:
    """Ask about whatever may mark a timeout, outside the `explained` columns.

    Returns whether each trial has an answer that can be trusted, since nothing marks it so.
    """
    trusted = answered.copy()
    for name in matching(trials.columns, SHARED_NAMES["timeout"]):
        counts = trials.loc[answered, name].value_counts()
        if 1 < len(counts) <= _MOST_FLAG_VALUES and name not in explained:
            seen = ", ".join(f'"{value}" on {count} trials' for value, count in counts.items())
            draft.ask("unanswered", name, f"a list of its values that mean no answer, or []. It is {seen}")
            commonest_value = counts.index[0]
            trusted &= trials[name] == commonest_value
    for name in candidates(trials, SHARED_NAMES["rt"]):
        has_no_time = is_empty(trials[name]) | trials[name].str.fullmatch(r"0|-[\d.,]+")
        if (has_no_time & trusted).any() and not has_no_time[trusted].all():
            values = [f'"{value}"' for value in trials.loc[has_no_time & trusted, name]]
            draft.ask(
                "unanswered",
                name,
                f"{len(values)} trials have an answer but no time. List those of its values that mean no answer "
                f"({examples(values)}), or write []",
            )
            trusted &= ~has_no_time
    return trusted
