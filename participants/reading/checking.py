"""The trial table: its columns for each task, checked and put in order."""

import re
from functools import cache

REQUIRED = {
    "wcst": ("participant", "species", "session", "trial", "rule", "correct"),
    "wpt": ("participant", "task", "trial", "left_sides", "right_sides", "weather", "response", "correct"),
}
GAZE = r"look\d+_s|gaze_lost|blinks|fixation_error_deg|precision_deg"
_OPTIONAL = (
    r"phase|outcome|block|rt_s|source|choice|criterion|chosen_.*|card\d+_.*|schedule|weather_map|p_sun|declared|" + GAZE
)
_LOGGED = """participant species session phase trial attempt block correct outcome rt_s source fixation_onset_s
    stimulus_onset_s dropped_frames rule choice criterion task task_order schedule weather_map left_sides right_sides
    p_sun weather response declared look1_s look2_s look3_s look4_s gaze_lost blinks fixation_error_deg precision_deg
    hold_end_s hold_s window_deg fixation_window_deg reward_ml chosen_color chosen_shape chosen_pattern"""
_LAYOUT = [f"card{card}_{dimension}" for card in (1, 2, 3, 4) for dimension in ("color", "shape", "pattern")]
LOG_COLUMNS = frozenset([*_LOGGED.split(), *_LAYOUT])
"""Every column that the built-in scripts and devices write, and `declared`, which scoring adds."""
_ADDED_BY_BIDS = ("onset", "duration", "trial_type", "response_time", "feedback_onset_s", "delivered_ml")
NO_GROUP = frozenset({"", "na", "n/a"})
LONGEST_RT_S = 600  # no session waits longer for an answer
_LONGEST_MEDIAN_RT_S = 50
WCST_SESSION = ["participant", "session"]
WPT_RUN = ["participant", "session", "task"]


@cache
def is_read(column: str) -> bool:
    """Whether any analysis uses a column of this name."""
    return column in {*REQUIRED["wcst"], *REQUIRED["wpt"]} or bool(re.fullmatch(_OPTIONAL, column))


def is_ours(column: str) -> bool:
    """Whether we read, log or export a column of this name."""
    return is_read(column) or column in LOG_COLUMNS or column in _ADDED_BY_BIDS
