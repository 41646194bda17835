"""Checking that a weather table's labels agree with its weather. A wrong label would change every model's fit."""

import numpy as np
import pandas as pd

from ruleshift.participants.storage.parsing import refuse

# In nats. Weather that follows neither rule gives this much by chance in fewer than 1 of 100,000 runs.
_DECISIVE = 10
_DISTANCES = 5
_RULES = {"simple": "equal sides", "complex": "sides that add up to 10"}
_SWAPPED = "p_sun is high where the weather is rain. Are sun and rain swapped?"


def check_weather(table: pd.DataFrame) -> None:
    """Refuse weather that contradicts `task` or `p_sun`: in a run, or in a file's or all runs of one task together."""
    table = table[table["weather"].notna()]
    sun = (table["weather"] == "sun").to_numpy()
    left = table["left_sides"].to_numpy()
    right = table["right_sides"].to_numpy()
    is_simple = (table["task"] == "simple").to_numpy()
    # How far each pattern is from meeting a rule, from 0 to 4.
    from_named_rule = np.where(is_simple, abs(left - right), abs(left + right - 10))
    from_other_rule = np.where(is_simple, abs(left + right - 10), abs(left - right))
    p_sun = table["p_sun"].fillna(0.5).clip(0.01, 0.99).to_numpy()
    # Each trial's evidence, in nats, that its weather came from 1 - p_sun and not from p_sun.
    against_p_sun = np.where(sun, -1, 1) * np.log(p_sun / (1 - p_sun))

    for keys in (["participant", "session", "task"], ["file", "task"], ["task"]):
        part = table.groupby(keys, sort=False, observed=True).ngroup().to_numpy()
        # A banded map is sunny near its rule too. Among the few patterns of a short run, those that meet the other
        # rule can be just those near the named one, so the distances must favour the other rule as well.
        by_rule = _loglik(part, from_other_rule == 0, sun) - _loglik(part, from_named_rule == 0, sun)
        by_distance = _loglik(part, from_other_rule, sun) - _loglik(part, from_named_rule, sun)
        follows_other_rule = (by_rule > _DECISIVE) & (by_distance > _DECISIVE)
        refuse(table, follows_other_rule[part], _other_complexity, ["task", "weather"])
        is_reversed = np.bincount(part, against_p_sun) > _DECISIVE
        refuse(table, is_reversed[part], lambda _: _SWAPPED, ["p_sun", "weather"])


def _loglik(part: np.ndarray, level: np.ndarray, sun: np.ndarray) -> np.ndarray:
    """The log-likelihood of each part's weather, with one share of sun for each level."""
    counts = np.zeros((part.max(initial=-1) + 1, _DISTANCES, 2))  # part x level x whether it was sunny
    np.add.at(counts, (part, level.astype(int), sun.astype(int)), 1)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    return (counts * np.log(np.where(counts > 0, shares, 1))).sum(axis=(1, 2))


def _other_complexity(row: pd.Series) -> str:
    other = "complex" if row.task == "simple" else "simple"
    return (
        f"task is {row.task}, but the weather of {row.participant} follows the {other} task's rule "
        f"({_RULES[other]}). Correct the column task."
    )
