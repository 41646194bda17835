"""What each column means, for the archives' own descriptions."""

import re
from collections.abc import Iterable
from functools import cache

from ruleshift.participants.sessions import fluid
from ruleshift.participants.sessions.records import Record

TASKS = {
    "wcst": "A Wisconsin Card Sorting analogue: choose the card with the hidden feature, which changes without a cue.",
    "wpt": "Weather prediction: forecast sun or rain from the numbers of sides of two shapes.",
}
_MEANINGS = {
    "participant": "The participant's ID in the study.",
    "species": "The species.",
    "session": "The session's number.",
    "phase": "practice or main.",
    "trial": "Counts main trials from 1, anew in each weather task. Missing in practice and in aborted attempts.",
    "attempt": "Counts the rows of the session's log from 1.",
    "block": "Counts rules in card sorting, and stretches between breaks in weather prediction.",
    "rule": "The feature that is rewarded.",
    r"chosen_(\w+)": r"The \1 of the chosen card.",
    "choice": "The chosen card: 1 above, 2 below, 3 left, 4 right.",
    r"card(\d+)_(\w+)": r"The \2 of card \1.",
    "criterion": "When the rule changes: 5 or 8 of 10 means 5 correct in a row, or 8 of the last 10.",
    "task": "simple (Sun for equal sides) or complex (Sun where the sides add up to 10).",
    "task_order": "Whether this task came first or second.",
    "tasks": "The order of the weather tasks.",
    "schedule": "How patterns were ordered: uniform, interval or mixed.",
    "weather_map": "The name of the map from patterns to the probability of Sun.",
    "(left|right)_sides": r"The number of sides of the \1 shape.",
    "p_sun": "The pattern's probability of Sun.",
    "weather": "The weather that came: sun or rain.",
    "response": "The forecast: sun or rain.",
    "declared": "1 if the typed reply after this task was scored as stating its rule, and otherwise 0.",
    "correct": "1 for a correct answer; 0 for a wrong one or none.",
    "outcome|trial_type": "How the attempt ended. resumed marks a break in the session.",
    "rt_s|response_time": "From the stimulus to the key press, or to gaze entering the window that it then held.",
    "source": "real, pilot or simulated.",
    r"(fixation|stimulus|feedback)_onset_s": r"The first flip of the \1.",
    r"look(\d+)_s": r"Time in the gaze window of option \1, from the stimulus to the answer.",
    "gaze_lost": "The share of the time from the cross to the answer in which gaze was lost.",
    "blinks": "Losses of gaze that were short enough to be blinks.",
    "fixation_error_deg": "The distance of gaze from the cross just before the stimulus.",
    "precision_deg": "The RMS step between samples just before the stimulus.",
    "hold_end_s": "When the hold on the chosen option was complete.",
    "hold_s": "How long gaze had to stay on an option.",
    "window_deg": "The side of each option's gaze window.",
    "fixation_window_deg": "The side of the cross's gaze window.",
    "reward_ml": "The reward that was commanded for this attempt. delivered_ml is what flowed.",
    "delivered_ml": "The reward that the pump confirmed for this attempt. If the program was killed or the pump failed "
    "during a reward, more may have flowed, up to reward_ml. ruleshift 0.2.0 logged only commands, so for its sessions "
    "this repeats reward_ml.",
    "dropped_frames": "Screen refreshes that went by unused.",
    "epoch": "What was shown.",
    "duration_s": "How long it was shown. Missing where its end was not recorded, as when the program was killed, and "
    "in a row named end, which marks when the last screen stopped being shown.",
    "onset_s": "The epoch's first flip.",
    "action": "What the experimenter or a device did.",
    "time_s": "When that happened.",
    "value": "Its amount, place, device or new setting, as the description of each action says.",
    "onset": "The stimulus's first flip; for an attempt without one, its start. Missing if it was never shown.",
    "duration": "From there to the end of the attempt, with its interval. Missing where that end was not recorded: "
    "where the program was killed, or for the last attempt of a simulated session or of one that ruleshift 0.2.0 ran.",
    "sex": "F, M or O.",
    "age": "In years, and at most 89.",
    "participant_id": "The participant's label in this dataset.",
}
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
    **dict.fromkeys(
        ("hold_s", "window_deg", "fixation_window_deg", "correct_ml"), "This setting's value from the next attempt."
    ),
    "tracker_lost": "The tracker stopped sending samples.",
    "tracker_back": "It sent samples again.",
    "codes_off": "Event codes stopped being sent.",
    "fault": "A device failed. The value is the device, where the log names it.",
    "fault_over": "This device worked again.",
}
_UNITS = {r".*_s|onset|duration|response_time": "s", r".*_deg": "deg", r".*_ml": "mL", "age": "year"}


@cache
def meaning(column: str) -> str:
    found = (match.expand(text) for pattern, text in _MEANINGS.items() if (match := re.fullmatch(pattern, column)))
    return next(found, f"The lab's own column {column}.")


@cache
def unit(column: str) -> str | None:
    return next((name for pattern, name in _UNITS.items() if re.fullmatch(pattern, column)), None)


def action_meanings(actions: Iterable[str]) -> dict[str, str]:
    """What each of these actions is, and what its value means."""
    return {action: _ACTIONS.get(action, "An action of the lab's own script.") for action in actions}


def pupil_meaning_and_unit(record: Record) -> tuple[str, str | None]:
    """The unit is spelled as in BIDS, and is None if it is not known."""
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
