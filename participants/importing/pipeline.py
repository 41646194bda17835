"""An import from start to end: read, select, check and write."""

import re
from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.importing import overlaps
from ruleshift.participants.importing.conversion import complete_trials
from ruleshift.participants.importing.maps import ANY, MARKERS, Map, read_map
from ruleshift.participants.importing.selection import select_trials
from ruleshift.participants.importing.sources import FILE, FOLDER, PATH, Source, read_sources
from ruleshift.participants.outputs import replacing
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.reading.joining import join_tables
from ruleshift.participants.reading.reader import Paths, Trials
from ruleshift.participants.reading.recognising import task_of
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.storage.parsing import plain
from ruleshift.participants.storage.spreadsheets import write_table


def import_tables(paths: Paths, map: str | PathLike[str], out: str | PathLike[str]) -> Trials:
    """Convert other labs' tables by a map, and write them as one trial table.

    The result is checked as an analysis would check it. An error names the file and row that it came from, and
    nothing is written then.

    Parameters
    ----------
    paths : path or list of paths
        Their files, or folders of them. Subfolders are read too.
    map : path
        A TOML file, such as `suggest_map` starts.
    out : path
        The CSV file to write. If it exists, it must be an earlier import's, and unchanged.

    Returns
    -------
    Trials
        The checked trials, with `notes` on whatever was left out.
    """
    map_path = Path(map)
    out = Path(out)
    mapping = read_map(map_path)
    trials = Trials()
    selected = _select(paths, mapping, map_path, out, trials.notes)
    selected = _without_excluded(selected, mapping, trials.notes)
    overlaps.refuse_copies(selected, mapping)
    overlaps.refuse_shared_sessions(selected, mapping)
    overlaps.note_merged_participants(selected, mapping, trials.notes)

    sources = [source for source, _ in selected]
    completed = complete_trials(selected, mapping, trials.notes)
    if task_of(completed[0].columns, map_path) != mapping.task:
        raise RuleshiftError(f"{map_path}: task is {mapping.task}, but the columns are those of the other task.")
    tables = [_as_table(source, cells) for source, cells in zip(sources, completed, strict=True)]
    try:
        checked = join_tables(tables, mapping.task, trials.notes)
    except RuleshiftError as error:
        raise RuleshiftError(f"{error}{_mapped_from(str(error), mapping)}") from None
    if checked.empty:
        raise RuleshiftError(" ".join(["There are no trials to import.", *trials.notes]))
    trials.tables[mapping.task] = checked
    _blank_false_times(sources, completed, checked)
    with replacing(out.parent, f"import-{out.name}") as draft:
        write_table(_with_origins(sources, completed), draft / out.name)
    return trials


def _select(paths: Paths, mapping: Map, map_path: Path, out: Path, notes: list[str]) -> overlaps.Selected:
    selected = []
    unseen = {("keep", column): set(values) for column, values in mapping.keep.items()}
    unseen |= {("unanswered", column): set(values) for column, values in mapping.unanswered.items()}
    for source in read_sources(paths, mapping, notes, skip=[map_path, out]):
        for (_, column), values in unseen.items():
            values -= {ANY, "", *map(plain, source.column(column).unique())}
        cells = select_trials(source, mapping, notes)
        if len(cells):
            selected.append((source, cells))
    for (section, column), values in unseen.items():
        if values:
            notes.append(
                f"Under [{section}], {column} lists {', '.join(sorted(values))}, which no row has. Is it mistyped?"
            )
    if not selected:
        marker = MARKERS[mapping.task]
        raise RuleshiftError(f"No row is a trial. Check {marker} under [columns], and [keep], in {map_path}.")
    if "participant" not in selected[0][1]:
        raise RuleshiftError(f'{map_path} lacks participant. Under [columns], give their column for it, or "$file".')
    return selected


def _without_excluded(selected: overlaps.Selected, mapping: Map, notes: list[str]) -> overlaps.Selected:
    """A registry may know someone by the ID that the map gives, or by the one that they had in the source."""
    gate = Gate(notes)
    if mapping.columns.get("participant") == PATH:
        selected = _admitted(gate, _admitted(gate, selected, FILE), FOLDER)
    if "participant" in mapping.values:
        selected = _admitted(gate, selected, mapping.columns["participant"])
    selected = _admitted(gate, selected, None)
    gate.note_unmatched()
    if not selected:
        raise RuleshiftError(" ".join(["There are no trials to import.", *notes]))
    return selected


def _admitted(gate: Gate, selected: overlaps.Selected, id_column: str | None) -> overlaps.Selected:
    """The rows that pass the gate, under the IDs in their column `id_column` if one is given."""
    tables = [
        _as_table(source, cells.assign(participant=source.column(id_column)) if id_column else cells)
        for source, cells in selected
    ]
    rows = {table.name: table.cells.index for table in gate.admit(tables)}
    return [(source, cells.loc[rows[source.where]]) for source, cells in selected if source.where in rows]


def _blank_false_times(sources: list[Source], completed: list[pd.DataFrame], checked: pd.DataFrame) -> None:
    """The response times that the checks left out are not written either."""
    without_time = checked[checked["rt_s"].isna()]
    for source, cells in zip(sources, completed, strict=True):
        if "rt_s" in cells:
            cells.loc[without_time.loc[without_time["file"] == source.where, "row"], "rt_s"] = ""


def _as_table(source: Source, cells: pd.DataFrame) -> Table:
    return Table(source.path, source.sheet if source.has_siblings else "", {}, cells)


def _mapped_from(message: str, mapping: Map) -> str:
    """A sentence that says where the columns in this message came from."""
    problem = message.rpartition(": ")[2]
    used = [
        f"{ours} from {theirs}"
        for ours, theirs in mapping.columns.items()
        if re.search(rf"\b{re.escape(ours)}\b", problem)
    ]
    return f" The map takes {', and '.join(used)}." if used else ""


def _with_origins(sources: list[Source], completed: list[pd.DataFrame]) -> pd.DataFrame:
    parts = []
    for source, cells in zip(sources, completed, strict=True):
        parts.append(cells.assign(source_file=source.relative_path.as_posix(), source_row=cells.index))
        if source.has_siblings:
            parts[-1]["source_sheet"] = source.sheet
    return pd.concat(parts)
