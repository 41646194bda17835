"""The tasks in words, from the settings in the sessions' own records."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ruleshift.analysis.report.section import count
from ruleshift.participants.records import Record
from ruleshift.participants.settings_met import script_name

_NEXT_RULE = {
    "other": "any other feature",
    "any": "any feature, the same one included",
    "balanced": "another feature, equally often of the same dimension and of another",
}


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
    task = _card_sorting if record["task"] == "wcst" else _weather
    rig = _gaze(record) + _reward(record)
    if record.get("adjusted"):
        rig += " These were the values at the start; the experimenter changed some during the session."
    return f"the protocol {settings['protocol']}, {how}. {task(settings, **settings['timing'])}{rig}{script}"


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


def _card_sorting(settings: dict[str, Any], **s: float) -> str:
    look, criterion = settings["look"], settings["criterion"]
    timeout = f" ({s['timeout_s']:g} s after an error)" if s["timeout_s"] else ""
    return (
        f"A session had up to {settings['trials']} trials, after {settings['practice_trials']} of practice. Four "
        f"cards of {look['card_deg']:g}° stood {look['eccentricity_deg']:g}° from the centre. Fixation took "
        f"{s['fixation_s']:g} s, the choice up to {s['decision_s']:g} s, feedback {s['feedback_s']:g} s{timeout}, and "
        f"the interval {s['iti_s']:g} s. After {criterion['in_a_row']} correct trials in a row, or "
        f"{criterion['correct']} of the last {criterion['of_last']}, the rule changed without a cue to "
        f"{_NEXT_RULE[settings['next_rule']]}."
    )


def _weather(settings: dict[str, Any], **s: float) -> str:
    return (
        f"The tasks ({', '.join(settings['tasks'])}) had {settings['trials']} trials each, under the "
        f"{settings['weather']} weather map, with the schedule ({', '.join(settings['schedules'])}) between "
        f"participants. Fixation took {s['fixation_s']:g} s and the forecast up to {s['decision_s']:g} s; the answer "
        f"was shown for {s['answer_s']:g} s, and the weather for {s['feedback_s']:g} s."
    )
