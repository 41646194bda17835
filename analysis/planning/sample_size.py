"""Power by simulation: the share of simulated studies in which the report's own test finds a difference."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.computing.jobs import Batch, fingerprint
from ruleshift.analysis.computing.sizes import Sizes, read_sizes
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import Contrast, Plan, Simulator
from ruleshift.analysis.planning.populations import Agents, populations
from ruleshift.analysis.planning.simulators import simulator_for
from ruleshift.analysis.stats.bootstrap import FEWEST
from ruleshift.analysis.stats.formulas import wilson_interval
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.agent_table import Models
from ruleshift.experiments.config.settings import MAX_TRIALS
from ruleshift.experiments.study.folder import Changes

MAX_PARTICIPANTS = 2000
MAX_STUDIES = 100_000
MAX_SIMULATED = 10**10  # trials


def power(
    study: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    agents: Agents,
    against: Agents | None = None,
    group: str | None = None,
    contrast: str = "groups",
    measure: str | Measure | None = None,
    participants: Sizes = (10, 20, 30, 40, 60),
    trials: Sizes | None = None,
    studies: int = 200,
    alpha: float = 0.05,
    spread: float = 0.5,
    models: Models | None = (),
    changes: Changes | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Find the power of one contrast over numbers of participants and trials, by simulating studies.

    Parameters
    ----------
    study : path-like
        The folder whose design is simulated. It is not changed.
    out : path-like, optional
        A folder for power.csv and its figure. An interrupted call goes on from what it left there.
    agents : str, list of str or path-like
        The first set. Either agents as `simulate` takes them, such as ``"name:rate=0.3,random"``, or the path of a
        pilot's data or of a models.json. Each simulated participant is drawn from the set at random.
    against : str, list of str or path-like, optional
        The second set.
    group : str, optional
        In place of `against`, a column that splits the pilot in `agents` in two.
    contrast : str
        ``"groups"`` compares the two sets. The manual's page on planning lists each task's other contrasts.
    measure : str or Measure, optional
        What is tested: the ID of one of the task's measures, or a measure of your own. By default, the task's first.
    participants : int, str or list of int
        The numbers to try, in each group or condition: 20, ``[10, 20]`` or ``"10,20-22"``.
    trials : int, str or list of int, optional
        The values to try for the study's setting ``trials``. By default, the one that it has.
    studies : int
        How many studies to simulate for each number of trials.
    alpha : float
        The test's level.
    spread : float
        How much people differ around a named agent: the SD of each parameter's logit within its range, or of its
        logarithm where the manual says so.
    models : list of classes or path-like, optional
        Models of your own, or a models.json. Their names can then be used as agents.
    changes : dict, optional
        Settings in place of the study's, as with ``--set``.
    seed : int
        Fixes every draw.
    jobs : int, optional
        The number of cores to use; by default, all. It does not change the result.
    cluster : str, path-like or Dask cluster, optional
        A Dask cluster, its scheduler's address or its scheduler file.
    progress : callable, optional
        Is given a stage's name, and returns a function that walks through the stage's items.

    Returns
    -------
    pandas.DataFrame
        A row for each number of trials and of participants. ``attrs["notes"]`` says what was left out of a pilot.

        - ``participants``, ``trials``: the size of the study.
        - ``power``: the share of the studies with p ≤ `alpha`.
        - ``low``, ``high``: that share's 95% Monte Carlo (Wilson) interval.
        - ``untested``: the share of the studies whose data could not carry the test. They count as finding nothing.
        - ``studies``, ``contrast``, ``measure``, ``alpha``: as they were asked for.
    """
    simulator = simulator_for(study, changes, models)
    sizes = read_sizes("participants", participants, MAX_PARTICIPANTS, least=FEWEST)
    lengths = read_sizes("trials", simulator.study.settings.trials if trials is None else trials, MAX_TRIALS, least=10)
    comparison = _find_contrast(simulator, contrast, sets=2 if against or group else 1)
    tested = _find_measure(simulator, measure)
    _check_range("studies", studies, 1, MAX_STUDIES)
    _check_range("alpha", alpha, 0.001, 0.5)
    _check_range("spread", spread, 0, 5)
    total = 2 * studies * max(sizes) * simulator.runs() * sum(lengths)
    if total > MAX_SIMULATED:
        raise RuleshiftError(f"That would simulate {total:,} trials; the limit is {MAX_SIMULATED:,}.")
    sets = populations(simulator, agents, against, group, spread)

    # A tiny study shows a fault in a lab's own code at once. Its scores also go into the jobs' keys, so that results
    # from before an edit to that code are not taken up again.
    tried_out = simulator.samples(Plan(sets, contrast, tested, FEWEST, min(lengths)), random_stream(seed))
    design = fingerprint(simulator.fingerprint(), sets, contrast, tested.id, sizes, seed, tried_out)
    simulated = []
    for length in lengths:
        plan = Plan(sets, contrast, tested, max(sizes), length)
        for number in range(studies):
            simulated.append(_SimulatedStudy(simulator, plan, sizes, number, seed, f"{design}:{length}:{number}"))

    with Batch(out, "power", jobs, cluster, progress) as batch:
        p_values = np.reshape(batch.run(simulated), (len(lengths), studies, len(sizes)))
        table = _power_table(p_values, lengths, sizes, alpha)
        table = table.assign(studies=studies, contrast=contrast, measure=tested.id, alpha=alpha)
        if out is not None:
            from ruleshift.analysis.planning import figures  # matplotlib takes a while to load

            batch.write("power", table, figures.power_curve(table, tested.name, comparison.counted))

    notes = [note for population in sets for note in population.notes]
    table.attrs["notes"] = list(dict.fromkeys(notes))
    return table


