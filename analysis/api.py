"""The two functions that start an analysis, with the released options and attributes that belong to one task.

The work itself is done in pipeline.py and measuring.py, which know no task.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.measuring import assign_measures, measure_table, measure_task
from ruleshift.core.arguments import as_list
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import count
from ruleshift.participants.reading.reader import Paths, read_trials

if TYPE_CHECKING:
    from ruleshift.analysis.dlr import Prior
    from ruleshift.analysis.pipeline import SectionMaker
    from ruleshift.analysis.wcst.results import WcstResults
    from ruleshift.analysis.wpt.results import WptResults
    from ruleshift.experiments.wcst.rules import Criterion


@dataclass(repr=False)
class Analysis:
    """What `analyze` wrote and found.

    Parameters
    ----------
    report : pathlib.Path
        The file report.html.
    results : dict of str to Results
        The results of each task in the data, by the task's name.
    measures : pandas.DataFrame
        The table of measures.csv, as `score_participants` describes it.
    findings : list of str
        The report's findings, as sentences.
    notes : list of str
        What was left out or is doubtful, and why.
    """

    report: Path
    results: Mapping[str, Results]
    measures: pd.DataFrame
    findings: list[str]
    notes: list[str]

    @property
    def wcst(self) -> "WcstResults | None":
        """The results of card sorting, or None if the data have none."""
        return cast("WcstResults | None", self.results.get("wcst"))

    @property
    def wpt(self) -> "WptResults | None":
        """The results of weather prediction, or None if the data have none."""
        return cast("WptResults | None", self.results.get("wpt"))

    def __repr__(self) -> str:
        return f"<Analysis of {self._summary()}>"

    def _repr_html_(self) -> str:
        findings = "".join(f"<li>{escape(finding)}</li>" for finding in self.findings)
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return (
            f"<p><b>Analysis</b> of {escape(self._summary())}</p><ul>{findings}</ul>"
            f"<details><summary>Data quality and exclusions</summary><ul>{notes}</ul></details>"
        )

    def _summary(self) -> str:
        findings = count(len(self.findings), "finding")
        return f"{', '.join(self.results)}: {findings} and {count(len(self.notes), 'note')} in {self.report}"


def analyze(
    paths: Paths,
    out: str | PathLike[str],
    *,
    models: str | PathLike[str] | None = None,
    criterion: "Criterion | str | None" = None,
    group: str | Sequence[str] | None = None,
    grid: bool = False,
    pilots: bool = False,
    same_people: bool = False,
    fit: bool = True,
    states: int | None = None,
    lag: int | None = None,
    restarts: int = 0,
    prior: "Prior | None" = None,
    elemental: bool = False,
    separate: bool = False,
    rivals: Iterable[type] = (),
    measures: Iterable[Measure] = (),
    sections: Iterable["SectionMaker"] = (),
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Analysis:
    """Analyse studies, logs or trial tables of any tasks, and write tables, figures and a report.

    Parameters
    ----------
    paths : path or list of paths
        Files, or folders, which are read with their subfolders.
    out : path
        The folder for the results. Earlier results in it are replaced whole, or after an error not at all.
    models : path, optional
        Card sorting: a models.json to use in place of fitting.
    criterion : str or Criterion, optional
        Card sorting: scores every session by ``"human"``, ``"monkey"``, or one like ``"5 or 8 of 10"``.
    group : str or list of str, optional
        A column of the registry or the tables, to compare in place of species. With several, each combination
        of their values is a group.
    grid : bool
        Card sorting: adds the cross-validation over states and lag.
    pilots : bool
        Includes the studies' pilot sessions.
    same_people : bool
        Takes an ID that is in several studies for one person.
    fit : bool
        If false, no model is fitted, and the report has only the scores that need none.
    states : int, optional
        Card sorting: the model's number of hidden states, 4 by default. Only 3 or 4 states can be named.
    lag : int, optional
        Card sorting: the number of earlier trials that the model sees, 1 by default.
    restarts : int
        Card sorting: fits each participant as the paper did, alone, keeping the best of this many random starts.
    prior : Prior, optional
        Weather prediction: the prior of the models' parameters, as in `dlr.fit_run`.
    elemental : bool
        Weather prediction: adds the elemental model.
    separate : bool
        Weather prediction: fits the variant in which the learning rate and the noise can be told apart.
    rivals : list of type
        Your own subclasses of ``CardModel`` or ``WeatherModel``, to compare beside the built-in models.
    measures : list of Measure
        Your own measures. Each is tabulated, drawn and compared between groups. If the data hold several tasks,
        each must name its ``task``.
    sections : list of callable
        Your own parts of the report. Each function is given a `Measured`, and returns a `Section`.
    seed : int
        Fixes every random start, resampling and simulation.
    jobs : int, optional
        The number of processes for the comparison of models and the grid.
    cluster : object, optional
        A cluster for the same work, as in `cross_validate`.
    progress : callable
        Shows the progress of each stage.

    Returns
    -------
    Analysis
        The report's path, each task's results, the measures, the findings and the notes.
    """
    from ruleshift.analysis import pipeline  # It imports matplotlib, which `score_participants` does not need.

    lab_models = as_list(rivals)
    model_options = {
        "models": models,
        "grid": grid or None,
        "states": states,
        "lag": lag,
        "restarts": restarts or None,
        "prior": prior,
        "elemental": elemental or None,
        "separate": separate or None,
    }
    specific: dict[str, Any] = {name: value for name, value in model_options.items() if value is not None}
    _refuse_contradictions(fit, [*specific, "rivals"] if lab_models else list(specific))

    inputs = []
    if models is not None:
        from ruleshift.analysis.iohmm import load_models

        specific["models"] = load_models(models)
        inputs.append(Path(models).resolve())
    specific["criterion"] = criterion

    trials = read_trials(paths, pilots=pilots, group=group, same_people=same_people)
    options = Options(fit, lab_models, seed, jobs, cluster, progress, specific)
    outcome = pipeline.run(trials, Path(out), options, measures, sections, inputs)
    measured = outcome.measured
    return Analysis(outcome.report, measured.results, measured.measures, outcome.findings, outcome.notes)


def score_participants(
    paths: Paths,
    *,
    measures: Iterable[Measure] = (),
    criterion: "Criterion | str | None" = None,
    group: str | Sequence[str] | None = None,
    pilots: bool = False,
    same_people: bool = False,
) -> pd.DataFrame:
    """Return the measures that need no model, for any tasks. Nothing is fitted, drawn or written.

    Parameters
    ----------
    paths : path or list of paths
        Files, or folders, which are read with their subfolders.
    measures : list of Measure
        Your own measures, beside the tasks'. If the data hold several tasks, each must name its ``task``.
    criterion : str or Criterion, optional
        Card sorting: scores every session by ``"human"``, ``"monkey"``, or one like ``"5 or 8 of 10"``.
    group : str or list of str, optional
        Columns of the registry or the tables that make the groups, in place of species.
    pilots : bool
        Includes the studies' pilot sessions.
    same_people : bool
        Takes an ID that is in several studies for one person.

    Returns
    -------
    pandas.DataFrame
        A row for each participant, condition and measure. ``attrs["notes"]`` says what was left out in reading.

        - ``participant``, ``paradigm`` (the task's name, such as ``wcst``) and ``group``.
        - For weather prediction, also ``session``, ``task`` (simple or complex) and ``schedule``.
        - ``measure`` (its ID), ``value`` (NaN where there is none) and ``unit``.
        - ``low`` and ``high``: the value's 95% interval, where it has one.
    """
    trials = read_trials(paths, pilots=pilots, group=group, same_people=same_people)
    added = assign_measures(measures, list(trials.tables))
    options = Options(fit=False, specific={"criterion": criterion})
    table = measure_table({task: measure_task(task, trials, options, added[task]) for task in trials.tables})
    table.attrs["notes"] = list(trials.notes)
    return table


def _refuse_contradictions(fit: bool, given: Sequence[str]) -> None:
    """`given` has the names of the options about models that were given."""
    if given and not fit:
        raise RuleshiftError(f"--no-fit uses no model, so it cannot go with the option {given[0]}. Leave out one.")
    for size in ("states", "lag"):
        if "models" in given and size in given:
            raise RuleshiftError(
                f"--{size} cannot go with --models, since stored models keep the size that they were fitted with. "
                "Leave out one of the two."
            )
