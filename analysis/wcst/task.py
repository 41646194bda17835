"""The analysis of the card-sorting task, as the shared code sees it.

Each part is imported when it is asked for, so that the live page does not wait for matplotlib.
"""

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TaskAnalysis


class CardSortingAnalysis(TaskAnalysis):
    name = "wcst"

    def live_view(self) -> type[LiveView]:
        from ruleshift.analysis.wcst.live import WcstView

        return WcstView

    def simulator(self) -> type[Simulator]:
        from ruleshift.analysis.wcst.simulator import WcstSimulator

        return WcstSimulator


ANALYSIS = CardSortingAnalysis()
