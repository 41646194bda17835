"""Tables 1 to 4 of Menghi & Penny. Each has a row for each group, complexity and schedule, and for all schedules."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ruleshift.analysis.dlr.comparison import GUESSING
from ruleshift.analysis.stats.random_effects import random_effects
from ruleshift.analysis.wpt.conditions import RUN_KEYS
from ruleshift.analysis.wpt.measures import ACCURACY, DECLARED, ENTROPY
from ruleshift.analysis.wpt.results import WptResults
from ruleshift.experiments.wpt.rules import STRATEGIES

THREE = "three strategies"
WITH_GUESSING = "with guessing"
ALL_SCHEDULES = "all"


def declarations(results: WptResults) -> pd.DataFrame:
    """Count those who declared the rule (Table 1).

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns.

    Returns
    -------
    pandas.DataFrame
        A row for each cell of the design:

        - ``group``, ``task``, ``schedule``: the cell. The schedule ``all`` is the total.
        - ``declared``: the number of runs whose typed reply stated the rule.
        - ``scored``: the number of runs whose reply has been scored.
        - ``runs``: the number of runs.
    """
    rows = []
    for cell, runs in _cells(results):
        scores = results.values(DECLARED)["value"].loc[runs.index]
        rows.append({**cell, "declared": int(scores.sum()), "scored": scores.count(), "runs": len(runs)})
    return pd.DataFrame(rows)


def cell_means(results: WptResults) -> pd.DataFrame:
    """Average accuracy (Table 2, Fig. 2A and B) and entropy (Fig. 2C) over runs.

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns. Without fits there is no entropy.

    Returns
    -------
    pandas.DataFrame
        A row for each cell of the design and each measure:

        - ``group``, ``task``, ``schedule``: the cell. The schedule ``all`` is the total.
        - ``measure``: ``accuracy`` (share correct) or ``mean_entropy_bits``.
        - ``n``: the number of runs with a value.
        - ``mean``, ``sem``: their mean and its standard error.
    """
    measures = [ACCURACY, ENTROPY] if results.fits else [ACCURACY]
    rows = []
    for cell, runs in _cells(results):
        for measure in measures:
            values = results.values(measure)["value"].loc[runs.index]
            rows.append(
                {**cell, "measure": measure.id, "n": values.count(), "mean": values.mean(), "sem": values.sem()}
            )
    return pd.DataFrame(rows)


def favoured_models(results: WptResults) -> pd.DataFrame:
    """Count the runs that each model wins (Tables 3 and 4), and compare the models by random effects.

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns, with fits.

    Returns
    -------
    pandas.DataFrame
        A row for each cell of the design, set of models and model:

        - ``group``, ``task``, ``schedule``: the cell. The schedule ``all`` is the total.
        - ``among``: the paper's ``three strategies``, or all learning models ``with guessing``.
        - ``model``: its name. The fair and the biased coin count as the one model ``guessing``.
        - ``runs``: the number of runs in which it has the most evidence.
        - ``frequency``: its expected share of the population, from the exact evidences.
        - ``exceedance``: the probability that it is the commonest.
    """
    evidence = results.models.pivot(index=RUN_KEYS, columns="model", values="log_evidence")
    # Guessing is either coin, with equal prior probability.
    evidence["guessing"] = np.logaddexp(*(evidence[coin] for coin in GUESSING)) - np.log(len(GUESSING))
    contests = [
        (THREE, "best_of_three", list(STRATEGIES)),
        (WITH_GUESSING, "best_model", [*results.learners, "guessing"]),
    ]
    rows = []
    for cell, runs in _cells(results):
        cell_evidence = evidence.loc[pd.MultiIndex.from_frame(runs[RUN_KEYS].astype(object))]
        for among, winner_column, models in contests:
            frequencies, exceedances = random_effects(cell_evidence[models].to_numpy())
            for model, frequency, exceedance in zip(models, frequencies, exceedances, strict=True):
                wins = (runs[winner_column] == model).sum()
                outcome = {"runs": wins, "frequency": frequency, "exceedance": exceedance}
                rows.append({**cell, "among": among, "model": model, **outcome})
    return pd.DataFrame(rows)


def _cells(results: WptResults) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Yield the labels and the counted runs of each cell. With one schedule there are only the totals."""
    has_schedules = results.counted["schedule"].nunique() > 1
    for (group, complexity), runs in results.counted.groupby(["group", "task"], observed=True):
        if has_schedules:
            for schedule, scheduled_runs in runs.groupby("schedule", observed=True):
                yield {"group": group, "task": complexity, "schedule": schedule}, scheduled_runs
        yield {"group": group, "task": complexity, "schedule": ALL_SCHEDULES}, runs
