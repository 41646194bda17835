"""The whole analysis: from files to tables, models, figures and the report."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ruleshift.analysis.figures.style import save
from ruleshift.analysis.iohmm import load_models, save_models
from ruleshift.analysis.progress import Progress, silent
from ruleshift.analysis.report.page import write_report
from ruleshift.analysis.report.quality import quality_notes
from ruleshift.analysis.report.wcst import wcst_section
from ruleshift.analysis.report.wpt import wpt_section
from ruleshift.analysis.wcst import WcstResults, analyze_wcst
from ruleshift.analysis.wpt import WptResults, analyze_wpt
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reader import Paths, read_trials
from ruleshift.participants.sheet import write_table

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
    pilots: bool = False,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> Analysis:
    """Analyse studies, logs or trial tables of either task, and write everything to the folder `out`.

    `models` names a models.json to use in place of fitting. `criterion` rescores every WCST session: 'human',
    'monkey', or one like '5 or 8 of 10'. `pilots` includes the studies' pilot sessions. With `restarts`,
    each WCST participant is fitted by the paper's procedure: the best of that many random starts, from `seed`.
    """
    stored = None if models is None else load_models(models)
    trials, out = read_trials(paths, pilots=pilots), Path(out)
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    wcst = (
        None
        if trials.wcst.empty
        else analyze_wcst(trials.wcst, stored, criterion, restarts=restarts, seed=seed, progress=progress)
    )
    wpt = None if trials.wpt.empty else analyze_wpt(trials.wpt, progress=progress)
    sections = [*([wcst_section(wcst)] if wcst else []), *([wpt_section(wpt)] if wpt else [])]
    results = [result for result in (wcst, wpt) if result]
    notes = [*quality_notes(trials.records), *trials.notes, *(note for result in results for note in result.notes)]

    written = set()
    if wcst and not (models and Path(models).resolve() == (out / "models.json").resolve()):
        save_models(wcst.models, out / "models.json")
        written.add("models.json")
    for result in results:
        for name, table in result.tables.items():
            write_table(table, out / "tables" / f"{name}.csv")
            written.add(f"tables/{name}.csv")
    for plate in progress("Drawing")([plate for section in sections for plate in section.plates]):
        save(plate.figure, out / "figures" / plate.name)
        written |= {f"figures/{plate.name}.png", f"figures/{plate.name}.pdf"}
    _remove_stale(out, written, models)
    report = write_report(out, sections, notes, trials.records)
    return Analysis(report, wcst, wpt, [finding for section in sections for finding in section.findings], notes)


def _remove_stale(out: Path, written: set[str], models: str | PathLike[str] | None) -> None:
    """Remove the files that an earlier analysis wrote here and this one did not, and only those."""
    manifest = out / _MANIFEST
    earlier = set(manifest.read_text(encoding="utf-8").split()) if manifest.exists() else set()
    for path in [*out.glob("tables/*"), *out.glob("figures/*"), *([] if models else out.glob("models.json"))]:
        if path.relative_to(out).as_posix() in earlier - written:
            path.unlink()
    manifest.write_text("\n".join(sorted(written)), encoding="utf-8")
