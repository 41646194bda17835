"""The scores of a run that need no model. A missed trial is an error."""

import numpy as np
import pandas as pd

from ruleshift.analysis.wpt.conditions import RUN_KEYS


def is_sun(words: pd.Series) -> pd.Series:
    """Turn a column of weather or responses into 1 for Sun, 0 for Rain, and NaN where it is empty."""
    return (words == "sun").astype(float).where(words.notna())


def score_runs(trials: pd.DataFrame) -> pd.DataFrame:
    """Score each run, beside what two players who never miss would score.

    `best_constant` is for always giving the run's commoner weather. `ceiling` is the expected score of someone
    who knows the map, and needs the column `p_sun`.
    """
    marked = trials.assign(
        missed=trials["response"].isna(),
        sun=is_sun(trials["weather"]),
        ceiling=np.maximum(trials["p_sun"], 1 - trials["p_sun"]),
    )
    runs = marked.groupby(RUN_KEYS, sort=False)
    table = runs.agg(
        schedule=("schedule", "first"),
        declared=("declared", "first"),
        trials=("trial", "size"),
        missed=("missed", "sum"),
        accuracy=("correct", "mean"),
    )
    share_of_sun = runs["sun"].mean()
    table["best_constant"] = np.maximum(share_of_sun, 1 - share_of_sun)
    table["ceiling"] = runs["ceiling"].mean()
    table["response_time_s"] = runs["rt_s"].median()
    return table.reset_index()
