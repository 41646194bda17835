"""The conditions of the weather task. A run is one participant's trials of one complexity in one session."""

RUN_KEYS = ["participant", "session", "task"]
"""The columns that name a run. The column `task` holds the complexity."""
NO_SCHEDULE = "not given"
SCHEDULES = ("uniform", "interval", "mixed", NO_SCHEDULE)
