"""What each column means, for the archives' own descriptions."""

import re
from functools import cache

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
    "reward_ml": "The reward for this attempt.",
    "dropped_frames": "Screen refreshes that went by unused.",
    "epoch": "What was shown.",
    "onset_s": "The epoch's first flip.",
    "action": "What the experimenter or a device did.",
    "time_s": "When that happened.",
    "value": "Its amount, place or new setting.",
    "onset": "The stimulus's first flip; for an attempt without one, its start.",
    "duration": "From there to the end of the attempt.",
    "sex": "F, M or O.",
    "age": "In years, and at most 89.",
    "participant_id": "The participant's label in this dataset.",
}
_UNITS = {r".*_s|onset|duration|response_time": "s", r".*_deg": "deg", r".*_ml": "mL", "age": "year"}


@cache
def meaning(column: str) -> str:
    found = (match.expand(text) for pattern, text in _MEANINGS.items() if (match := re.fullmatch(pattern, column)))
    return next(found, f"The lab's own column {column}.")


@cache
def unit(column: str) -> str | None:
    return next((name for pattern, name in _UNITS.items() if re.fullmatch(pattern, column)), None)
