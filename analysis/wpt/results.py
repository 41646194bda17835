"""Scoring and fitting each run: what every analysis of the weather task starts from."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ruleshift.analysis.dlr.comparison import RunFit, fit_answers
from ruleshift.analysis.dlr.likelihood import read_answers
from ruleshift.analysis.dlr.models import COMPLEXITIES, Model, with_models
from ruleshift.analysis.dlr.prior import DEFAULT_PRIOR, Prior
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.analysis.wpt import courses
from ruleshift.analysis.wpt.conditions import NO_SCHEDULE, RUN_KEYS, SCHEDULES
from ruleshift.analysis.wpt.notes import notes_on_runs
from ruleshift.analysis.wpt.scores import score_runs
from ruleshift.analysis.wpt.unnamed_maps import with_unnamed_maps
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.reading.reader import Paths, Trials, read_task

RunKey = tuple[str, str, str]
_FITTED_COLUMNS = [*RUN_KEYS, "trial", "left_sides", "right_sides", "weather", "response", "file", "row"]


class WptResults(Results):
    """The scored and fitted runs of the weather task, as :func:`analyze_wpt` returns them.

    A run is one participant's trials of one complexity in one session. The column ``task`` holds the complexity.

    Parameters
    ----------
    trials : pandas.DataFrame
        The trial table.
    fits : dict of tuple to RunFit
        The models of each run, by participant, session and complexity. It is empty if nothing was fitted.
    prior : Prior
        The prior of the fits.
    separate : bool
        Whether the fits are of the variant in which α and λ are estimated separately.
    reading_notes : sequence of str
        What was left out in reading, and why.
    seed : int
        Fixes the resampling in tests of a lab's own measures.

    Attributes
    ----------
    runs : pandas.DataFrame
        A row for each run, with its scores and its favoured model.
    models : pandas.DataFrame
        A row for each run and model, with its parameters and evidence.
    counted : pandas.DataFrame
        The rows of `runs` that tables and tests use: each participant's longest run of each complexity.
    learners : list of str
        The names of the learning models that were fitted.
    notes : list of str
        What was left out, and which runs are incomplete or repeated.
    """

    condition_keys: ClassVar = tuple(RUN_KEYS)
    within: ClassVar = ("task",)

    def __init__(
        self,
        trials: pd.DataFrame,
        fits: dict[RunKey, RunFit],
        prior: Prior = DEFAULT_PRIOR,
        separate: bool = False,
        reading_notes: Sequence[str] = (),
        seed: int = 0,
    ) -> None:
        super().__init__("wpt", trials, seed, reading_notes)
        self.fits = fits
        self.prior = prior
        self.separate = separate

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """A row for each run: ``participant``, ``group``, ``session``, ``task`` and ``schedule``."""
        return self.runs[["participant", "group", "session", "task", "schedule"]]

    @cached_property
    def differences(self) -> Differences:
        """The settings in which the sessions differ."""
        runs = self._first_trials.assign(group=self.runs["group"])
        sessions = runs.drop_duplicates(["participant", "session", "group"])
        return Differences(sessions, weather_map=sessions["weather_map"])

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run.

        Its columns are ``participant``, ``session``, ``task``, ``schedule``, ``source``, ``agent`` and ``group``; the
        measures ``declared``, ``trials``, ``missed``, ``accuracy``, ``best_constant``, ``ceiling`` and
        ``response_time_s``; and ``counted``, which is 1 for each participant's longest run of a complexity. Fitting
        adds ``best_model``, ``best_of_three``, ``evidence_over_guessing`` (nats) and ``mean_entropy_bits``.
        """
        first_trials = self._first_trials
        runs = score_runs(self.trials)
        runs["source"] = first_trials["source"]
        runs["agent"] = first_trials["agent"]
        # Simulated agents of different kinds are one group here, as real people with different strategies are.
        runs["group"] = group_labels(first_trials.assign(agent=None), first_trials["weather_map"])
        if self.fits:
            runs = runs.join(pd.DataFrame([_verdict(fit) for fit in self.fits.values()]))
        place_by_length = runs.groupby(["participant", "task"])["trials"].rank(method="first", ascending=False)
        runs["counted"] = (place_by_length == 1).astype(int)
        return runs

    @cached_property
    def counted(self) -> pd.DataFrame:
        """The counted rows of `runs`, with ``task`` and ``schedule`` as ordered categories."""
        runs = self.runs[self.runs["counted"] == 1]
        return runs.assign(
            task=_ordered(runs["task"], COMPLEXITIES),
            schedule=_ordered(runs["schedule"].fillna(NO_SCHEDULE), SCHEDULES),
        )

    @cached_property
    def models(self) -> pd.DataFrame:
        """A row for each run and ``model``, with the fields of :class:`ruleshift.analysis.dlr.Fit` as columns."""
        rows = []
        for (participant, session, complexity), run_fit in self.required_fits().items():
            run = {"participant": participant, "session": session, "task": complexity}
            for name, fit in run_fit.fits.items():
                rows.append({**run, "model": name, **fit._asdict()})
        table = pd.DataFrame(rows)
        return table if self.separate else table.drop(columns=["alpha", "noise"])

    @property
    def learners(self) -> list[str]:
        """The names of the learning models that were fitted."""
        if not self.fits:
            return []
        return list(next(iter(self.fits.values())).runs)

    @property
    def notes(self) -> list[str]:
        """What was left out, and which runs are incomplete or repeated."""
        return [*self.reading_notes, *notes_on_runs(self)]

    def required_fits(self) -> dict[RunKey, RunFit]:
        """Return `fits`, or raise a RuleshiftError if nothing was fitted.

        Returns
        -------
        dict of tuple to RunFit
            By participant, session and complexity.
        """
        if not self.fits:
            raise RuleshiftError("This needs fitted models, and these results were made with fit=False.")
        return self.fits

    def counted_values(self, measure: Measure) -> pd.DataFrame:
        """Return a measure's values in each participant's longest run of each complexity.

        Parameters
        ----------
        measure : Measure
            The measure.

        Returns
        -------
        pandas.DataFrame
            The counted runs that have a value: the columns of `conditions`, and ``value``, ``low`` and ``high``.
        """
        return self.values(measure).loc[self.counted.index].dropna(subset="value")

    def counted_with(self, measure: Measure) -> pd.DataFrame:
        """Return all counted runs, with a measure's value beside each.

        Parameters
        ----------
        measure : Measure
            The measure.

        Returns
        -------
        pandas.DataFrame
            The rows and columns of `counted`, and ``value``, which is NaN for a run that has none.
        """
        return self.counted.assign(value=self.values(measure)["value"])

    def mean_course(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Average the running probabilities of the paper's three models over some runs.

        Parameters
        ----------
        runs : pandas.DataFrame
            Rows of `runs` or `counted`.

        Returns
        -------
        pandas.DataFrame
            Indexed by ``trial``, with the columns ``configural``, ``rule``, ``mixed`` and ``entropy_bits``.
        """
        rows = courses.of_runs(self.table(courses.running_probabilities), runs)
        return rows.groupby("trial")[[*STRATEGIES, "entropy_bits"]].mean()

    def mean_maps(self, runs: pd.DataFrame) -> pd.DataFrame:
        """Average the three maps of :func:`learned_maps` over some runs.

        Parameters
        ----------
        runs : pandas.DataFrame
            Rows of `runs` or `counted`.

        Returns
        -------
        pandas.DataFrame
            Indexed by ``left_sides`` and ``right_sides``, with the probabilities of Sun ``true``, ``learned`` and
            ``answered``.
        """
        rows = courses.of_runs(self.table(courses.learned_maps), runs)
        return rows.groupby(["left_sides", "right_sides"])[["true", "learned", "answered"]].mean()

    @cached_property
    def _first_trials(self) -> pd.DataFrame:
        return self.trials.drop_duplicates(RUN_KEYS).reset_index(drop=True)

    def _overview(self) -> pd.DataFrame:
        shown = ["participant", "session", "task", "schedule", "group", "trials", "accuracy", "best_model"]
        return self.runs.filter(shown).round(3)


def analyze_wpt(
    trials: Paths | pd.DataFrame | Trials,
    prior: Prior = DEFAULT_PRIOR,
    *,
    elemental: bool = False,
    separate: bool = False,
    models: Iterable[Model] = (),
    fit: bool = True,
    progress: Progress = silent,
) -> WptResults:
    """Score each run of the weather task, and fit the learning models to it.

    Parameters
    ----------
    trials : path, list of paths, pandas.DataFrame or Trials
        Studies, logs or trial tables, or what :func:`ruleshift.participants.read_trials` made of them.
    prior : Prior
        The prior of the learning rate α and the decision noise λ.
    elemental : bool
        Whether to add the model with a weight for each shape on each side.
    separate : bool
        Whether λ acts on the response alone, so that α and λ can each be estimated.
    models : iterable of subclasses of WeatherModel
        Models of your own, to compare beside the built-in ones.
    fit : bool
        Whether to fit models. Without them there are still accuracy, misses, response times and declarations.
    progress : callable
        Shows the progress of the fitting. By default nothing is shown.

    Returns
    -------
    WptResults
        What the other functions of :mod:`ruleshift.analysis.wpt` take.
    """
    learners = with_models(models, elemental)
    table, notes = read_task(trials, "wpt")
    table = table.assign(weather_map=with_unnamed_maps(table))
    fits = {}
    if fit:
        runs = list(table[_FITTED_COLUMNS].groupby(RUN_KEYS, sort=False))
        for key, run in progress("Fitting")(runs):
            fits[key] = fit_answers(read_answers(run), learners, prior, separate)
    return WptResults(table, fits, prior, separate, notes)


def _verdict(fit: RunFit) -> dict[str, object]:
    has_answers = len(fit.entropy_bits) > 0
    return {
        "best_model": fit.best_model,
        "best_of_three": fit.best_of(STRATEGIES) if has_answers else None,
        "evidence_over_guessing": fit.evidence_over_guessing,
        "mean_entropy_bits": fit.entropy_bits.mean() if has_answers else np.nan,
    }


def _ordered(values: pd.Series, order: Sequence[str]) -> pd.Categorical:
    return pd.Categorical(values, order, ordered=True).remove_unused_categories()
