"""The descriptions of what archives themselves add. Those of a log's columns come from the task's schema."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ruleshift.participants.schema import Schema
from ruleshift.participants.sessions import fluid
from ruleshift.participants.sessions.records import Record


class Description(NamedTuple):
    """What a column means, and its unit as BIDS spells it."""

    meaning: str
    unit: str = ""


PARTICIPANT_COLUMNS = {
    "participant_id": Description("The participant's label in this dataset."),
    "sex": Description("F, M or O."),
    "age": Description("In years, and at most 89.", "year"),
}
EPOCH_COLUMNS = {
    "epoch": Description("What was shown."),
    "onset_s": Description("The epoch's first flip.", "s"),
    "duration_s": Description(
        "How long it was shown. Missing where its end was not recorded, as when the program was killed, and in a row "
        "named end, which marks when the last screen stopped being shown.",
        "s",
    ),
}
ACTION_COLUMNS = {
    "action": Description("What the experimenter or a device did."),
    "time_s": Description("When that happened.", "s"),
    "value": Description("Its amount, place, device or new setting, as the description of each action says."),
}
_UNITS_BY_ENDING = {"_s": "s", "_deg": "deg", "_ml": "mL"}
_NEW_SETTING = "This setting's value from the next attempt."
_ACTIONS = {
    "pause": "The session was told to pause after the present attempt.",
    "continue": "It was told to go on.",
    "resumed": "The session was resumed. The value says how it had ended.",
    "manual_reward": "A reward was commanded by hand. The value is in mL.",
    "calibration_reward": "A reward was commanded for a calibration target. The value is in mL.",
    "reward_refused": "A reward was asked for, and not commanded. The value is in mL.",
    fluid.DELIVERED: "The pump delivered this many mL for a correct answer.",
    fluid.EXTRA_DELIVERED: "The pump delivered this many mL of a manual or calibration reward.",
    fluid.STARTED: "The pump was told to start a reward of this many mL.",
    fluid.UNCLOSED: "The valve could not be closed for a time, in which up to this many mL more may have flowed.",
    fluid.WITHHELD: "This many mL had been commanded, and are known not to have flowed.",
    fluid.EARLIER_TODAY: "The mL from earlier that day that counted towards the cap. They are not this session's.",
    "calibration": "A calibration began.",
    "validation": "Its validation began.",
    "target": "A calibration target was shown at this place, in degrees. With no value, it was taken away.",
    "target_refused": "A target was not accepted, since the eye was not seen.",
    "validation_error_deg": "A validation ended with this mean error.",
    "calibration_failed": "A calibration was not finished, or its error was too large.",
    "calibration_rejected": "A calibration failed its validation, and the better one before it stayed in force.",
    "recentre": "Gaze was recentred. The value is the whole shift since the calibration, in degrees.",
    "recentre_refused": "Recentring was asked for, and not done.",
    "recentre_undone": "The last recentring was taken back.",
    "adjusting": "This setting was picked to be changed.",
    "hold_s": _NEW_SETTING,
    "window_deg": _NEW_SETTING,
    "fixation_window_deg": _NEW_SETTING,
    "correct_ml": _NEW_SETTING,
    "tracker_lost": "The tracker stopped sending samples.",
    "tracker_back": "It sent samples again.",
    "codes_off": "Event codes stopped being sent.",
    "fault": "A device failed. The value is the device, where the log names it.",
    "fault_over": "This device worked again.",
}


def describe_task(schema: Schema) -> str:
    """One sentence on the task."""
    return schema.description or f"{schema.title}."


def describe_columns(
    names: Iterable[str], schemas: Sequence[Schema], added: Mapping[str, Description] | None = None
) -> dict[str, Description]:
    """Describe a table's columns: those that the archive has `added` as given there, and others as the tasks do."""
    added = added or {}
    return {name: added.get(name) or _describe_column(name, schemas) for name in names}


def _describe_column(name: str, schemas: Sequence[Schema]) -> Description:
    for schema in schemas:
        column = schema.column(name)
        if column:
            return Description(column.meaning, column.unit or _unit_in_name(name))
        if name in schema.meanings:  # It is one of a session's conditions.
            return Description(schema.meanings[name], _unit_in_name(name))
    return Description(f"The lab's own column {name}.", _unit_in_name(name))


def _unit_in_name(name: str) -> str:
    for ending, unit in _UNITS_BY_ENDING.items():
        if name.endswith(ending):
            return unit
    return ""


def action_meanings(actions: Iterable[str]) -> dict[str, str]:
    """What each of these actions is, and what its value means."""
    return {action: _ACTIONS.get(action, "An action of the lab's own script.") for action in actions}


def pupil_meaning_and_unit(record: Record) -> tuple[str, str | None]:
    """What the pupil's size is, and its unit as BIDS spells it. The unit is None if it is not known."""
    model = record["rig"]["tracker"]["model"]
    pupil_unit = record.get("pupil_unit")
    if pupil_unit == "mm":
        return "The pupil's diameter.", "mm"
    if model == "mouse":
        return "A constant in place of the pupil's diameter, since the mouse stood in for the eye.", "arbitrary"
    if pupil_unit or model == "eyelink":
        return "The pupil's area or diameter in the camera's image, as the tracker was set.", pupil_unit or "arbitrary"
    return (
        "The pupil's area or diameter, in a unit that the session did not record. Tobii and EyeLogic give the diameter "
        "in mm, and Gazepoint and Pupil Labs Core in their camera's pixels."
    ), None
