"""The analysis of the card-sorting task, as the shared code sees it.

Each part is imported when it is asked for, so that the live page does not wait for matplotlib.
"""

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TaskAnalysis
from ruleshift.core.arrays import Bools
from ruleshift.stimuli.cards import SIDES


class CardSortingAnalysis(TaskAnalysis):
    name = "wcst"
    options_are_called = "Cards"

    def gaze_options(self, trials: pd.DataFrame, options: int) -> dict[tuple[str, str], Bools]:
        numbers = np.broadcast_to(np.arange(1, options + 1), (len(trials), options))
        is_chosen = numbers == trials[["choice"]].fillna(0).to_numpy(int)
        rules = trials[["rule"]].to_numpy(object)
        cards = [trials.filter(like=f"card{number}_").to_numpy(object) for number in range(1, options + 1)]
        has_rule = np.column_stack([(features == rules).any(axis=1) for features in cards])
        return {
            **{("place", side): numbers == number for number, side in enumerate(SIDES, 1)},
            ("role", "chosen"): is_chosen,
            ("role", "rule, not chosen"): has_rule & ~is_chosen,
            ("role", "other"): ~has_rule & ~is_chosen,
        }

    def live_view(self) -> type[LiveView]:
        from ruleshift.analysis.wcst.live import WcstView

        return WcstView

    def simulator(self) -> type[Simulator]:
        from ruleshift.analysis.wcst.simulator import WcstSimulator

        return WcstSimulator


ANALYSIS = CardSortingAnalysis()
