"""The card-sorting task, played without screens."""

from ruleshift.analysis.interfaces.simulator import Simulator


class WcstSimulator(Simulator):
    """For `power` and `recover`."""