def _find_contrast(simulator: Simulator, name: str, sets: int) -> Contrast:
    """The contrast, if the design and this number of sets can carry it."""
    contrasts = simulator.contrasts()
    if name not in contrasts:
        raise RuleshiftError(f"contrast is {name!r}; for this study, expected one of {', '.join(contrasts)}.")
    if sets not in contrasts[name].sets:
        need = "two sets of agents: add --against, or --group" if sets == 1 else "one set of agents"
        raise RuleshiftError(f"The contrast {name} takes {need}.")
    return contrasts[name]


def _find_measure(simulator: Simulator, wanted: str | Measure | None) -> Measure:
    measures = {measure.id: measure for measure in simulator.measures()}
    if isinstance(wanted, Measure):
        if measures.get(wanted.id, wanted) != wanted:
            raise RuleshiftError(f"The ID {wanted.id!r} is taken by one of the task's measures. Give yours another.")
        return wanted
    if not measures:
        raise RuleshiftError(f"The task {simulator.study.task.name!r} has no measure to test.")
    if not wanted:
        return next(iter(measures.values()))
    if wanted not in measures:
        raise RuleshiftError(f"measure is {wanted!r}; for this study, expected one of {', '.join(measures)}.")
    return measures[wanted]


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise RuleshiftError(f"{name} is {value}; expected {low} to {high}.")


def _power_table(p_values: Floats, lengths: list[int], sizes: list[int], alpha: float) -> pd.DataFrame:
    """`p_values` has the shape (lengths, studies, sizes)."""
    rows = []
    for length, by_study in zip(lengths, p_values, strict=True):
        for size, of_size in zip(sizes, by_study.T, strict=True):
            found = int(np.count_nonzero(of_size <= alpha))
            low, high = wilson_interval(found, len(of_size))
            rows.append(
                {
                    "participants": size,
                    "trials": length,
                    "power": found / len(of_size),
                    "low": low,
                    "high": high,
                    "untested": np.isnan(of_size).mean(),
                }
            )
    return pd.DataFrame(rows)


@dataclass(frozen=True, eq=False)
class _SimulatedStudy:
    """One job. The largest study is simulated, and each smaller one is its first participants."""

    simulator: Simulator
    plan: Plan
    sizes: list[int]
    number: int
    seed: int
    key: str

    def __call__(self) -> list[float]:
        """The p at each size; NaN where the test cannot be made."""
        rng = random_stream(self.seed, "power", self.plan.trials, self.number)
        samples = self.simulator.samples(self.plan, rng)
        p_values = []
        for size in self.sizes:
            scored = [_without_missing(sample[:size]) for sample in samples]
            p_values.append(self.simulator.p_value(scored, self.plan.contrast, rng))
        return p_values


def _without_missing(values: Floats) -> Floats:
    return values[~np.isnan(values)]
