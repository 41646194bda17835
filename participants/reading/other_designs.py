"""Recognising tables from related experiments, which a task's analyses would score wrongly."""

import re

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.recognising import built_in_schemas, nearest_schema
from ruleshift.participants.reading.words import NO_WORDS, YES_WORDS, distinct_words
from ruleshift.participants.schema import SCHEMAS, Schema
from ruleshift.participants.storage.parsing import MISSING, number, plain

REWARD_COLUMN = re.compile(r"((is|was|got)_?)?(reward|rewarded|reinforced|feedback)(_?(given|received|delivered))?")


def refuse_other_designs(cells: pd.DataFrame, where: str, task: str | None = None) -> None:
    """Refuse the designs that a task could be mistaken for, and probabilistic reward if it has none.

    Parameters
    ----------
    cells : DataFrame
        A table of text with normalised column names. Any column may be missing.
    where : str
        The table's name, for the message.
    task : str or None
        The table's task. If that is not known, whatever any built-in task refuses is refused.
    """
    for schema in _schemas(task):
        schema.refuse_other_designs(cells, where)
    if "correct" in cells:
        for column in cells.columns:
            if REWARD_COLUMN.fullmatch(str(column)):
                refuse_probabilistic_reward(cells, column, where, task)


def refuse_other_designs_of_no_task(cells: pd.DataFrame, where: str) -> None:
    """For a table that has the required columns of no task. One that is nearest to a lab's task is judged by that."""
    nearest = nearest_schema(cells.columns, [])
    if nearest.name in SCHEMAS.built_in:
        refuse_other_designs(cells, where)
    else:
        refuse_other_designs(cells, where, nearest.name)


def refuse_probabilistic_reward(cells: pd.DataFrame, column: str, where: str, task: str | None = None) -> None:
    """Refuse a table in which `column` tells reward from none, and does not follow the column `correct`.

    A `task` whose rewards need not follow the answers refuses nothing.
    """
    schemas = [schema for schema in _schemas(task) if schema.rewards_every_correct_answer]
    if not schemas:
        return
    trials = cells[_answered_main_trials(cells, schemas)]
    if len(distinct_words(trials[column])) != 2:
        return  # It holds a running total, for example, or says only that feedback was shown.
    rewarded = _as_flags(trials[column])
    if any(_is_another_code_for(rewarded, trials, schema.shown_as_feedback) for schema in schemas):
        return
    correct = _as_flags(trials["correct"])
    known = rewarded.notna() & correct.notna()
    n_differing = (rewarded[known] != correct[known]).sum()
    # A column that differs on every trial is a code in which 0 means correct.
    if rewarded[known].nunique() == 2 and 0 < n_differing < known.sum():
        raise RuleshiftError(
            f"{where}: {column} disagrees with whether the answer was correct on {n_differing} of {known.sum()} "
            "trials. Probabilistic reward is another design, and is not supported: the models take every correct "
            "answer, and no other, to be rewarded."
        )


def _schemas(task: str | None) -> list[Schema]:
    return built_in_schemas() if task is None else [SCHEMAS[task]]


def _answered_main_trials(cells: pd.DataFrame, schemas: list[Schema]) -> pd.Series:
    kept = pd.Series(True, index=cells.index)
    answers = [name for schema in schemas for name in schema.answer_columns(cells.columns)]
    if answers:
        kept &= ~cells[answers].map(plain).isin(MISSING).all(axis=1)
    if "trial" in cells:
        kept &= ~cells["trial"].map(plain).isin(MISSING)
    if "phase" in cells:
        kept &= cells["phase"].map(plain) != "practice"
    return kept


def _is_another_code_for(flags: pd.Series, trials: pd.DataFrame, column: str) -> bool:
    """Whether the column has two values, each of which always goes with the same flag."""
    if column not in trials:
        return False
    flags_for_each_value = flags.groupby(trials[column].map(plain)).nunique()
    return flags_for_each_value.tolist() == [1, 1]


def _as_flags(column: pd.Series) -> pd.Series:
    """1 for a yes or an amount above zero, 0 for a no or any other amount, and NaN for anything else."""
    return pd.Series([_as_flag(plain(cell)) for cell in column], index=column.index, dtype=float)


def _as_flag(word: str) -> bool | None:
    if word in YES_WORDS:
        return True
    if word in NO_WORDS:
        return False
    if word in MISSING:
        return None
    try:
        return number(word) > 0
    except ValueError:
        return None
