"""Where a study keeps its sessions, and the JSON record that lies beside each log."""

import json
import re
from pathlib import Path
from typing import Any, Literal

from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.sheet import read_text

FORMAT = 1

Source = Literal["real", "pilot", "simulated"]
Record = dict[str, Any]


def participant_folders(study: Path) -> list[Path]:
    return sorted(path for path in study.glob("data/*") if path.is_dir())


def next_log(study: Path, participant: str, task: str, source: Source) -> tuple[str, Path]:
    """The label and log path of the participant's next session. Pilots are counted apart: pilot1, pilot2."""
    folder = study / "data" / participant
    prefix = "pilot" if source == "pilot" else ""
    pattern = re.compile(rf".*_{task}_{prefix}(\d+)[._].*")
    taken = [int(match[1]) for path in folder.glob("*") if (match := pattern.fullmatch(path.name))]
    session = f"{prefix}{max(taken, default=0) + 1}"
    return session, folder / f"{participant}_{task}_{session}.csv"


def read_record(log: Path) -> Record:
    """The record of the session that wrote `log`; empty for a table that has none."""
    path = log.with_suffix(".json")
    if not path.is_file():
        return {}
    text = read_text(path)
    if '"ruleshift_format"' not in text:
        return {}
    try:
        record = json.loads(text)
    except json.JSONDecodeError as error:
        raise RuleshiftError(f"{path} is damaged: {error}. Mend it, or move it away from its log.") from error
    if record["ruleshift_format"] != FORMAT:
        raise RuleshiftError(
            f"{path} has format {record['ruleshift_format']!r}, and this version reads {FORMAT}. Upgrade ruleshift."
        )
    return record


def completed_sessions(study: Path, participant: str) -> int:
    records = map(read_record, (study / "data" / participant).glob("*.csv"))
    return sum(record.get("ended") == "completed" and record["source"] != "pilot" for record in records)
