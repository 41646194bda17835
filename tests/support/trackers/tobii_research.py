"""A stand-in for Tobii's SDK, which looks for no device. Its clock is 500 s ahead of ours."""

import math
import time

from true_gaze import PUPIL_MM, gaze_at, measure

EYETRACKER_GAZE_DATA = "gaze"


def get_system_time_stamp():
    return round(1e6 * (time.perf_counter() + 500))


def find_all_eyetrackers():
    return [_Tracker()]


class _Tracker:
    def get_all_gaze_output_frequencies(self):
        return ()

    def subscribe_to(self, kind, callback, as_dictionary):
        measure(120, lambda time_s: callback(_sample(time_s)))

    def unsubscribe_from(self, kind, callback):
        pass


def _sample(time_s):
    """The left eye is never found."""
    sample = {"system_time_stamp": round(1e6 * (time_s + 500)), "device_time_stamp": 0}
    for eye, place in (("left", None), ("right", gaze_at(time_s))):
        sample[f"{eye}_gaze_point_on_display_area"] = place or (math.nan, math.nan)
        sample[f"{eye}_gaze_point_validity"] = int(place is not None)
        sample[f"{eye}_gaze_origin_in_user_coordinate_system"] = (0, 0, 600)
        sample[f"{eye}_pupil_diameter"] = PUPIL_MM if place else math.nan
    return sample
