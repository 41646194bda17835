"""The whole analysis: from files to tables, models, figures and the report."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ruleshift.analysis.dlr.comparison import DEFAULT_PRIOR
from ruleshift.analysis.dlr.evidence import Prior
from ruleshift.analysis.figures.style import save
from ruleshift.analysis.grid import cross_validate
from ruleshift.analysis.iohmm import load_models, save_models
from ruleshift.analysis.progress import Progress, silent
from ruleshift.analysis.report.gaze import gaze_sections
from ruleshift.analysis.report.grid import grid_section
from ruleshift.analysis.report.page import write_report
from ruleshift.analysis.report.quality import quality_notes
from ruleshift.analysis.report.rivals import rivals_section
from ruleshift.analysis.report.section import Section
from ruleshift.analysis.report.wcst import wcst_section
from ruleshift.analysis.report.wpt import wpt_section
from ruleshift.analysis.rivals import CardModel, compare_models
from ruleshift.analysis.wcst import WcstResults, analyze_wcst, wsls_agent
from ruleshift.analysis.wpt import WptResults, analyze_wpt
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reader import Paths, read_trials
from ruleshift.participants.sheet import write_table

_FEWEST_FOR_GRID = 20
_MANIFEST = ".ruleshift-files"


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
    group: str | None = None,
    grid: bool = False,
    pilots: bool = False,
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
        A column of the registry or the tables, to compare in place of species.
    grid
        Adds the cross-validation over states and lag.
    pilots
        Includes the studies' pilot sessions.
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
    trials, out = read_trials(paths, pilots=pilots, group=group), Path(out)
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)

    wcst, wpt, sections = None, None, []
    if len(trials.wcst):
        wcst = analyze_wcst(trials.wcst, stored, criterion, restarts=restarts, seed=seed, progress=progress)
        sections.append(wcst_section(wcst))
        shared: dict[str, Any] = {"seed": seed, "jobs": jobs, "cluster": cluster, "progress": progress}
        if stored is None:
            compared = compare_models(trials.wcst, rivals, criterion=criterion, **shared).grouped_as(wcst.participants)
            sections.append(rivals_section(compared, seed))
        else:
            sections[0].notes.append("With --models nothing is fitted, so no rival models are compared.")
        if grid and trials.wcst.groupby("participant").size().max() < _FEWEST_FOR_GRID:
            sections[0].notes.append(f"The grid was left out, since no one has {_FEWEST_FOR_GRID} trials.")
        elif grid:
            tables = [trials.wcst, *(own.trials for own in wsls_agent(seed).decoded.values())]
            sections.append(grid_section(*(cross_validate(table, **shared) for table in tables)))
    if len(trials.wpt):
        wpt = analyze_wpt(trials.wpt, prior, elemental=elemental, separate=separate, progress=progress)
        sections.append(wpt_section(wpt))
    sections += gaze_sections(trials)

    written = _write(sections, out, progress)
    if models and Path(models).resolve() == (out / "models.json").resolve():
        written.add("models.json")  # it may hold more participants than were analysed
    elif wcst:
        save_models(wcst.models, out / "models.json")
        written.add("models.json")
    _remove_stale(out, written)
    notes = [*quality_notes(trials.records), *trials.notes, *(note for section in sections for note in section.notes)]
    report = write_report(out, sections, notes, trials.records, seed)
    return Analysis(report, wcst, wpt, [finding for section in sections for finding in section.findings], notes)


def _write(sections: list[Section], out: Path, progress: Progress) -> set[str]:
    written = set()
    for name, table in (item for section in sections for item in section.files.items()):
        write_table(table, out / "tables" / f"{name}.csv")
        written.add(f"tables/{name}.csv")
    for plate in progress("Drawing")([plate for section in sections for plate in section.plates]):
        save(plate.figure, out / "figures" / plate.name)
        written |= {f"figures/{plate.name}.png", f"figures/{plate.name}.pdf"}
    return written


def _remove_stale(out: Path, written: set[str]) -> None:
    """Remove the files that an earlier analysis wrote here and this one did not, and only those."""
    manifest = out / _MANIFEST
    earlier = set(manifest.read_text(encoding="utf-8").split()) if manifest.exists() else set()
    for path in [*out.glob("tables/*"), *out.glob("figures/*"), *out.glob("models.json")]:
        if path.relative_to(out).as_posix() in earlier - written:
            path.unlink()
    manifest.write_text("\n".join(sorted(written)), encoding="utf-8")
