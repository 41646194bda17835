"""Collecting the tables of text that some files and folders hold, with what their studies add to them."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.finding import TABLES, files_under
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.reading.joining import script_columns
from ruleshift.participants.reading.other_designs import refuse_other_designs, refuse_other_designs_of_no_task
from ruleshift.participants.reading.recognising import fits_no_task, lacks_columns, tasks_that_do_not_load
from ruleshift.participants.reading.trial_files import Table, read_tables
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.schema.shared_checks import NO_GROUP
from ruleshift.participants.sessions.records import (
    Record,
    enclosing_folders,
    is_log,
    is_study,
    named_session,
    read_record,
)
from ruleshift.participants.sessions.rescue import take_back
from ruleshift.participants.sessions.settings_met import VARIED
from ruleshift.participants.storage import spreadsheets


class Collector:
    """Reads many files, each of them once, and each study's scores and rescued sessions once."""

    def __init__(self, notes: list[str], pilots: bool, groups: list[str], same_people: bool) -> None:
        self.gate = Gate(notes, same_people)
        self._notes = notes
        self._pilots = pilots
        self._groups = groups
        self._files_read: set[Path] = set()
        self._scores = cache(lambda task, study: SCHEMAS[task].read_scores(study, notes))
        self._still_rescued = cache(lambda study: take_back(study, notes))

    def tables_at(self, given: Path) -> Iterator[Table]:
        """The tables in a file or under a folder, without the sessions that the gate turns away unopened."""
        files = [path for path in self._files_at(given) if not self.gate.turns_away(path)]
        whole_copies = {path: self._whole_copy(path) for path in files}
        records = {path: read_record(whole_copies[path] or path) or read_record(path) for path in files}
        if given.is_dir():
            records = self._of_wanted_sources(given, records)
        for path, record in records.items():
            if path.resolve() in self._files_read or self.gate.turns_away(path, record):
                continue
            self._files_read.add(path.resolve())
            try:
                tables = read_tables(path, record, self._notes, whole_copies[path])
            except spreadsheets.NotATableError as error:
                if path == given or is_log(path):
                    raise
                self._notes.append(f"Not read: {error}")
                continue
            for table in tables:
                if not table.task:
                    if tasks_that_do_not_load():  # The table may be one of theirs, and then it is no other design.
                        raise fits_no_task(table.cells.columns.tolist(), table.name)
                    refuse_other_designs_of_no_task(table.cells, table.name)
                elif not record:
                    refuse_other_designs(table.cells, table.name, table.task)
                yield self._with_used_columns(table)

    def completed(self, table: Table) -> Table:
        """A table that has passed the gate, with what its study adds: the group, and any scores."""
        cells = table.cells
        names = cells.columns.tolist()
        if not table.task:
            raise fits_no_task(names, table.name)
        schema = SCHEMAS[table.task]
        if schema.missing(names):
            raise RuleshiftError(lacks_columns(schema, names, table.name))
        cells = schema.without_false_columns(cells, table.path.name, self._notes)
        if "session" not in cells:
            cells = cells.assign(session="1")
        if self._groups:
            cells = cells.assign(group=self._group_of_each_row(table))
        study = self._study_of(table.path, table.record)
        if study:
            cells = schema.add_scores(cells, table.path.stem, self._scores(schema.name, study))
        return table._replace(cells=cells)

    def _files_at(self, given: Path) -> list[Path]:
        if not given.exists():
            raise RuleshiftError(f"{given}: no such file or folder.")
        files = files_under(given, TABLES, self._notes) if given.is_dir() else [given]
        if not files:
            self._notes.append(f"{given} holds no sessions.")
        return files

    def _study_of(self, path: Path, record: Record) -> Path | None:
        home = self.gate.homes.home(path, record)
        return home if home and is_study(home) else None

    def _whole_copy(self, path: Path) -> Path | None:
        """The copy of a log that was rescued from a failing disk, if it could not be put back into its study."""
        study = self._study_of(path, {})
        if study is None:
            return None
        return self._still_rescued(study).get(study / "data" / path.parent.name / path.name)

    def _of_wanted_sources(self, folder: Path, records: dict[Path, Record]) -> dict[Path, Record]:
        """A folder's files without its pilots and simulations, unless those are wanted."""
        sources = {path: _source(path, record) for path, record in records.items()}
        unwanted = {}
        if not self._pilots:
            unwanted["pilot"] = "Use --pilots to include them."
        if "real" in sources.values():
            unwanted["simulated"] = "The folder has real sessions too."
        for source, count in Counter(sources.values()).items():
            if source in unwanted:
                self._notes.append(f"{source.capitalize()} sessions left out of {folder}: {count}. {unwanted[source]}")
        return {path: record for path, record in records.items() if sources[path] not in unwanted}

    def _with_used_columns(self, table: Table) -> Table:
        """The table without the text that nothing needs, to save memory."""
        if not table.task:  # It will be refused, unless the gate leaves all of it out.
            return table
        schema = SCHEMAS[table.task]
        wanted = {VARIED, *self._groups, *script_columns(table, schema)}
        used = [name for name in table.cells.columns.tolist() if schema.reads(name) or name in wanted]
        return table._replace(cells=table.cells[used])

    def _group_of_each_row(self, table: Table) -> pd.Series:
        """With several columns, a group is named by all their values, and a row that lacks one has no group."""
        columns = [self._values_of(table, name) for name in self._groups]
        if len(columns) == 1:
            return columns[0]
        values = pd.concat(columns, axis=1).map(cache(_plain_level))
        names = pd.Series([", ".join(row) for row in values.to_numpy()], values.index)
        return names.mask(values.isin(NO_GROUP).any(axis=1), "")

    def _values_of(self, table: Table, column: str) -> pd.Series:
        """Each row's value: in the table, in its session's conditions, or in the nearest registry with this column."""
        if column in table.cells:
            return table.cells[column]
        people = table.cells["participant"]
        if column in table.record.get("conditions", {}):
            return pd.Series(table.record["conditions"][column], people.index)
        for registry in self.gate.homes.registries(table.path, table.record):
            if column in registry.columns:
                values = {}
                for cell in people.unique():
                    entry = registry.entries.get(registry.listed_as(table.identify(cell)), {})
                    values[cell] = entry.get(column, "")
                return people.map(values)
        return pd.Series("", people.index)


def _plain_level(cell: str) -> str:
    return cell.strip().casefold().removesuffix(".0")


def _source(path: Path, record: Record) -> str:
    """A log that has lost its record still has 'pilot' in its name. Whether it is real or simulated is unknown."""
    if record:
        return record["source"]
    named = named_session(path)
    if named:
        _, session = named
        return "pilot" if session.startswith("pilot") else "unknown"
    is_in_a_study = any(map(is_study, enclosing_folders(path)))
    return "unknown" if is_in_a_study else "real"
