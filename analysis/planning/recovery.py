"""Simulating a design's participants and fitting them again: are parameters and models found back?"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from os import PathLike
from typing import Any

import pandas as pd

from ruleshift.analysis.computing.jobs import Batch, fingerprint
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.planning.simulators import simulator_for
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.core.wording import count, listing
from ruleshift.experiments.agent_table import AgentSpec, Models
from ruleshift.experiments.study.folder import Changes

MAX_PARTICIPANTS = 10_000
_Run = dict[str, Any]  # its true `model`, the one `found`, and its `parameters`


@dataclass(repr=False)
class Recovery:
    """How well a design gives back the models and parameters that were put in, as `recover` returns it.

    Parameters
    ----------
    parameters : pandas.DataFrame
        A row for each parameter of each simulated run: ``run`` (from 1), ``model``, ``parameter``, and its ``true``
        and ``recovered`` value.
    confusion : pandas.DataFrame
        A row for each pair of models: the ``true`` one, the one ``found``, the number of ``runs``, and their
        ``share`` of the true model's runs.

    Attributes
    ----------
    summary : pandas.DataFrame
        A row for each ``model`` and ``parameter``: the rank ``correlation`` of true and recovered values, and the
        ``bias``, which is the median of recovered minus true. A parameter that was held fixed has no correlation.
    shares : pandas.DataFrame
        The shares in `confusion`, with a row for each ``true`` model and a column for each model that can be found.
    """

    parameters: pd.DataFrame
    confusion: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """For each parameter, the rank correlation of true and recovered values, and the median bias."""
        rows = []
        for (model, parameter), runs in self.parameters.groupby(["model", "parameter"], sort=False):
            correlation = runs[["true", "recovered"]].corr("spearman").loc["true", "recovered"]
            bias = (runs["recovered"] - runs["true"]).median()
            rows.append((model, parameter, correlation, bias))
        return pd.DataFrame(rows, columns=["model", "parameter", "correlation", "bias"])

    @property
    def shares(self) -> pd.DataFrame:
        """The share of each true model's runs that were taken for each model."""
        return self.confusion.pivot_table("share", "true", "found", sort=False).rename_axis(columns=None)

    def __repr__(self) -> str:
        return f"<Recovery: {self._headline()}; see .summary, .shares, .parameters and .confusion>"

    def _repr_html_(self) -> str:
        shares = self.shares.reset_index().to_html(index=False, float_format="{:.2f}".format)
        summary = self.summary.to_html(index=False, float_format="{:.2f}".format, na_rep="")
        return (
            f"<p><b>Recovery</b>: {escape(self._headline())}</p>"
            f"<p>The share of each true model's runs that were taken for each model:</p>{shares}"
            f"<p>True and recovered parameters:</p>{summary}"
        )

    def _headline(self) -> str:
        runs = count(int(self.confusion["runs"].sum()), "run")
        return f"{runs} of {listing(list(self.confusion['true'].unique()))}"


def recover(
    study: str | PathLike[str],
    out: str | PathLike[str] | None = None,
    *,
    participants: int = 40,
    agents: str | Sequence[str] | None = None,
    models: Models | None = (),
    changes: Changes | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Recovery:
    """Simulate participants of each model under a study's design, and analyse them as the report would.

    Parameters
    ----------
    study : path-like
        The folder whose design is simulated. It is not changed.
    out : path-like, optional
        A folder for the two tables and their figures. An interrupted call goes on from what it left there.
    participants : int
        How many to simulate of each agent.
    agents : str or list of str, optional
        Whom to simulate, as `simulate` takes them; by default, one agent for each model. A parameter that is given,
        as in ``"name:rate=0.3"``, is held fixed, and the others are drawn. Every model is fitted in any case.
    models : list of classes or path-like, optional
        Models of your own, which are simulated and fitted beside the built-in ones. Or a models.json, whose
        participants can then be named in `agents`.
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
    Recovery
        The true and recovered parameters, and how often each model was taken for each.
    """
    simulator = simulator_for(study, changes, models)
    if not 2 <= participants <= MAX_PARTICIPANTS:
        raise RuleshiftError(f"participants is {participants}; expected 2 to {MAX_PARTICIPANTS:,}.")
    candidates = simulator.candidates()
    chosen = simulator.agents.choose(simulator.default_agents() if agents is None else agents)
    simulator.agents.check_file_is_used(chosen)
    true_models = {simulator.true_name(agent): agent for agent in chosen}

    simulated = []
    for name, agent in true_models.items():
        design = fingerprint(simulator.fingerprint(), simulator.member(agent), seed)
        for number in range(participants):
            simulated.append(_SimulatedParticipant(simulator, agent, name, number, seed, f"{design}:{name}:{number}"))

    with Batch(out, "recovery", jobs, cluster, progress) as batch:
        runs = [run for participant_runs in batch.run(simulated) for run in participant_runs]
        recovery = Recovery(_parameter_table(runs), _confusion_table(runs, list(true_models), candidates))
        if out is not None:
            from ruleshift.analysis.planning import figures  # matplotlib takes a while to load

            scatter = figures.recovered(recovery.parameters, recovery.summary)
            batch.write("recovery_parameters", recovery.parameters, scatter)
            batch.write("recovery_confusion", recovery.confusion, figures.confusion(recovery.shares))
    return recovery


def _parameter_table(runs: list[_Run]) -> pd.DataFrame:
    rows = []
    for number, run in enumerate(runs, start=1):
        for parameter, (true, recovered) in run["parameters"].items():
            rows.append((number, run["model"], parameter, true, recovered))
    return pd.DataFrame(rows, columns=["run", "model", "parameter", "true", "recovered"])


def _confusion_table(runs: list[_Run], true_models: list[str], candidates: list[str]) -> pd.DataFrame:
    rows = []
    for true in true_models:
        times_found = Counter(run["found"] for run in runs if run["model"] == true)
        for found in candidates:
            rows.append((true, found, times_found[found], times_found[found] / times_found.total()))
    return pd.DataFrame(rows, columns=["true", "found", "runs", "share"])


@dataclass(frozen=True, eq=False)
class _SimulatedParticipant:
    """One job."""

    simulator: Simulator
    agent: AgentSpec
    model: str
    number: int
    seed: int
    key: str

    def __call__(self) -> list[_Run]:
        rng = random_stream(self.seed, "recovery", self.model, self.number)
        refits = self.simulator.refit(self.agent, self.number, rng)
        return [{"model": self.model, "found": refit.found, "parameters": refit.parameters} for refit in refits]
