"""What a participant met in a session, by its record, and in which of that some sessions differ."""

import json
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from ruleshift.participants.sessions.records import Record

VARIED = "varied_settings"
"""A column of the trial table, as JSON: its session's value of each setting that varies among the sessions read.

A `CHECKSUM` of all its settings is there too, so that a difference still shows in tables that were read apart.
"""
CHECKSUM = "checksum"

# These organise the study and change nothing in a session. The criterion and the map are columns of the log.
_NOT_MET = ("seed", "sessions", "schedules", "tasks", "agents", "protocol", "species", "criterion", "weather")
_BY_GAZE_ONLY = ("gaze.", "texts.by_gaze", "texts.calibration")
_BY_KEYBOARD_ONLY = ("keys.", "texts.by_keyboard")
_OF_THE_RIG = (("screen", "distance_cm"), ("screen", "refresh_hz"), ("photodiode", "corner"))
_LONGEST_VALUE = 30


def varied_settings(records: Sequence[Record]) -> list[dict[str, str]]:
    """For each record, its value of every setting in which the records differ. A bare table's record is empty."""
    met = [_settings_met(record) for record in records]
    values: dict[str, set[str]] = {}
    for settings in met:
        for name, value in settings.items():
            values.setdefault(name, set()).add(value)
    varied = [{name: value for name, value in settings.items() if len(values[name]) > 1} for settings in met]
    for record, settings, own_values in zip(records, met, varied, strict=True):
        if record:
            own_values[CHECKSUM] = _checksum(json.dumps(settings, sort_keys=True))
    return varied


def parse_varied(cell: object) -> dict[str, str]:
    """One cell of the column. If someone has changed it, it still tells sessions apart."""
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


def _settings_met(record: Record) -> dict[str, str]:
    if not record:
        return {"settings": "not on record"}
    settings = record.get("settings", {})
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if name not in _NOT_MET:
            flat |= {f"{name}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {name: value}
    unused: tuple[str, ...] = _BY_KEYBOARD_ONLY
    if settings.get("response") != "gaze":
        unused = ("texts.by_gaze",) if flat.get("gaze.record") else _BY_GAZE_ONLY
    met = {name: _short(value) for name, value in flat.items() if name == "gaze.record" or not name.startswith(unused)}
    if "tasks" in settings:
        met["tasks in a session"] = str(len(settings["tasks"]))
    if record["source"] != "simulated":
        rig = record.get("rig", {})
        met |= {f"{part}.{key}": _short(rig[part][key]) for part, key in _OF_THE_RIG if key in rig.get(part, {})}
    scripts = [record.get("script"), *record.get("later_scripts", ())]
    return met | {
        "settings": "on record",
        "script": " then ".join(dict.fromkeys(map(script_name, scripts))),
        "adjusted during the session": "yes" if record.get("adjusted") else "no",
    }


def _short(value: object) -> str:
    """A long text is shown by its start and a checksum."""
    if isinstance(value, float):
        return f"{value:g}"
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_VALUE and "\n" not in text:
        return text
    return f"{' '.join(text[:_LONGEST_VALUE].split())}… {_checksum(text)}"


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
