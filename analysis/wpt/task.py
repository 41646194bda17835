"""The analysis of the weather task, as the shared code sees it.

Each part is imported when it is asked for, so that the live page does not wait for matplotlib.
"""

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TaskAnalysis


class WeatherAnalysis(TaskAnalysis):
    name = "wpt"

    def live_view(self) -> type[LiveView]:
        from ruleshift.analysis.wpt.live import WptView

        return WptView

    def simulator(self) -> type[Simulator]:
        from ruleshift.analysis.wpt.simulator import WptSimulator

        return WptSimulator


ANALYSIS = WeatherAnalysis()
