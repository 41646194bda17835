"""The whole analysis of any tasks: from their trials to tables, figures and the report."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ruleshift.analysis.figures.style import save
from ruleshift.analysis.gaze.report import gaze_sections
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.section import Section
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.analysis.measuring import (
    Measured,
    MeasuredTask,
    assign_measures,
    definition_table,
    measure_table,
    measure_task,
)
from ruleshift.analysis.report.checking import check_contents, check_file_names, with_labels_as_columns
from ruleshift.analysis.report.page import write_report
from ruleshift.analysis.report.quality import quality_notes
from ruleshift.analysis.report.standard import standard_section
from ruleshift.core.arguments import as_list
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress
from ruleshift.core.wording import listing
from ruleshift.participants.outputs import replacing
from ruleshift.participants.reading.reader import Trials
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.storage.spreadsheets import write_table

SectionMaker = Callable[[Measured], Section]
_REPORT = "report.html"


@dataclass(frozen=True)
class Outcome:
    """What `run` wrote and found."""

    report: Path
    measured: Measured
    findings: list[str]
    notes: list[str]


def run(
    trials: Trials,
    out: Path,
    options: Options,
    measures: Iterable[Measure] = (),
    sections: Iterable[SectionMaker] = (),
    inputs: Collection[Path] = (),
) -> Outcome:
    """Analyse each task in `trials`, and replace the results in the folder `out`.

    `options.rivals`, `measures` and `sections` are a lab's additions, to any of the tasks. `inputs` are the resolved
    paths of files that the options were read from, which stay as they are.
    """
    names = list(trials.tables)
    added = assign_measures(measures, names)
    rivals = _assign_models(options.rivals, names)
    section_makers = _checked_makers(sections)
    task_options = {task: replace(options, rivals=rivals[task]) for task in names}
    files = {task: _files_to_save(task, task_options[task], out, inputs) for task in names}
    expected = [_REPORT, *(file for task in names for file in files[task])]

    with replacing(out, "analyze", expected=expected, inputs=inputs) as draft:
        tasks = {task: measure_task(task, trials, task_options[task], added[task]) for task in names}
        measured = Measured(trials.tables, {task: tasks[task].results for task in names}, measure_table(tasks))
        notes = [*quality_notes(trials.records), *trials.notes, *_unused_notes(added, rivals, names)]
        if not options.fit:
            notes.append("No model was fitted, so there are only the scores that need none.")

        parts: list[Section] = []
        for task in names:
            parts += _task_sections(task, tasks[task], task_options[task])
            notes += TASK_ANALYSES[task].save(tasks[task].results, task_options[task], draft, files[task])
        parts += _sections_across_tasks(trials, measured, section_makers)

        tables = {"measures": measured.measures, "measure_definitions": definition_table(tasks)}
        _write_tables_and_figures(parts, tables, draft, options.progress)
        notes += [note for part in parts for note in part.notes]
        notes = list(dict.fromkeys(notes))
        write_report(draft, parts, notes, trials.records, options.seed)
    findings = [finding for part in parts for finding in part.findings]
    return Outcome(out / _REPORT, measured, findings, notes)


def _assign_models(models: Iterable[Any], tasks: Sequence[str]) -> dict[str, list[Any]]:
    """Sort a lab's models by task. Every task in the data has an entry, and so has any other that takes one."""
    assigned: dict[str, list[Any]] = {task: [] for task in tasks}
    for model in models:
        assigned.setdefault(_task_of_model(model, tasks), []).append(model)
    return assigned


def _task_of_model(model: object, tasks: Sequence[str]) -> str:
    # The tasks in the data come first, so that no other task's module is imported without need.
    for task in [*tasks, *TASK_ANALYSES]:
        if TASK_ANALYSES[task].takes_model(model):
            return task
    raise RuleshiftError(
        f"rivals holds {model!r}, which is a model of no task; expected a subclass of a task's model class. "
        "Give the class itself."
    )


