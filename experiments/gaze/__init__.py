"""Gaze: the trackers' drivers, the stream of samples, calibration, and answers by looking."""
