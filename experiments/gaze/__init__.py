"""Gaze: the stream of samples, calibration, and answers by looking. The trackers' drivers are in trackers/."""
