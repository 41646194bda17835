"""The weather task's typed replies, and the experimenter's scores of them in declarations.csv."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from filelock import FileLock

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.finding import scores_file
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.sessions.records import Record, is_study, read_record, session_name
from ruleshift.participants.sessions.rescue import take_back
from ruleshift.participants.storage.durable import replace_file
from ruleshift.participants.storage.editing import SharedTable
from ruleshift.participants.storage.parsing import convert, flag, one_of, refuse

__all__ = ["Reply", "replies", "save_scores"]

_COLUMNS = ("log", "task", "declared")
_VERSION = "reply_version"  # a column with a checksum of the text that was scored, for a reply that could still change
Scores = dict[tuple[str, str], int]
"""By log and complexity. A log's name, unlike an ID, is never taken for a number by a spreadsheet."""


class Reply(NamedTuple):
    """What a participant typed when asked for the rule, after one run of the weather task.

    Parameters
    ----------
    log : str
        The name of the session's log, without ``.csv``.
    task : str
        The run that the reply followed: ``"simple"`` or ``"complex"``.
    text : str
        What was typed.
    """

    log: str
    task: str
    text: str


def replies(study: str | PathLike[str], *, scored_too: bool = False) -> list[Reply]:
    """List the typed replies that still need a score, shuffled so that their order tells the scorer nothing.

    Parameters
    ----------
    study : path
        The study's folder. Sessions that its registry leaves out are passed over.
    scored_too : bool
        Includes the replies that have a score.

    Returns
    -------
    list of Reply
        Each has its ``log``, its ``task`` (simple or complex) and its ``text``.
    """
    study = Path(study)
    if not is_study(study):
        raise RuleshiftError(f"{study} has no study.toml, so it is not a study.")
    take_back(study, [])
    scored = {} if scored_too else read_scores(study)
    gate = Gate([])
    found = []
    for log in study.glob("data/*/[!.]*.csv"):
        if gate.turns_away(log):  # The name is asked about first, since such a session's record may be damaged.
            continue
        record = read_record(log)
        for complexity, text in record.get("declarations", {}).items():
            if (log.stem, complexity) not in scored and not gate.turns_away(log, record):
                found.append(Reply(log.stem, complexity, text))
    return random.sample(found, len(found))


def read_scores(study: str | PathLike[str], notes: list[str] | None = None) -> Scores:
    """A study's scores. That of a reply that has since been typed further does not count, and `notes` says so."""
    study = Path(study)
    path = scores_file(study)
    if not path.exists():
        return {}
    scores = {}
    for row in _checked_rows(_open(path)).dropna(subset="declared").itertuples():
        if not row.version or row.version == _version(_reply_in(_record_of(study, row.log), row.task)):
            scores[row.log, row.task] = row.declared
        elif notes is not None:
            notes.append(f"The {row.task} reply in {row.log} changed after it was scored. Run `ruleshift score` again.")
    return scores


def save_scores(study: str | PathLike[str], scores: Mapping[tuple[str, str], int], shown: Iterable[Reply] = ()) -> None:
    """Add scores to a study's declarations.csv, or replace those that it has.

    Parameters
    ----------
    study : path
        The study's folder.
    scores : mapping of (str, str) to int
        By a reply's ``log`` and ``task``: 1 if it states that task's rule, and 0 if it does not.
    shown : iterable of Reply
        The replies as they were when they were scored. Give them if a session could have gone on since, so that the
        score of a reply that has changed does not count.
    """
    wrong = set(scores.values()) - {0, 1}
    if wrong:
        raise RuleshiftError(f"A score is {wrong.pop()!r}; expected 0 or 1.")
    study = Path(study)
    shown_texts = {(reply.log, reply.task): reply.text for reply in shown}
    with FileLock(study / ".declarations.lock"):
        path = scores_file(study)
        if not path.exists():
            replace_file(path, ",".join(_COLUMNS).encode() + b"\n")
        table = _open(path)
        changes = _changed_cells(table, study, scores, shown_texts)
        if changes:
            table.set_cells(changes)


