"""The settings that a participant met in a session, according to its record, and in which of them sessions differ."""

import json
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ruleshift.participants.sessions.records import Record, schema_if_installed

VARIED = "varied_settings"
"""A column of the trial table, as JSON: its session's value of each setting that varies among the sessions read.

A `CHECKSUM` of all its settings is there too, so that a difference still shows in tables that were read apart.
"""
CHECKSUM = "checksum"

_ORGANISING = ("seed", "sessions", "agents", "protocol", "species")  # these change nothing that a participant meets
_RIG_SETTINGS = (("screen", "distance_cm"), ("screen", "refresh_hz"), ("photodiode", "corner"))
_LONGEST_VALUE = 30


def varied_settings(records: Sequence[Record]) -> list[dict[str, str]]:
    """For each record, its value of every setting in which the records differ. A bare table's record is empty."""
    sessions = [_settings_met(record) for record in records]
    distinct_values: dict[str, set[str]] = defaultdict(set)
    for settings in sessions:
        for name, value in settings.items():
            distinct_values[name].add(value)

    varied_by_session = []
    for record, settings in zip(records, sessions, strict=True):
        varied = {name: value for name, value in settings.items() if len(distinct_values[name]) > 1}
        if record:
            varied[CHECKSUM] = _checksum(json.dumps(settings, sort_keys=True))
        varied_by_session.append(varied)
    return varied_by_session


def parse_varied(cell: object) -> dict[str, str]:
    """Read one cell of the column `VARIED`. One that is no longer JSON serves as a checksum."""
    if not isinstance(cell, str) or not cell:
        return {}
    try:
        return {name: str(value) for name, value in json.loads(cell).items()}
    except (ValueError, AttributeError):
        return {CHECKSUM: cell}


def script_name(script: Mapping[str, Any] | None) -> str:
    """'built-in', or a copy's file name and the start of its checksum. Records of 0.2.0 name no script."""
    if not script or script["built_in"]:
        return "built-in"
    return f"{script['name']} {script['sha256'][:6]}"


def _script_version(script: Mapping[str, Any] | None) -> str:
    """The script of a lab's task is built-in for that task, but the lab can change its text between sessions."""
    if script and script.get("lab_task"):
        return f"{script['name']} {script['sha256'][:6]}"
    return script_name(script)


def _settings_met(record: Record) -> dict[str, str]:
    """Everything that shaped the session, as short texts: the study's settings, the rig's, and the script."""
    if not record:
        return {"settings": "not on record"}
    met = {name: _as_short_text(value) for name, value in _study_settings(record).items()}
    if record["source"] != "simulated":
        for section_name, key in _RIG_SETTINGS:
            section = record.get("rig", {}).get(section_name, {})
            if key in section:
                met[f"{section_name}.{key}"] = _as_short_text(section[key])
    scripts = [record.get("script"), *record.get("later_scripts", ())]
    script_names = dict.fromkeys(_script_version(script) for script in scripts)
    met["settings"] = "on record"
    met["script"] = " then ".join(script_names)
    met["adjusted during the session"] = "yes" if record.get("adjusted") else "no"
    return met


def _study_settings(record: Record) -> dict[str, Any]:
    """The study's settings that had an effect in the session, by names such as 'timing.feedback_s'."""
    settings = record.get("settings", {})
    schema = schema_if_installed(record["task"])
    if schema:
        settings = schema.settings_met(settings)

    by_name = {}
    for name, value in settings.items():
        if name in _ORGANISING:
            continue
        if isinstance(value, dict):
            for key, part in value.items():
                by_name[f"{name}.{key}"] = part
        else:
            by_name[name] = value
    unused = _unused_prefixes(by_name)
    return {name: value for name, value in by_name.items() if name == "gaze.record" or not name.startswith(unused)}


def _unused_prefixes(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """How the names start of the settings that belong to another way of answering than the session's."""
    if settings.get("response") == "gaze":
        return ("keys.", "texts.by_keyboard")
    if settings.get("gaze.record"):
        return ("texts.by_gaze",)
    return ("gaze.", "texts.by_gaze", "texts.calibration")


def _as_short_text(value: object) -> str:
    """A long text is shown by its start and a checksum."""
    if isinstance(value, float):
        return f"{value:g}"
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_VALUE and "\n" not in text:
        return text
    start_on_one_line = " ".join(text[:_LONGEST_VALUE].split())
    return f"{start_on_one_line}… {_checksum(text)}"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
