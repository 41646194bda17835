"""The eye trackers' drivers. Each runs in a process of its own, as a `DeviceProcess`.

A tracker that has a PsychoPy plugin needs no driver, only a line in plugins.py. Any other needs a driver in this
folder, a line in models.py, and its name among the models of `Tracker` in config/rig_settings.py.

A driver is a class that is made with a `Link` and its options, and has these methods:

``poll()``
    Is called every millisecond, and sends new samples with ``link.send("samples", [[time_s, x, y, pupil], ...])``.
    The time is that of the measurement, on `time.perf_counter`. x and y are shares of the screen from its centre, so
    that (0.5, 0.5) is the top right corner. All but the time are NaN while the eye is lost.
``begin(stem, geometry, earlier)``
    Starts any recording of the tracker's own, and answers with ``link.send("begun", file_name_or_none)``.
``close()``
    Releases the tracker.
"""