def tie_scores_to_replies(study: Path, log: Path) -> None:
    """Before a session is resumed, mark each hand-typed score of an unfinished reply with the text that it scored."""
    record = read_record(log)
    unfinished = [complexity for complexity in record.get("declarations", {}) if _can_change(record, complexity)]
    if not unfinished:
        return
    scores = read_scores(study)
    keys = [(log.stem, complexity) for complexity in unfinished]
    at_risk = {key: scores[key] for key in keys if key in scores}
    if at_risk:
        save_scores(study, at_risk)


def _open(path: Path) -> SharedTable:
    return SharedTable(path, _COLUMNS, used=lambda column: column in (*_COLUMNS, _VERSION))


def _checked_rows(table: SharedTable) -> pd.DataFrame:
    """The rows that name a log, with their `row`, `log`, `task`, `declared` and `version`."""
    cells = table.cells.assign(file=table.path, row=table.cells.index)
    cells = cells[cells["log"].str.strip() != ""]
    rows = cells[["file", "row"]].assign(
        log=cells["log"].str.strip(),
        task=one_of(cells, "task", ("simple", "complex")),
        declared=convert(cells, "declared", flag, "0 or 1", optional=True),
        version=convert(cells, _VERSION, str, "a checksum", optional=True).fillna(""),
    )
    scored = rows.dropna(subset="declared")
    logs = {path.stem for path in table.path.parent.glob("data/*/*")}
    refuse(scored, ~scored["log"].isin(logs), lambda row: f"there is no log {row.log!r}. Correct or delete the row.")
    contradicts = scored.duplicated(["log", "task"]) & ~scored.duplicated(["log", "task", "declared"])
    refuse(scored, contradicts, lambda row: f"{row.log}, {row.task} has another score above.")
    return rows


def _changed_cells(
    table: SharedTable, study: Path, scores: Mapping[tuple[str, str], int], shown_texts: Mapping[tuple[str, str], str]
) -> dict[tuple[int, str], str]:
    """The text to write for these scores, by row number and column. A reply that has no row gets a new one."""
    rows_of = defaultdict(list)
    for row in _checked_rows(table).itertuples():
        rows_of[row.log, row.task].append(row.row)
    free_row = table.first_free_row
    changes = {}
    for (log, complexity), score in scores.items():
        rows = rows_of[log, complexity]
        if not rows:
            rows.append(free_row)
            changes[free_row, "log"] = log
            changes[free_row, "task"] = complexity
            free_row += 1
        version = _version_to_keep(_record_of(study, log), complexity, shown_texts.get((log, complexity)))
        for row in rows:
            changes[row, "declared"] = str(int(score))
            if version or _VERSION in table.cells:
                changes[row, _VERSION] = version
    return changes


def _version_to_keep(record: Record, complexity: str, shown_text: str | None) -> str:
    """The version of the text that was scored. It is empty if that text is the final reply."""
    present_text = _reply_in(record, complexity)
    scored_text = present_text if shown_text is None else shown_text
    is_final = scored_text == present_text and not _can_change(record, complexity)
    return "" if is_final else _version(scored_text)


def _record_of(study: Path, log: str) -> Record:
    name = session_name(study / f"{log}.csv")
    return read_record(study / "data" / name.participant / f"{log}.csv") if name else {}


def _reply_in(record: Record, complexity: str) -> str:
    return record.get("declarations", {}).get(complexity, "")


def _can_change(record: Record, complexity: str) -> bool:
    """Whether resuming the session would let the participant go on typing."""
    return bool(record) and record["ended"] != "completed" and complexity not in record.get("tasks_done", ())


def _version(text: str) -> str:
    """A checksum that starts with a letter, so that no spreadsheet takes it for a number."""
    return f"v{zlib.crc32(text.encode(errors='replace')):08x}"
