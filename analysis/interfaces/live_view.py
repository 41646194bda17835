"""What a task shows on the live page."""


class LiveView:
    """A task's own part of the live page, for one session."""
