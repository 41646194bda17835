"""How a task's participants are simulated by the thousand, for `power` and `recover`."""


class Simulator:
    """Plays one study's design without screens."""
