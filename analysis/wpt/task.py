"""The analysis of the weather task, as the shared code sees it.

Each part is imported when it is asked for, so that the live page does not wait for matplotlib.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.section import Section
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TaskAnalysis
from ruleshift.analysis.wpt.measures import all_measures
from ruleshift.core.arrays import Bools
from ruleshift.experiments.wpt.rules import STRATEGIES, WEATHER

if TYPE_CHECKING:
    from ruleshift.analysis.wpt.results import WptResults
    from ruleshift.participants.reading.reader import Trials


class WeatherAnalysis(TaskAnalysis):
    """Of the options of `analyze`, it reads `prior`, `elemental` and `separate`."""

    name = "wpt"
    measures = tuple(all_measures(STRATEGIES))
    shows_measures = True
    options_are_called = "Answers"

    def results(self, trials: "Trials", options: Options) -> "WptResults":
        from ruleshift.analysis.dlr.prior import DEFAULT_PRIOR
        from ruleshift.analysis.wpt.results import analyze_wpt

        results = analyze_wpt(
            trials,
            options.specific.get("prior") or DEFAULT_PRIOR,
            elemental=options.specific.get("elemental", False),
            separate=options.specific.get("separate", False),
            models=options.rivals,
            fit=options.fit,
            progress=options.progress,
        )
        results.seed = options.seed
        return results

    def measures_for(self, results: "WptResults") -> Sequence[Measure]:
        if not results.fits:
            return self.measures
        return all_measures(results.learners, results.separate)

    def sections(self, results: "WptResults", options: Options) -> list[Section]:
        from ruleshift.analysis.wpt.report import wpt_section

        return [wpt_section(results)]

    def takes_model(self, model: object) -> bool:
        from ruleshift.analysis.dlr.models import WeatherModel

        return isinstance(model, type) and issubclass(model, WeatherModel)

    def gaze_options(self, trials: pd.DataFrame, options: int) -> dict[tuple[str, str], Bools]:
        places = np.broadcast_to(np.arange(options), (len(trials), options))
        chosen_place = pd.Index(WEATHER).get_indexer(trials["response"])  # -1 in a missed trial
        is_chosen = places == chosen_place[:, None]
        by_place = {("place", weather): places == place for place, weather in enumerate(WEATHER)}
        return {**by_place, ("role", "chosen"): is_chosen, ("role", "other"): ~is_chosen}

    def live_view(self) -> type[LiveView]:
        from ruleshift.analysis.wpt.live import WptView

        return WptView

    def simulator(self) -> type[Simulator]:
        from ruleshift.analysis.wpt.simulator import WptSimulator

        return WptSimulator


ANALYSIS = WeatherAnalysis()
