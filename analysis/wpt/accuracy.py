"""Accuracy in the weather task. A missed trial is an error."""

import numpy as np
import pandas as pd

from ruleshift.participants.reading.checking import WPT_RUN


def run_accuracy(trials: pd.DataFrame) -> pd.DataFrame:
    """Each run's accuracy, beside what two players who never miss would score.

    `best_constant` is for always giving the run's commoner weather. `ceiling` is the expected score of someone
    who knows the map, and needs the column `p_sun`.
    """
    runs = trials.assign(
        missed=trials["response"].isna(),
        sun=(trials["weather"] == "sun").astype(float).where(trials["weather"].notna()),
        ceiling=np.maximum(trials["p_sun"], 1 - trials["p_sun"]),
    ).groupby(WPT_RUN, sort=False)
    table = runs.agg(
        schedule=("schedule", "first"),
        declared=("declared", "first"),
        trials=("trial", "size"),
        missed=("missed", "sum"),
        accuracy=("correct", "mean"),
        best_constant=("sun", "mean"),
        ceiling=("ceiling", "mean"),
    )
    table["best_constant"] = np.maximum(table["best_constant"], 1 - table["best_constant"])
    return table.reset_index()
