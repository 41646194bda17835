"""What the shared code asks of a task in order to analyse it, and where each task's answers are found."""

from collections.abc import Sequence

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.core.task_parts import TaskParts


class TaskAnalysis:
    """A task's fit, measures, report sections, live view and simulator."""

    name: str
    measures: Sequence[Measure] = ()

    def live_view(self) -> type[LiveView]:
        """The class that draws the task's part of the live page."""
        return LiveView

    def simulator(self) -> type[Simulator] | None:
        """The class that plays the task for `power` and `recover`."""
        return None


TASK_ANALYSES = TaskParts[TaskAnalysis](
    "ANALYSIS", {"wcst": "ruleshift.analysis.wcst.task", "wpt": "ruleshift.analysis.wpt.task"}
)
