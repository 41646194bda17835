"""The tasks in words, from the settings in the sessions' own records."""

from collections import Counter
from collections.abc import Iterable

from ruleshift.core.wording import count
from ruleshift.experiments.task import TASKS
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.sessions.settings_met import script_name

_TRACKERS_IN_WORDS = {
    "eyelink": "an EyeLink",
    "iohub": "a tracker under ioHub",
    "mouse": "the mouse, in place of a tracker",
}


def task_methods(records: Iterable[Record]) -> list[str]:
    """A paragraph for each distinct design. Bare tables have no record, and so no paragraph."""
    designs = Counter(_describe(record) for record in records if record)
    return [f"{count(sessions, 'session')} of {design}" for design, sessions in designs.items()]


def _describe(record: Record) -> str:
    settings = record["settings"]
    sentences = [
        f"the protocol {settings['protocol']}, {_presentation(record)}.",
        TASKS[record["task"]].describe(settings),
        *_gaze(record),
        *_reward(record),
    ]
    if record.get("adjusted"):
        sentences.append("These were the values at the start; the experimenter changed some during the session.")
    script = script_name(record.get("script"))
    if script != "built-in":
        sentences.append(f"The lab's own script ran them ({script}), and may depart from this.")
    return " ".join(sentences)


def _presentation(record: Record) -> str:
    if record["source"] == "simulated":
        return f"simulated by the agent {record['agent']}"
    screen = record["rig"]["screen"]
    return (
        f"shown with PsychoPy {record['versions'].get('psychopy', '')} at {screen['refresh_hz']:g} Hz from "
        f"{screen['distance_cm']:g} cm and answered by {record['settings']['response']}"
    )


def _gaze(record: Record) -> list[str]:
    if "gaze_places_deg" not in record:
        return []
    model = record["rig"]["tracker"]["model"]
    tracker = _TRACKERS_IN_WORDS.get(model, f"the tracker {model}")
    checked = "after a nine-point calibration and validation" if record.get("calibrations") else "with no validation"
    sentences = [f"Gaze was recorded with {tracker}, {checked}."]
    if record["settings"]["response"] == "gaze":
        gaze = record["settings"]["gaze"]
        sentences.append(
            f"Fixation was held in a square of {gaze['fixation_window_deg']:g}°, and a choice was a hold of "
            f"{gaze['hold_s']:g} s in one of {gaze['window_deg']:g}°. Holds outlasted blinks of up to "
            f"{gaze['blink_s']:g} s."
        )
    return sentences


def _reward(record: Record) -> list[str]:
    amount_ml = record["settings"].get("reward", {}).get("correct_ml")
    # A session that was killed has no total in its record, though it may have given rewards.
    was_given = record.get("reward_ml") or not record["ended"]
    return [f"Each rewarded choice earned {amount_ml:g} ml."] if amount_ml and was_given else []
