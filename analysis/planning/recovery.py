"""Simulating a design's participants and fitting them again: are parameters and models found back?"""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.computing.jobs import Batch, fingerprint
from ruleshift.analysis.iohmm import NAMES, Model, Sequences, builtin_models, choice_by_state, fit
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.planning.designs import Forecaster, card_design, forecast
from ruleshift.analysis.rivals.comparison import FEWEST_CHOICES, FOLDS, Models, held_out
from ruleshift.analysis.rivals.fitting import draw, fit_model, trial_run, with_rivals
from ruleshift.analysis.rivals.playing import Player, play
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.study.folder import Changes, load_study
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.experiments.wpt.settings import WptSettings

MAX_PARTICIPANTS = 10_000
RATES = (0.05, 3.0)  # drawn evenly in the logarithm; real runs have a median of 0.16 and reach 3.5
LIKENESS = 30  # pseudo-counts a row, with which a simulated IOHMM-GLM is drawn around the built-in one
WEIGHTS = (1.8, 3.1)  # of Eq. 3; the five public people span this
Rows = list[dict[str, Any]]


@dataclass
class Recovery:
    parameters: pd.DataFrame
    """The `true` and `recovered` value of each `parameter` of each simulated `run` of a `model`."""
    confusion: pd.DataFrame
    """The `runs` of each `true` model that were `found` to be each, and their `share`."""

    @property
    def summary(self) -> pd.DataFrame:
        """For each parameter, the rank `correlation` of true and recovered values, and the median `bias`."""
        return pd.DataFrame(
            {
                "model": model,
                "parameter": parameter,
                "correlation": own[["true", "recovered"]].corr("spearman").iloc[0, 1],
                "bias": (own["recovered"] - own["true"]).median(),
            }
            for (model, parameter), own in self.parameters.groupby(["model", "parameter"], sort=False)
        )


def recover(
    study: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    participants: int = 40,
    models: Iterable[type[CardModel]] = (),
    changes: Changes | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Recovery:
    """Simulate `participants` of each model under the study's design, and analyse them as the report would.

    `models` adds card-sorting models of your own. The study is not changed. With `out`, the tables and figures
    are written there. `jobs`, `cluster` and going on after an interruption are as in `cross_validate`.
    """
    settings, rivals = load_study(study, changes).settings, with_rivals(models)
    if not 2 <= participants <= MAX_PARTICIPANTS:
        raise RuleshiftError(f"participants is {participants}; expected 2 to {MAX_PARTICIPANTS:,}.")
    if isinstance(settings, WcstSettings):
        names = [IohmmPlayer.name, *(model.name for model in rivals)]
        if (count := sum(length - 1 for length in card_design(settings).sessions)) < FEWEST_CHOICES:
            raise RuleshiftError(
                f"The design gives {count} choices to score, and comparing models needs {FEWEST_CHOICES}."
            )
    elif models:
        raise RuleshiftError("Models of your own are for the card-sorting task.")
    else:
        names = [*STRATEGIES, "guessing"]
    design = fingerprint(settings, seed, *map(trial_run, rivals))
    cells = [
        _Participant(settings, rivals, name, n, seed, f"{design}:{name}:{n}")
        for name in names
        for n in range(participants)
    ]
    with Batch(out, "recovery", jobs, cluster, progress) as batch:
        runs = pd.DataFrame([row for rows in batch.run(cells) for row in rows]).rename_axis("run").reset_index()
        parameters = pd.DataFrame(
            [
                (run.run + 1, run.model, name, *values)
                for run in runs.itertuples()
                for name, values in run.parameters.items()
            ],
            columns=["run", "model", "parameter", "true", "recovered"],
        )
        counts = pd.crosstab(runs["model"], runs["found"]).reindex(index=names, columns=names, fill_value=0)
        confusion = counts.rename_axis(index="true").stack().rename("runs").reset_index()
        result = Recovery(parameters, confusion.assign(share=confusion["runs"] * len(names) / len(runs)))
        if out is not None:
            from ruleshift.analysis.planning import figures  # matplotlib takes a while to load

            batch.write("recovery_parameters", result.parameters, figures.recovered(parameters, result.summary))
            batch.write("recovery_confusion", result.confusion, figures.confusion(result.confusion))
    return result


@dataclass(frozen=True, eq=False)
class _Participant:
    settings: Settings
    rivals: Models
    model: str
    number: int
    seed: int
    key: str

    def __call__(self) -> Rows:
        rng = random_stream(self.seed, "recovery", self.model, self.number)
        if isinstance(self.settings, WptSettings):
            return [self._forecast(self.settings, task, rng) for task in self.settings.tasks]
        assert isinstance(self.settings, WcstSettings)
        return [self._sort_cards(self.settings, rng)]

    def _forecast(self, settings: WptSettings, task: str, rng: np.random.Generator) -> dict[str, Any]:
        learns, rate = self.model in STRATEGIES, float(np.exp(rng.uniform(*np.log(RATES))))
        player = Forecaster(self.model, rate) if learns else Forecaster(STRATEGIES[0], 0.0)
        schedule = settings.schedules[self.number % len(settings.schedules)]
        fitted = forecast(player, settings, task, schedule, settings.trials, rng).fit()
        values = {"rate": [rate, fitted.fits[self.model].rate]} if learns else {}
        return {"model": self.model, "found": fitted.best_model, "parameters": values}

    def _sort_cards(self, settings: WcstSettings, rng: np.random.Generator) -> dict[str, Any]:
        design, rival = card_design(settings), next((model for model in self.rivals if model.name == self.model), None)
        if rival:
            data = Sequences.of(play({"": Player(rival, truth := draw(rival, rng))}, design, rng))
            names, found = tuple(rival.parameters), fit_model(rival, data).p
        else:
            model = _near(builtin_models()[settings.species], rng)
            weights = np.tile([*[rng.uniform(*WEIGHTS)] * len(design.dimensions), 0], (4, 1))
            data = Sequences.of(play({"": Player(IohmmPlayer, Tables.of(model, weights))}, design, rng))
            names, truth, found = (
                tuple(f"p_chosen_{name}" for name in NAMES),
                *(choice_by_state(own, data) for own in (model, fit(data))),
            )
        logliks = pd.DataFrame(held_out(data, self.rivals, fold)[0] for fold in range(1, FOLDS + 1)).sum()
        values = dict(zip(names, np.column_stack([truth, found]).tolist(), strict=True))
        return {"model": self.model, "found": logliks.idxmax(), "parameters": values}


def _near(model: Model, rng: np.random.Generator) -> Model:
    def redraw(rows: Any) -> Any:
        weights = rng.gamma(LIKENESS * rows + 0.1)
        return weights / weights.sum(axis=-1, keepdims=True)

    choice = redraw(np.stack([model.choice, 1 - model.choice], axis=-1))[..., 0]
    return Model(redraw(model.initial), redraw(model.transition), choice, model.names)
