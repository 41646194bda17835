"""A session's files read back as they were written, for resuming, closing and following it."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from ruleshift.participants.durable import replace_file
from ruleshift.participants.records import beside, encode_record, read_record

EXTRA_REWARDS = ("manual_reward", "calibration_reward")  # actions whose value is ml
Row = dict[str, str]


def whole_lines(data: bytes) -> bytes:
    """A log without its last line, if a crash tore it. One that lacks only its line end has all its cells."""
    header, (whole, newline, last) = data.partition(b"\n")[0], data.rpartition(b"\n")
    return data + b"\n" if last and last.count(b",") >= header.count(b",") else whole + newline


def read_side_file(path: Path) -> bytes | None:
    """The whole lines of an events or actions file, if there is one."""
    return b"".join(path.read_bytes().rpartition(b"\n")[:2]) if path.exists() else None


def count_trials(rows: Iterable[Row]) -> int:
    return sum(bool(row.get("trial")) for row in rows)


def total_reward(rows: Iterable[Row], actions: Iterable[Row]) -> float:
    extra = (row["value"] for row in actions if row["action"] in EXTRA_REWARDS)
    return round(sum(float(ml or 0) for ml in (*(row.get("reward_ml") for row in rows), *extra)), 6)


def close_session(log: Path) -> None:
    """Mark an unfinished session as one that will not be resumed. A killed one gets the totals that it lacks."""
    record = read_record(log) | {"closed": True}
    if not record["ended"]:
        rows, actions = parse_rows(whole_lines(log.read_bytes())), read_side_file(beside(log, "actions")) or b""
        record |= {"ended": "killed", "trials": count_trials(rows)}
        if rows and "reward_ml" in rows[0]:
            record["reward_ml"] = total_reward(rows, parse_rows(actions, "\t"))
    replace_file(log.with_suffix(".json"), encode_record(record))


def parse_rows(data: bytes | bytearray, separator: str = ",") -> list[Row]:
    """The rows of a file as we wrote it."""
    return list(csv.DictReader(io.StringIO(data.decode(errors="replace")), delimiter=separator))
