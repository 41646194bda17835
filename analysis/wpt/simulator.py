"""The weather task, played without screens."""

from ruleshift.analysis.interfaces.simulator import Simulator


class WptSimulator(Simulator):
    """For `power` and `recover`."""
