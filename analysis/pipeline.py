"""The whole analysis: from files to tables, models, figures and the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ruleshift.analysis.dlr.comparison import DEFAULT_PRIOR
from ruleshift.analysis.dlr.evidence import Prior
from ruleshift.analysis.figures.style import save
from ruleshift.analysis.gaze.report import gaze_sections
from ruleshift.analysis.interfaces.section import Section
from ruleshift.analysis.iohmm import load_models, save_models
from ruleshift.analysis.report.page import write_report
from ruleshift.analysis.report.quality import quality_notes
from ruleshift.analysis.rivals import CardModel, compare_models
from ruleshift.analysis.wcst import WcstResults, analyze_wcst, wsls_agent
from ruleshift.analysis.wcst.grid import cross_validate
from ruleshift.analysis.wcst.report.findings import wcst_section
from ruleshift.analysis.wcst.report.grid import grid_section
from ruleshift.analysis.wcst.report.rivals import rivals_section
from ruleshift.analysis.wpt import WptResults, analyze_wpt
from ruleshift.analysis.wpt.report import wpt_section
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import listing
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.outputs import replacing
from ruleshift.participants.reading.reader import Paths, Trials, read_trials
from ruleshift.participants.storage.spreadsheets import write_table

_FEWEST_FOR_GRID = 20


@dataclass
class Analysis:
    report: Path
    wcst: WcstResults | None
    wpt: WptResults | None
    findings: list[str]
    notes: list[str]


def analyze(
    paths: Paths,
    out: str | PathLike[str],
    *,
    models: str | PathLike[str] | None = None,
    criterion: Criterion | str | None = None,
    group: str | Sequence[str] | None = None,
    grid: bool = False,
    pilots: bool = False,
    same_people: bool = False,
    restarts: int = 0,
    prior: Prior = DEFAULT_PRIOR,
    elemental: bool = False,
    separate: bool = False,
    rivals: Iterable[type[CardModel]] = (),
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Analysis:
    """Analyse studies, logs or trial tables of either task, and write everything to the folder `out`.

    Parameters
    ----------
    models
        A models.json to use in place of fitting.
    criterion
        Scores every WCST session by 'human', 'monkey', or one like '5 or 8 of 10'.
    group
        A column of the registry or the tables, to compare in place of species. With several, each combination
        of their values is a group.
    grid
        Adds the cross-validation over states and lag.
    pilots
        Includes the studies' pilot sessions.
    same_people
        Takes an ID that is in several studies for one person.
    restarts
        Fits each WCST participant as the paper did: alone, keeping the best of this many random starts.
    prior, elemental, separate
        The options of `dlr.fit_run`, for the weather task.
    rivals
        Card-sorting models of your own, to compare beside the built-in ones.
    seed
        Fixes every random start, resampling and simulation.
    jobs, cluster
        As in `cross_validate`, for the comparison of models and the grid.
    """
    stored = None if models is None else load_models(models)
    trials, out = read_trials(paths, pilots=pilots, group=group, same_people=same_people), Path(out)
    inputs = [Path(models).resolve()] if models else []
    # A models.json that is given stays as it is, since it may hold more participants than are analysed.
    saves_models = len(trials.wcst) > 0 and (out / "models.json").resolve() not in inputs
    expected = ["report.html", "models.json"] if saves_models else ["report.html"]

    with replacing(out, "analyze", expected=expected, inputs=inputs) as draft:
        wcst, wpt, sections = None, None, []
        if len(trials.wcst):
            wcst = analyze_wcst(trials, stored, criterion, restarts=restarts, seed=seed, progress=progress)
            shared: dict[str, Any] = {"seed": seed, "jobs": jobs, "cluster": cluster, "progress": progress}
            sections += _card_sorting_sections(trials, wcst, rivals, criterion, grid, shared)
            if saves_models:
                save_models(wcst.models, draft / "models.json")
            elif others := [name for name in stored or () if name not in wcst.models]:
                trials.notes.append(f"models.json stays as it was given, with models of {listing(others)} too.")
        if len(trials.wpt):
            wpt = analyze_wpt(trials, prior, elemental=elemental, separate=separate, progress=progress)
            sections.append(wpt_section(wpt))
        for section in gaze_sections(trials):
            section.caution = " ".join(dict.fromkeys(part.caution for part in sections if part.caution))
            sections.append(section)
        _write(sections, draft, progress)
        notes = [*quality_notes(trials.records), *trials.notes, *(note for part in sections for note in part.notes)]
        notes = list(dict.fromkeys(notes))
        report = write_report(draft, sections, notes, trials.records, seed)
    findings = [finding for section in sections for finding in section.findings]
    return Analysis(out / report.name, wcst, wpt, findings, notes)


def _card_sorting_sections(
    trials: Trials,
    results: WcstResults,
    rivals: Iterable[type[CardModel]],
    criterion: Criterion | str | None,
    grid: bool,
    shared: dict[str, Any],
) -> list[Section]:
    """`shared` has the options that the comparison of models and the grid have in common."""
    sections = [wcst_section(results)]
    if results.restarts is None:
        sections[0].notes.append("With --models nothing is fitted, so no rival models are compared.")
    else:
        compared = compare_models(trials, rivals, criterion=criterion, **shared).grouped_as(results.participants)
        sections.append(rivals_section(compared, results.differences, results.seed))
    if grid and trials.wcst.groupby("participant").size().max() < _FEWEST_FOR_GRID:
        sections[0].notes.append(f"The grid was left out, since no one has {_FEWEST_FOR_GRID} trials.")
    elif grid:
        (agent,) = wsls_agent(results.seed).decoded.values()
        sections.append(
            grid_section(cross_validate(trials, **shared), cross_validate(Trials({"wcst": agent.trials}), **shared))
        )
    for section in sections:
        section.caution = results.differences.caution
    return sections


def _write(sections: list[Section], out: Path, progress: Progress) -> None:
    for folder in ("tables", "figures"):
        (out / folder).mkdir()
    for name, table in (item for section in sections for item in section.files.items()):
        write_table(table, out / "tables" / f"{name}.csv")
    for plate in progress("Drawing")([plate for section in sections for plate in section.plates]):
        save(plate.figure, out / "figures" / plate.name)
