from .tables import gaze_quality, looking_times

__all__ = ["gaze_quality", "looking_times"]
