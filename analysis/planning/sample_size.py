"""Power by simulation: the share of simulated studies in which the report's own test finds a difference."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ruleshift.analysis.computing.jobs import Batch, fingerprint
from ruleshift.analysis.computing.sizes import Sizes, read_sizes
from ruleshift.analysis.planning.designs import card_design, forecast
from ruleshift.analysis.planning.populations import Agents, Population, pilot_populations, population
from ruleshift.analysis.rivals import playing
from ruleshift.analysis.rivals.fitting import trial_run, with_rivals
from ruleshift.analysis.stats import classical
from ruleshift.analysis.stats.bootstrap import FEWEST, bootstrap_t
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.config.settings import MAX_TRIALS, Settings
from ruleshift.experiments.study.folder import Changes, load_study
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.settings import WcstSettings
from ruleshift.experiments.wpt.settings import WptSettings

MAX_PARTICIPANTS = 2000
MAX_STUDIES = 100_000
MAX_SIMULATED = 10**10  # trials
_RESAMPLES = 1999
_AT_ONCE = 200_000  # trials held in memory
_WPT_MEASURES = ("accuracy", "mean_entropy_bits")


def power(
    study: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    agents: Agents,
    against: Agents | None = None,
    group: str | None = None,
    contrast: str = "groups",
    measure: str | None = None,
    participants: Sizes = (10, 20, 30, 40, 60),
    trials: Sizes | None = None,
    studies: int = 200,
    alpha: float = 0.05,
    spread: float = 0.5,
    models: Iterable[type[CardModel]] = (),
    changes: Changes | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """The `power` at each number of `participants` and `trials`, with its 95% Monte Carlo interval `low` to `high`.

    `untested` is the share of studies whose data could not carry the test. They count as finding nothing.
    `attrs["notes"]` says what was left out of any pilot data.

    Parameters
    ----------
    agents, against
        The two sets: agents such as 'rule:rate=0.3,configural', or the path of pilot data or of a models.json.
    group
        In place of `against`, a column that splits the pilot data in `agents` in two.
    contrast
        'groups' compares the two sets. In the weather task, 'task' compares simple with complex within people, who
        play the complex task as `against` if that is given; and 'schedule' compares the schedules.
    participants, trials
        In each group or schedule; and in each session or weather task, by default as in the design.
    spread
        How much people differ around a named agent. See `Population`.
    """
    settings, rivals = load_study(study, changes).settings, with_rivals(models)
    sizes = read_sizes("participants", participants, MAX_PARTICIPANTS, least=FEWEST)
    lengths = read_sizes("trials", settings.trials if trials is None else trials, MAX_TRIALS, least=10)
    measure = _checked(settings, contrast, measure, two_sets=bool(against or group))
    for name, value, low, high in (
        ("studies", studies, 1, MAX_STUDIES),
        ("alpha", alpha, 0.001, 0.5),
        ("spread", spread, 0, 5),
    ):
        if not low <= value <= high:
            raise RuleshiftError(f"{name} is {value}; expected {low} to {high}.")
    runs = len(settings.tasks) if isinstance(settings, WptSettings) else settings.sessions or 1
    if (total := 2 * studies * sizes[-1] * runs * sum(lengths)) > MAX_SIMULATED:
        raise RuleshiftError(f"That would simulate {total:,} trials; the limit is {MAX_SIMULATED:,}.")
    if not group:
        sets = [population(own, settings, rivals, spread) for own in (agents, against) if own is not None]
    elif against or not isinstance(agents, str | PathLike):
        raise RuleshiftError("--group splits one pilot, given as --agents, in two. Leave out --against.")
    else:
        sets = pilot_populations(agents, settings, group)
    plan = settings, sets, contrast, measure, sizes
    design = fingerprint(*plan, seed, *map(trial_run, rivals))
    cells = [_Study(*plan, length, n, seed, f"{design}:{length}:{n}") for length in lengths for n in range(studies)]
    with Batch(out, "power", jobs, cluster, progress) as batch:
        found = np.reshape(batch.run(cells), (len(lengths), studies, len(sizes)))
        rows = []
        for length, hits in zip(lengths, (found <= alpha).sum(axis=1), strict=True):
            for size, count in zip(sizes, hits.tolist(), strict=True):
                rows.append((size, length, count / studies, *binomtest(count, studies).proportion_ci(method="wilson")))
        table = pd.DataFrame(rows, columns=["participants", "trials", "power", "low", "high"])
        table = table.assign(
            untested=np.isnan(found).mean(axis=1).ravel(),
            studies=studies,
            contrast=contrast,
            measure=measure,
            alpha=alpha,
        )
        if out is not None:
            from ruleshift.analysis.planning import figures  # matplotlib takes a while to load

            batch.write("power", table, figures.power_curve(table))
    table.attrs["notes"] = list(dict.fromkeys(note for people in sets for note in people.notes))
    return table


def _checked(settings: Settings, contrast: str, measure: str | None, two_sets: bool) -> str:
    """The measure, if the design can carry the contrast."""
    contrasts, measures = ["groups"], list(playing.MEASURES)
    if isinstance(settings, WptSettings):
        contrasts += ["task"] * (len(settings.tasks) > 1) + ["schedule"] * (len(settings.schedules) > 1)
        measures = list(_WPT_MEASURES)
    for name, value, allowed in (("contrast", contrast, contrasts), ("measure", measure or measures[0], measures)):
        if value not in allowed:
            raise RuleshiftError(f"{name} is {value!r}; for this study, expected one of {', '.join(allowed)}.")
    if contrast != "task" and two_sets != (contrast == "groups"):
        need = "two sets of agents: add --against, or --group" if contrast == "groups" else "one set of agents"
        raise RuleshiftError(f"The contrast {contrast} takes {need}.")
    return measure or measures[0]


@dataclass(frozen=True, eq=False)
class _Study:
    """The largest study is simulated, and each smaller one is its first participants."""

    settings: Any
    sets: list[Population]
    contrast: str
    measure: str
    sizes: list[int]
    trials: int
    number: int
    seed: int
    key: str

    def __call__(self) -> list[float]:
        """The p of each size; NaN where the test cannot be made."""
        rng = random_stream(self.seed, "power", self.trials, self.number)
        if isinstance(self.settings, WcstSettings):
            samples = [self._sort_cards(own, rng) for own in self.sets]
        elif self.contrast == "groups":
            samples = [self._forecast([own], self.settings.schedules, rng).mean(axis=1) for own in self.sets]
        elif self.contrast == "schedule":
            samples = [self._forecast(self.sets, [schedule], rng).mean(axis=1) for schedule in self.settings.schedules]
        else:
            samples = [np.diff(self._forecast(self.sets, self.settings.schedules, rng))[:, 0]]
        tests = [self._test([own[:size][~np.isnan(own[:size])] for own in samples], rng) for size in self.sizes]
        return [float(test.p) if test else np.nan for test in tests]

    def _test(self, samples: list[Floats], rng: np.random.Generator) -> Any:
        if isinstance(self.settings, WcstSettings):
            return bootstrap_t(samples[0], samples[1], rng, _RESAMPLES)
        return classical.one_way_anova(samples) if self.contrast == "schedule" else classical.t_test(*samples)

    def _sort_cards(self, people: Population, rng: np.random.Generator) -> Floats:
        design, values = card_design(self.settings, self.trials), []
        for part in np.array_split(
            np.arange(self.sizes[-1]), min(self.sizes[-1], 1 + self.sizes[-1] * sum(design.sessions) // _AT_ONCE)
        ):
            played = playing.play({str(n): people.recruit(rng) for n in part}, design, rng, layouts=False)
            values += playing.behaviour(played, design.criterion)[self.measure].tolist()
        return np.array(values)

    def _forecast(self, sets: list[Population], schedules: list[str], rng: np.random.Generator) -> Floats:
        """(participants, tasks). With two sets, the second plays the complex task."""
        values = np.empty((self.sizes[-1], len(self.settings.tasks)))
        for row, person in enumerate(rng.integers(2**63, size=len(values))):
            people = [own.recruit(np.random.default_rng(person)) for own in sets]  # who is quick in one is in both
            for column, task in enumerate(self.settings.tasks):
                player, schedule = people[-(task == "complex")][task], schedules[row % len(schedules)]
                run = forecast(player, self.settings, task, schedule, self.trials, rng)
                values[row, column] = run.accuracy if self.measure == "accuracy" else run.fit().entropy_bits.mean()
        return values
