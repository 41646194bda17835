"""What happens within a run: learning, the models' running probabilities, and the map that is learned."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ruleshift.analysis.wpt.conditions import RUN_KEYS
from ruleshift.analysis.wpt.scores import is_sun
from ruleshift.experiments.wpt.rules import LEFT, PATTERNS, RIGHT, STRATEGIES, pattern

if TYPE_CHECKING:
    from ruleshift.analysis.wpt.results import WptResults

STRETCHES = 10


def stretch_width(trials: int) -> int:
    """Return the number of trials behind each point of a learning curve."""
    return math.ceil(trials / STRETCHES)


def of_runs(table: pd.DataFrame, runs: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """Keep the rows of `table` that belong to `runs`, and add these columns of the runs."""
    return table.merge(runs[[*RUN_KEYS, *columns]].astype({"task": object}))


def learning_curves(results: "WptResults") -> pd.DataFrame:
    """Compute each run's accuracy in stretches of trials. The longest run has ten stretches.

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns.

    Returns
    -------
    pandas.DataFrame
        A row for each run and stretch:

        - ``participant``, ``session``, ``task``: the run.
        - ``trial``: the middle of the stretch.
        - ``accuracy``: the share of its trials that were correct. A missed trial is an error.
    """
    trials = results.trials
    position = trials.groupby(RUN_KEYS, sort=False).cumcount()
    width = stretch_width(position.max() + 1)
    start = position // width * width
    middle = (start + (width + 1) / 2).rename("trial")
    return trials.groupby([*RUN_KEYS, middle], sort=False)["correct"].mean().rename("accuracy").reset_index()


def running_probabilities(results: "WptResults") -> pd.DataFrame:
    """Follow the probabilities of the paper's three models through each run (Eq. 5 and 6).

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns, with fits.

    Returns
    -------
    pandas.DataFrame
        A row for each answered trial:

        - ``participant``, ``session``, ``task``, ``trial``: the trial.
        - ``configural``, ``rule``, ``mixed``: each model's probability after it.
        - ``entropy_bits``: the entropy of those three.
    """
    fits = results.required_fits().values()
    answered = results.trials["response"].notna()
    table = results.trials.loc[answered, [*RUN_KEYS, "trial"]].reset_index(drop=True)
    table[list(STRATEGIES)] = np.concatenate([fit.running_probabilities for fit in fits])
    table["entropy_bits"] = np.concatenate([fit.entropy_bits for fit in fits])
    return table


def learned_maps(results: "WptResults") -> pd.DataFrame:
    """Compare each run's true map with the one that was learned and the one that was answered.

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns, with fits.

    Returns
    -------
    pandas.DataFrame
        A row for each run and each of the 25 patterns, with three probabilities of Sun:

        - ``participant``, ``session``, ``task``: the run.
        - ``left_sides``, ``right_sides``: the pattern.
        - ``true``: the map's or, without the column ``p_sun``, the share of the weather seen. NaN if it never came.
        - ``answered``: the share of the answers in the run's second half. NaN if there were none.
        - ``learned``: that of the best learning model, after the last trial.
    """
    fits = results.required_fits()
    trials = results.trials
    runs = trials.groupby(RUN_KEYS, sort=False)
    in_second_half = runs.cumcount() >= runs["trial"].transform("size") // 2
    sun = pd.DataFrame(
        {
            "true": trials["p_sun"].fillna(is_sun(trials["weather"])),
            "answered": is_sun(trials["response"]).where(in_second_half),
        }
    )
    row_of_trial = runs.ngroup() * PATTERNS + pattern(trials["left_sides"], trials["right_sides"])

    keys = [(*run, left, right) for run in fits for left, right in zip(LEFT, RIGHT, strict=True)]
    table = pd.DataFrame(keys, columns=[*RUN_KEYS, "left_sides", "right_sides"])
    table = table.join(sun.groupby(row_of_trial).mean())
    table["learned"] = np.concatenate([fit.learned_map(fit.best_learner) for fit in fits.values()])
    return table
