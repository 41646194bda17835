"""What the suggestions for both tasks share: picking a column, and the rows whose answers can be trusted."""

from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.column_names import candidates, matching
from ruleshift.participants.importing.draft import Draft, examples
from ruleshift.participants.importing.maps import is_empty
from ruleshift.participants.importing.suggest_outcomes import Outcomes

_MOST_FLAG_VALUES = 8


class Answers(NamedTuple):
    """What a task's suggestion found out about the answers."""

    answered: pd.Series
    """For each trial, whether its row holds an answer."""
    was_right: pd.Series
    """For each trial whose answer is understood, whether it was the right one."""


def pick_column(draft: Draft, trials: pd.DataFrame, ours: str, question: str) -> str:
    """Write the line for one of our columns, and return theirs. If none or several fit, ask, and return ""."""
    found = candidates(trials, ours)
    if len(found) == 1:
        draft.column(ours, found[0])
        return found[0]
    draft.ask("columns", ours, f"{question}: {' or '.join(found)}" if found else question)
    return ""


def trusted_rows(draft: Draft, trials: pd.DataFrame, answered: pd.Series, outcomes: Outcomes | None) -> pd.Series:
    """The answered trials that nothing marks as a possible timeout. The map asks about each such mark."""
    trusted = answered.copy()
    for name in matching(trials.columns, "timeout"):
        counts = trials.loc[answered, name].value_counts()
        if 1 < len(counts) <= _MOST_FLAG_VALUES and not (outcomes and name == outcomes.column):
            seen = ", ".join(f'"{value}" on {count} trials' for value, count in counts.items())
            draft.ask("unanswered", name, f"a list of its values that mean no answer, or []. It is {seen}")
            trusted &= trials[name] == counts.index[0]
    for name in candidates(trials, "rt"):
        timeless = is_empty(trials[name]) | trials[name].str.fullmatch(r"0|-[\d.,]+")
        if (timeless & trusted).any() and not timeless[trusted].all():
            values = [f'"{value}"' for value in trials.loc[timeless & trusted, name]]
            draft.ask(
                "unanswered",
                name,
                f"{len(values)} trials have an answer but no time. List those of its values that mean no answer "
                f"({examples(values)}), or write []",
            )
            trusted &= ~timeless
    return trusted
