"""Scoring and fitting each run: what every analysis of the weather task starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ruleshift.analysis.dlr.comparison import RunFit, fit_answers
from ruleshift.analysis.dlr.likelihood import read_answers
from ruleshift.analysis.dlr.models import Model, with_models
from ruleshift.analysis.dlr.prior import DEFAULT_PRIOR, Prior
from ruleshift.analysis.interfaces.results import Tables
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels, ungrouped, ungrouped_note
from ruleshift.analysis.wpt.accuracy import run_accuracy
from ruleshift.analysis.wpt.maps import with_unnamed_maps
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import listing
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.reading.checking import WPT_RUN
from ruleshift.participants.reading.reader import Paths, Trials, read_task

TASKS = ("simple", "complex")
SCHEDULES = ("uniform", "interval", "mixed", "not given")
Key = tuple[str, str, str]


@dataclass(eq=False)
class WptResults(Tables):
    trials: pd.DataFrame
    fits: dict[Key, RunFit]
    """By participant, session and task."""
    prior: Prior
    separate: bool
    reading_notes: Sequence[str] = ()

    @cached_property
    def ungrouped(self) -> set[str]:
        return ungrouped(self.trials.drop_duplicates(WPT_RUN), self.runs["group"])

    @cached_property
    def differences(self) -> Differences:
        runs = self.trials.drop_duplicates(WPT_RUN).reset_index(drop=True).assign(group=self.runs["group"])
        sessions = runs.drop_duplicates(["participant", "session", "group"])
        return Differences(sessions, weather_map=sessions["weather_map"])

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run. `counted` marks each participant's longest run of a task, which tables and tests use."""
        runs = run_accuracy(self.trials)
        origin = self.trials.drop_duplicates(WPT_RUN).reset_index(drop=True)
        fits = self.fits.values()
        return runs.assign(
            source=origin["source"],
            agent=origin["agent"],
            group=group_labels(origin.assign(agent=None), origin["weather_map"]),
            best_model=[fit.best_model for fit in fits],
            best_of_three=[fit.best_of(STRATEGIES) if len(fit.entropy_bits) else None for fit in fits],
            evidence_over_guessing=[fit.evidence_over_guessing for fit in fits],
            mean_entropy_bits=[fit.entropy_bits.mean() if len(fit.entropy_bits) else np.nan for fit in fits],
            counted=(runs.groupby(["participant", "task"])["trials"].rank(method="first", ascending=False) == 1).astype(
                int
            ),
        )

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The counted runs, with `task` and `schedule` as ordered categories."""
        runs = self.runs[self.runs["counted"] == 1]
        levels = {"task": (runs["task"], TASKS), "schedule": (runs["schedule"].fillna(SCHEDULES[-1]), SCHEDULES)}
        return runs.assign(
            **{name: pd.Categorical(*level, ordered=True).remove_unused_categories() for name, level in levels.items()}
        )

    @cached_property
    def models(self) -> pd.DataFrame:
        rows = [
            {**dict(zip(WPT_RUN, key, strict=True)), "model": name, **fit._asdict()}
            for key, own in self.fits.items()
            for name, fit in own.fits.items()
        ]
        return pd.DataFrame(rows).drop(columns=[] if self.separate else ["alpha", "noise"])

    @property
    def notes(self) -> list[str]:
        runs = self.runs
        notes = [
            *self.reading_notes,
            f"WPT trials missed: {runs['missed'].sum()} of {len(self.trials)}. They count as errors, and models skip "
            "them.",
        ]
        if self.ungrouped:
            notes.append(ungrouped_note(self.ungrouped))
        if self.differences.caution:
            notes.append(f"Weather prediction: {self.differences.caution}")
        tasks = runs.groupby("participant")["task"].transform("nunique")
        for chosen, remark in (
            (2 * runs["missed"] > runs["trials"], "Most trials of a run were missed, which lowers accuracy,"),
            (runs["counted"] == 0, "A task was run more than once, and only the longest run is counted,"),
            (
                runs["trials"] < runs.groupby("group")["trials"].transform("max"),
                "Runs are shorter than others in their group",
            ),
            (
                tasks < tasks.groupby(runs["group"]).transform("max"),
                "There is one task only, so tests across tasks are not made,",
            ),
        ):
            if len(names := list(runs.loc[chosen, "participant"].unique())):
                notes.append(f"{remark} for {len(names)} of the participants: {listing(names)}.")
        if unscored := self.counted["declared"].isna().sum():
            notes.append(
                f"{unscored} of {len(self.counted)} runs have no scored declaration, and are not in Table 1. "
                "`ruleshift score` scores a study's typed replies."
            )
        if runs["ceiling"].isna().any():
            notes.append(
                "Tables without the column p_sun give no ceiling for accuracy, and the weather seen stands for the "
                "true map."
            )
        return notes


def analyze_wpt(
    trials: Paths | pd.DataFrame | Trials,
    prior: Prior = DEFAULT_PRIOR,
    *,
    elemental: bool = False,
    separate: bool = False,
    models: Iterable[Model] = (),
    progress: Progress = silent,
) -> WptResults:
    """Fit the models to each run (one participant's trials of one task), with the options of `dlr.fit_run`."""
    learners = with_models(models, elemental)
    table, notes = read_task(trials, "wpt")
    table = table.assign(weather_map=with_unnamed_maps(table))
    runs = table[[*WPT_RUN, "trial", "left_sides", "right_sides", "weather", "response", "file", "row"]].groupby(
        WPT_RUN, sort=False
    )
    fits = {
        key: fit_answers(read_answers(own), learners, prior, separate) for key, own in progress("Fitting")(list(runs))
    }
    return WptResults(table, fits, prior, separate, notes)
