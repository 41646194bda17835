"""The weather task's analysis, from trials to tables."""

from dataclasses import dataclass

import pandas as pd

from ruleshift.analysis.accuracy import learning_curves, run_accuracy
from ruleshift.analysis.dlr.comparison import (
    DEFAULT_PRIOR,
    best_model,
    evidence_over_guessing,
    fit_run,
    mean_entropy_bits,
)
from ruleshift.analysis.dlr.evidence import Fit, Prior
from ruleshift.analysis.groups import group_labels, listing
from ruleshift.analysis.progress import Progress, silent
from ruleshift.participants.table import WPT_RUN


@dataclass
class WptResults:
    prior: Prior
    runs: pd.DataFrame
    models: pd.DataFrame
    curves: pd.DataFrame
    notes: list[str]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"wpt_runs": self.runs, "wpt_models": self.models, "wpt_learning_curves": self.curves}


def analyze_wpt(trials: pd.DataFrame, prior: Prior = DEFAULT_PRIOR, progress: Progress = silent) -> WptResults:
    """Score each run, which is one participant's trials of one task, and compare the models on it."""
    runs, by_run = run_accuracy(trials), trials.groupby(WPT_RUN, sort=False)
    origin = (
        by_run[[*trials.columns.intersection(["species", "weather_map", "source", "agent", "group"])]]
        .first()
        .reset_index()
    )
    runs["source"], runs["group"] = (origin["source"], group_labels(origin, origin["weather_map"]))
    models, verdicts = [], []
    for key in progress("Fitting")(list(runs[WPT_RUN].itertuples(index=False, name=None))):
        fits, probabilities = fit_run(trials.iloc[by_run.indices[key]], prior)
        models += [(*key, name, *fit) for name, fit in fits.items()]
        verdicts.append((best_model(fits), evidence_over_guessing(fits), mean_entropy_bits(probabilities)))
    runs = runs.join(pd.DataFrame(verdicts, columns=["best_model", "evidence_over_guessing", "mean_entropy_bits"]))

    notes = [f"WPT trials missed: {runs['missed'].sum()} of {len(trials)}. They count as errors, and models skip them."]
    for chosen, remark in (
        (
            runs.duplicated(["participant", "task"]),
            "A task was run more than once, and each run is counted and modelled as if it were the first,",
        ),
        (
            runs["trials"] < runs.groupby("group")["trials"].transform("max"),
            "Runs are shorter than others in their group",
        ),
    ):
        if chosen.any():
            notes.append(f"{remark} for {listing(list(runs.loc[chosen, 'participant'].unique()))}.")
    if runs["ceiling"].isna().any():
        notes.append("Tables without the column p_sun give no ceiling for accuracy.")
    return WptResults(
        prior, runs, pd.DataFrame(models, columns=[*WPT_RUN, "model", *Fit._fields]), learning_curves(trials), notes
    )
