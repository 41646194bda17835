"""The tasks in words, from the settings in the sessions' own records."""

from collections import Counter
from collections.abc import Iterable

from ruleshift.core.wording import count
from ruleshift.experiments.task import TASKS
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.sessions.settings_met import script_name


def task_methods(records: Iterable[Record]) -> list[str]:
    """A paragraph for each distinct design. Bare tables have no record, and so no paragraph."""
    designs = Counter(_describe(record) for record in records if record)
    return [f"{count(sessions, 'session')} of {design}" for design, sessions in designs.items()]


def _describe(record: Record) -> str:
    settings = record["settings"]
    how = (
        f"simulated by the agent {record['agent']}"
        if record["source"] == "simulated"
        else (
            f"shown with PsychoPy {record['versions'].get('psychopy', '')} at "
            f"{record['rig']['screen']['refresh_hz']:g} Hz from {record['rig']['screen']['distance_cm']:g} cm and "
            f"answered by {settings['response']}"
        )
    )
    name = script_name(record.get("script"))
    script = "" if name == "built-in" else f" The lab's own script ran them ({name}), and may depart from this."
    task = TASKS[record["task"]].describe(settings)
    rig = _gaze(record) + _reward(record)
    if record.get("adjusted"):
        rig += " These were the values at the start; the experimenter changed some during the session."
    return f"the protocol {settings['protocol']}, {how}. {task}{rig}{script}"


def _gaze(record: Record) -> str:
    if "gaze_places_deg" not in record:
        return ""
    settings, gaze, model = record["settings"], record["settings"]["gaze"], record["rig"]["tracker"]["model"]
    tracker = {"eyelink": "an EyeLink", "iohub": "a tracker under ioHub", "mouse": "the mouse, in place of a tracker"}
    how = "after a nine-point calibration and validation" if record.get("calibrations") else "with no validation"
    text = f" Gaze was recorded with {tracker[model]}, {how}."
    if settings["response"] == "gaze":
        text += (
            f" Fixation was held in a square of {gaze['fixation_window_deg']:g}°, and a choice was a hold of "
            f"{gaze['hold_s']:g} s in one of {gaze['window_deg']:g}°. Holds outlasted blinks of up to "
            f"{gaze['blink_s']:g} s."
        )
    return text


def _reward(record: Record) -> str:
    ml = record["settings"].get("reward", {}).get("correct_ml")
    was_given = record.get("reward_ml") or not record["ended"]  # a killed session has no total
    return f" A correct choice earned {ml:g} ml." if ml and was_given else ""
