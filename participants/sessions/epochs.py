"""Names in a session's file of events that both the session and those who read the file rely on."""

END_EPOCH = "end"
"""The blank epoch with which a session ends. Its onset is the moment at which the last scene stopped being shown."""
