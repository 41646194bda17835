"""Tables 1 to 4 of Menghi & Penny, and the random-effects comparison of models. Each has a total over schedules."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import digamma, softmax

from ruleshift.analysis.dlr.comparison import GUESSING
from ruleshift.analysis.wpt.results import WptResults
from ruleshift.core.arrays import Floats
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.reading.checking import WPT_RUN

THREE, WITH_GUESSING = "three strategies", "with guessing"


def declarations(results: WptResults) -> pd.DataFrame:
    """How many `declared` the task's rule, of those `scored` (Table 1)."""
    return pd.DataFrame(
        {**cell, "declared": runs["declared"].sum(), "scored": runs["declared"].count(), "runs": len(runs)}
        for cell, runs in _cells(results)
    )


def cell_means(results: WptResults) -> pd.DataFrame:
    """The `mean` and `sem` of each `measure`: accuracy (Table 2, Fig. 2A and B) and entropy (Fig. 2C)."""
    return pd.DataFrame(
        {**cell, "measure": name, "n": runs[name].count(), "mean": runs[name].mean(), "sem": runs[name].sem()}
        for cell, runs in _cells(results)
        for name in ("accuracy", "mean_entropy_bits")
    )


def favoured_models(results: WptResults) -> pd.DataFrame:
    """The `runs` that each `model` wins (Tables 3 and 4), `among` the paper's three strategies or with guessing.

    `frequency` is the model's expected share of the population, and `exceedance` the probability that it is the
    commonest, by random-effects comparison of the exact evidences. The two ways of guessing count as one model.
    """
    evidence = results.models.pivot(index=WPT_RUN, columns="model", values="log_evidence")
    evidence["guessing"] = np.logaddexp(*(evidence[name] for name in GUESSING)) - np.log(len(GUESSING))
    learners = list(next(iter(results.fits.values())).runs)
    rows = []
    for cell, runs in _cells(results):
        own = evidence.loc[pd.MultiIndex.from_frame(runs[WPT_RUN].astype(object))]
        for among, column, names in (
            (THREE, "best_of_three", STRATEGIES),
            (WITH_GUESSING, "best_model", [*learners, "guessing"]),
        ):
            for name, frequency, exceedance in zip(names, *random_effects(own[list(names)].to_numpy()), strict=True):
                wins = (runs[column] == name).sum()
                rows.append(
                    {
                        **cell,
                        "among": among,
                        "model": name,
                        "runs": wins,
                        "frequency": frequency,
                        "exceedance": exceedance,
                    }
                )
    return pd.DataFrame(rows)


def random_effects(log_evidence: Floats) -> tuple[Floats, Floats]:
    """Expected frequencies and exceedance probabilities of models, from (participants, models) evidences.

    The frequencies have a flat Dirichlet prior, and their posterior is the variational one (Stephan et al. 2009).
    """
    counts = np.ones(log_evidence.shape[1])
    for _ in range(10_000):
        before, counts = counts, 1 + softmax(log_evidence + digamma(counts), axis=1).sum(axis=0)
        if np.abs(counts - before).max() < 1e-7:
            break
    # A Dirichlet is normalised gammas, so a model is commonest when its gamma is the largest.
    draws = stats.gamma.ppf((np.arange(2000) + 0.5) / 2000, counts[:, None])
    below = stats.gamma.cdf(draws[:, None], counts[None, :, None])
    below[np.diag_indices(len(counts))] = 1
    return counts / counts.sum(), below.prod(axis=1).mean(axis=1)


def _cells(results: WptResults) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for (group, task), runs in results.counted.groupby(["group", "task"], observed=True):
        schedules = list(runs.groupby("schedule", observed=True)) if results.counted["schedule"].nunique() > 1 else []
        for schedule, own in [*schedules, ("all", runs)]:
            yield {"group": group, "task": task, "schedule": schedule}, own
