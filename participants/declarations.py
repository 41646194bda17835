"""The weather task's typed replies, and the experimenter's scores of them in declarations.csv."""

import random
import zlib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.sessions.records import Record, is_study, read_record, session_name
from ruleshift.participants.sessions.rescue import take_back
from ruleshift.participants.storage.durable import replace_file
from ruleshift.participants.storage.editing import SharedTable
from ruleshift.participants.storage.parsing import convert, flag, one_of, refuse

FILE_NAME = "declarations.csv"
_COLUMNS = ("log", "task", "declared")
_VERSION = "reply_version"  # a checksum of the text that was scored, for a reply that could still change
Scores = dict[tuple[str, str], int]
"""By log and task. A log's name, unlike an ID, is never taken for a number by a spreadsheet."""


class Reply(NamedTuple):
    log: str
    task: str
    text: str


def replies(study: str | PathLike[str], *, scored_too: bool = False) -> list[Reply]:
    """The unscored replies of sessions that are not left out, shuffled so that their order tells nothing."""
    study = Path(study)
    if not is_study(study):
        raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
    take_back(study, [])
    done, gate = {} if scored_too else read_scores(study), Gate([])
    records = {log: read_record(log) for log in study.glob("data/*/[!.]*.csv") if not gate.turns_away(log)}
    found = [
        Reply(log.stem, task, text)
        for log, record in records.items()
        for task, text in record.get("declarations", {}).items()
        if (log.stem, task) not in done and not gate.turns_away(log, record)
    ]
    return random.sample(found, len(found))


def read_scores(study: str | PathLike[str], notes: list[str] | None = None) -> Scores:
    """A score of a reply that has since been typed further does not count, and `notes` says so."""
    if not (path := scores_file(Path(study))).exists():
        return {}
    scores = {}
    for row in _rows(_open(path)).dropna(subset="declared").itertuples():
        version = getattr(row, _VERSION)
        if not version or version == _version(_reply(_record(Path(study), row.log), row.task)):
            scores[row.log, row.task] = row.declared
        elif notes is not None:
            notes.append(f"The {row.task} reply in {row.log} changed after it was scored. Run `ruleshift score` again.")
    return scores


def save_scores(study: str | PathLike[str], scores: Mapping[tuple[str, str], int], shown: Iterable[Reply] = ()) -> None:
    """Add scores, 1 for a reply that states the task's rule and 0 for one that does not, or replace them.

    `shown` has the replies as they were when scored, if a session could have gone on since.
    """
    if wrong := set(scores.values()) - {0, 1}:
        raise RuleshiftError(f"A score is {wrong.pop()!r}; expected 0 or 1.")
    study, texts = Path(study), {(reply.log, reply.task): reply.text for reply in shown}
    with FileLock(study / ".declarations.lock"):
        if not (path := scores_file(study)).exists():
            replace_file(path, ",".join(_COLUMNS).encode() + b"\n")
        table = _open(path)
        numbers: dict[tuple[str, str], list[int]] = {}
        for row in _rows(table).itertuples():
            numbers.setdefault((row.log, row.task), []).append(row.row)
        values: dict[tuple[int, str], str] = {}
        free_row = table.first_free_row
        for (log, task), score in scores.items():
            if (log, task) not in numbers:
                numbers[log, task] = [free_row]
                values |= {(free_row, "log"): log, (free_row, "task"): task}
                free_row += 1
            record = _record(study, log)
            text = texts.get((log, task), _reply(record, task))
            can_differ = _can_change(record, task) or text != _reply(record, task)
            for number in numbers[log, task]:
                values[number, "declared"] = str(int(score))
                if can_differ or _VERSION in table.cells:
                    values[number, _VERSION] = _version(text) if can_differ else ""
        if values:
            table.set_cells(values)


def tie_scores_to_replies(study: Path, log: Path) -> None:
    """Before a session is resumed: mark the scores typed by hand for its unfinished replies with what they scored."""
    record = read_record(log)
    unfinished = [task for task in record.get("declarations", {}) if _can_change(record, task)]
    scores = read_scores(study) if unfinished else {}
    if at_risk := {(log.stem, task): scores[log.stem, task] for task in unfinished if (log.stem, task) in scores}:
        save_scores(study, at_risk)


def scores_file(study: Path) -> Path:
    """declarations.csv, or the workbook that has taken its place."""
    text, book = study / FILE_NAME, (study / FILE_NAME).with_suffix(".xlsx")
    return book if book.exists() and not text.exists() else text


def _open(path: Path) -> SharedTable:
    return SharedTable(path, _COLUMNS, used=lambda column: column in (*_COLUMNS, _VERSION))


def _rows(table: SharedTable) -> pd.DataFrame:
    cells = table.cells.assign(file=table.path, row=table.cells.index)[table.cells["log"].str.strip() != ""]
    rows = cells[["file", "row"]].assign(
        log=cells["log"].str.strip(),
        task=one_of(cells, "task", ("simple", "complex")),
        declared=convert(cells, "declared", flag, "0 or 1", optional=True),
        **{_VERSION: convert(cells, _VERSION, str, "", optional=True).fillna("")},
    )
    scored = rows.dropna(subset="declared")
    sessions = {path.stem for path in table.path.parent.glob("data/*/*")}
    refuse(
        scored, ~scored["log"].isin(sessions), lambda row: f"there is no log {row.log!r}. Correct or delete the row."
    )
    refuse(
        scored,
        scored.duplicated(["log", "task"]) & ~scored.duplicated(["log", "task", "declared"]),
        lambda row: f"{row.log}, {row.task} has another score above.",
    )
    return rows


def _record(study: Path, log: str) -> Record:
    name = session_name(study / f"{log}.csv")
    return read_record(study / "data" / name.participant / f"{log}.csv") if name else {}


def _reply(record: Record, task: str) -> str:
    return record.get("declarations", {}).get(task, "")


def _can_change(record: Record, task: str) -> bool:
    return bool(record) and record["ended"] != "completed" and task not in record.get("tasks_done", ())


def _version(text: str) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"v{zlib.crc32(text.encode(errors='replace')):08x}"