def _checked_makers(sections: Iterable[SectionMaker] | SectionMaker) -> list[SectionMaker]:
    makers = as_list(sections)
    for maker in makers:
        if not callable(maker):
            raise RuleshiftError(f"sections holds {maker!r}; expected functions that each return a Section.")
    return makers


def _files_to_save(task: str, options: Options, out: Path, inputs: Collection[Path]) -> list[str]:
    return [name for name in TASK_ANALYSES[task].output_files(options) if (out / name).resolve() not in inputs]


def _unused_notes(
    measures: Mapping[str, Sequence[Measure]], models: Mapping[str, Sequence[Any]], tasks: Sequence[str]
) -> list[str]:
    """Name what the lab added to a task that is not in the data."""
    notes = []
    for task in dict.fromkeys([*measures, *models]):
        if task not in tasks:
            unused = [measure.id for measure in measures.get(task, ())]
            unused += [model.__name__ for model in models.get(task, ())]
            notes.append(f"The data have no trials of the task {task}, so these were not used: {listing(unused)}.")
    return notes


def _task_sections(task: str, measured: MeasuredTask, options: Options) -> list[Section]:
    """The task's own sections, and the standard one for the measures that those do not show."""
    analysis = TASK_ANALYSES[task]
    results = measured.results
    title = SCHEMAS[task].title
    sections = list(analysis.sections(results, options))
    if not analysis.shows_measures:
        standard = standard_section(results, [*measured.of_the_task, *measured.added], title, task)
        standard.add_differences(results.differences, f"{task}_differences")
        if standard.caution:
            standard.notes.append(f"{title}: {standard.caution}")
        sections.insert(0, standard)
    elif measured.added:
        sections.append(standard_section(results, measured.added, f"{title}, added measures", f"{task}_added"))
    for section in sections:
        section.caution = section.caution or results.differences.caution
    return sections


def _sections_across_tasks(trials: Trials, measured: Measured, makers: Sequence[SectionMaker]) -> list[Section]:
    """The section on gaze and the lab's own. They may draw on any task, so they carry every task's caution."""
    sections = [*gaze_sections(trials), *(_make_section(maker, measured) for maker in makers)]
    cautions = dict.fromkeys(results.differences.caution for results in measured.results.values())
    caution = " ".join(text for text in cautions if text)
    return [replace(section, caution=section.caution or caution) for section in sections]


def _make_section(maker: SectionMaker, measured: Measured) -> Section:
    name = getattr(maker, "__name__", repr(maker))
    # The function gets copies, so that whatever it does to them changes no other part of the results.
    trials = {task: table.copy() for task, table in measured.trials.items()}
    try:
        section = maker(Measured(trials, measured.results, measured.measures.copy()))
    except Exception as error:  # A lab's own function can fail in any way.
        raise RuleshiftError(f"The section {name} failed: {error!r}") from error
    if not isinstance(section, Section):
        returned = "None" if section is None else f"a {type(section).__name__}"
        raise RuleshiftError(f"The section {name} returned {returned}; expected a Section.")
    return section


def _write_tables_and_figures(
    sections: Sequence[Section], other_tables: Mapping[str, pd.DataFrame], out: Path, progress: Progress
) -> None:
    for section in sections:
        check_contents(section)
        section.files = {name: with_labels_as_columns(table) for name, table in section.files.items()}
        section.tables = [table._replace(cells=with_labels_as_columns(table.cells)) for table in section.tables]
    check_file_names(sections, other_tables)

    (out / "tables").mkdir()
    for tables in [other_tables, *(section.files for section in sections)]:
        for name, table in tables.items():
            write_table(table, out / "tables" / f"{name}.csv")

    (out / "figures").mkdir()
    plates = [plate for section in sections for plate in section.plates]
    for plate in progress("Drawing")(plates):
        save(plate.figure, out / "figures" / plate.name)
