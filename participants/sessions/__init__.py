"""One session's files: the trial log, the record, gaze, rewards and the live state."""
