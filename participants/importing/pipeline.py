"""An import from start to end: read, select, check and write."""

from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing import overlaps
from ruleshift.participants.importing.conversion import complete_trials
from ruleshift.participants.importing.importers import importer_for
from ruleshift.participants.importing.maps import ANY, FILE, FOLDER, PATH, Map, read_map
from ruleshift.participants.importing.selection import Selection, select_trials
from ruleshift.participants.importing.sources import Source, read_sources
from ruleshift.participants.outputs import replacing
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.reading.joining import join_tables
from ruleshift.participants.reading.reader import Paths, Trials
from ruleshift.participants.reading.recognising import fitting_task, lacks_columns
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.storage.parsing import ColumnError, plain
from ruleshift.participants.storage.spreadsheets import write_table


def import_tables(paths: Paths, map: str | PathLike[str], out: str | PathLike[str]) -> Trials:
    """Convert other labs' tables by a map, and write them as one trial table.

    The result is checked as an analysis would check it. Each row that is written has the map's columns, and the
    ``source_file`` and ``source_row`` that it came from.

    Parameters
    ----------
    paths : str, path or list of them
        Their files, or folders of them. Subfolders are read too.
    map : str or path
        A TOML file, such as `suggest_map` starts. It names the task, which may be a lab's own.
    out : str or path
        The CSV file to write. If it exists, it must be an earlier import's, and unchanged.

    Returns
    -------
    Trials
        The checked trials, under the task's name in ``tables``, with the columns that `read_trials` gives. Its
        ``notes`` say what was left out.

    Raises
    ------
    RuleshiftError
        If the map or a table is wrong. The message names the file and the row, and nothing is written.

    Examples
    --------
    >>> trials = import_tables("their-files", "their-map.toml", "trials.csv")  # doctest: +SKIP
    """
    map_path = Path(map)
    out = Path(out)
    mapping = read_map(map_path)
    notes: list[str] = []
    selections = _select(paths, mapping, map_path, out, notes)
    selections = _without_excluded(selections, mapping, notes)
    overlaps.refuse_copies(selections, mapping)
    overlaps.refuse_shared_sessions(selections, mapping)
    overlaps.note_merged_participants(selections, mapping, notes)

    selections = complete_trials(selections, mapping, notes)
    _refuse_missing_columns(selections[0].trials, mapping, map_path)
    checked = _check(selections, mapping, notes)
    _blank_false_times(selections, checked)
    with replacing(out.parent, f"import-{out.name}") as draft:
        write_table(_with_origins(selections), draft / out.name)
    return Trials(tables={mapping.task: checked}, notes=notes)


def _select(paths: Paths, mapping: Map, map_path: Path, out: Path, notes: list[str]) -> list[Selection]:
    """The trials of each table that has any."""
    sources = []
    selections = []
    for source in read_sources(paths, mapping, notes, skip=[map_path, out]):
        sources.append(source)
        trials = select_trials(source, mapping, notes)
        if len(trials):
            selections.append(Selection(source, trials))
    _note_unseen_values("keep", mapping.keep, sources, notes)
    _note_unseen_values("unanswered", mapping.unanswered, sources, notes)
    if not selections:
        marker = importer_for(mapping.task).marker or "trial"
        raise RuleshiftError(f"No row is a trial. Check {marker} under [columns], and [keep], in {map_path}.")
    if "participant" not in selections[0].trials:
        raise RuleshiftError(f'{map_path} lacks participant. Under [columns], give their column for it, or "$file".')
    return selections


def _note_unseen_values(section: str, listed: dict[str, set[str]], sources: list[Source], notes: list[str]) -> None:
    for column, values in listed.items():
        unseen = values - {ANY, ""}
        for source in sources:
            unseen -= {plain(cell) for cell in source.column(column).unique()}
        if unseen:
            notes.append(
                f"Under [{section}], {column} lists {', '.join(sorted(unseen))}, which no row has. Is it mistyped?"
            )


def _without_excluded(selections: list[Selection], mapping: Map, notes: list[str]) -> list[Selection]:
    """A registry may know someone by the ID that the map gives, or by the one that they had in the source."""
    gate = Gate(notes)
    if mapping.columns.get("participant") == PATH:
        selections = _admitted(gate, selections, id_column=FILE)
        selections = _admitted(gate, selections, id_column=FOLDER)
    if "participant" in mapping.values:
        selections = _admitted(gate, selections, id_column=mapping.columns["participant"])
    selections = _admitted(gate, selections)
    gate.note_unmatched()
    if not selections:
        raise RuleshiftError(" ".join(["There are no trials to import.", *notes]))
    return selections


def _admitted(gate: Gate, selections: list[Selection], id_column: str | None = None) -> list[Selection]:
    """The rows that pass the gate, under the IDs in their column `id_column` if one is given."""
    tables = []
    for source, trials in selections:
        if id_column:
            trials = trials.assign(participant=source.column(id_column))
        tables.append(_as_table(source, trials))
    rows = {table.name: table.cells.index for table in gate.admit(tables)}
    return [Selection(source, trials.loc[rows[source.where]]) for source, trials in selections if source.where in rows]


def _as_table(source: Source, trials: pd.DataFrame) -> Table:
    return Table(source.path, source.sheet if source.has_siblings else "", {}, trials)


def _refuse_missing_columns(trials: pd.DataFrame, mapping: Map, map_path: Path) -> None:
    schema = SCHEMAS[mapping.task]
    if not schema.missing(trials.columns):
        return
    # Some tasks work out `correct` themselves, so its absence says nothing of the task.
    other_task = fitting_task([*trials.columns, "correct"], map_path, [])
    if other_task and other_task != mapping.task:
        raise RuleshiftError(f"{map_path}: task is {mapping.task}, but the columns are those of {other_task}.")
    raise RuleshiftError(lacks_columns(schema, trials.columns, map_path))


def _check(selections: list[Selection], mapping: Map, notes: list[str]) -> pd.DataFrame:
    """The trial table, as an analysis would have it. An error says which of their columns the wrong cells are from."""
    tables = [_as_table(source, trials) for source, trials in selections]
    try:
        checked = join_tables(tables, mapping.task, notes)
    except ColumnError as error:
        origins = [f"{ours} from {theirs}" for ours, theirs in mapping.columns.items() if ours in error.columns]
        if not origins:
            raise
        raise ColumnError(f"{error} The map takes {', and '.join(origins)}.", error.columns) from None
    if checked.empty:
        raise RuleshiftError(" ".join(["There are no trials to import.", *notes]))
    return checked


def _blank_false_times(selections: list[Selection], checked: pd.DataFrame) -> None:
    """The response times that the checks left out are not written either."""
    without_time = checked[checked["rt_s"].isna()]
    for source, trials in selections:
        if "rt_s" in trials:
            rows = without_time.loc[without_time["file"] == source.where, "row"]
            trials.loc[rows, "rt_s"] = ""


def _with_origins(selections: list[Selection]) -> pd.DataFrame:
    parts = []
    for source, trials in selections:
        part = trials.assign(source_file=source.relative_path.as_posix(), source_row=trials.index)
        if source.has_siblings:
            part["source_sheet"] = source.sheet
        parts.append(part)
    return pd.concat(parts)
