"""The tests that the Windows Python skips, each with its reason. docs/windows.md lists them too."""

import ctypes
import sys

UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
_OPEN_FILE = "Windows lets no program delete or rename an open log or its folder"
_ON_WINDOWS = {
    "test_no_row_is_lost_when_another_program_saves_over_the_log[replaced]": _OPEN_FILE,
    "test_no_row_is_lost_when_another_program_saves_over_the_log[deleted]": _OPEN_FILE,
    "test_a_study_that_is_renamed_in_a_session_has_every_trial_and_reply": _OPEN_FILE,
    "test_sessions_killed_at_100_random_moments_have_the_trials_of_uninterrupted_ones": "Windows has no fork",
    "test_the_registry_keeps_its_permissions_and_links": "Windows has no mode bits, and Wine 8 makes no symbolic links",
}


def reason_to_skip(item):
    """A name without brackets stands for all of that test's cases."""
    if sys.platform != "win32":
        return None
    return _ON_WINDOWS.get(item.name) or _ON_WINDOWS.get(item.originalname)
