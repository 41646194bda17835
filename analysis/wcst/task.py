"""The analysis of the card-sorting task, as the shared code sees it.

Each part is imported when it is asked for, so that the live page does not wait for matplotlib.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.section import Section
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TaskAnalysis
from ruleshift.core.arrays import Bools
from ruleshift.core.wording import listing
from ruleshift.stimuli.cards import SIDES

if TYPE_CHECKING:
    from ruleshift.analysis.wcst.results import WcstResults
    from ruleshift.participants.reading.reader import Trials

_MODELS_FILE = "models.json"


class CardSortingAnalysis(TaskAnalysis):
    """Of the options of `analyze`, it reads `criterion`, `models`, `states`, `lag`, `restarts` and `grid`."""

    name = "wcst"
    shows_measures = True
    options_are_called = "Cards"

    @cached_property
    def measures(self) -> Sequence[Measure]:  # type: ignore[override]
        """The scores that any card-sorting data have. `measures_for` adds those that depend on cards or models."""
        from ruleshift.analysis.wcst.measures.scores import SCORES

        return SCORES

    def results(self, trials: "Trials", options: Options) -> "WcstResults":
        from ruleshift.analysis.wcst.results import analyze_wcst

        criterion = options.specific.get("criterion")
        results = analyze_wcst(
            trials,
            options.specific.get("models"),
            criterion,
            fit=options.fit,
            states=options.specific.get("states"),
            lag=options.specific.get("lag"),
            restarts=options.specific.get("restarts", 0),
            seed=options.seed,
            progress=options.progress,
        )
        if results.fitting:
            from ruleshift.analysis.rivals import compare_models

            comparison = compare_models(
                trials,
                options.rivals,
                states=results.fitting.states,
                lag=results.fitting.lag,
                criterion=criterion,
                seed=options.seed,
                jobs=options.jobs,
                cluster=options.cluster,
                progress=options.progress,
            )
            results.comparison = comparison.grouped_as(results.participants)
        return results

    def measures_for(self, results: "WcstResults") -> Sequence[Measure]:
        from ruleshift.analysis.wcst.measures.listing import measures_of

        return measures_of(results)

    def sections(self, results: "WcstResults", options: Options) -> list[Section]:
        from ruleshift.analysis.wcst.report.sections import card_sorting_sections

        return card_sorting_sections(results, options)

    def takes_model(self, model: object) -> bool:
        from ruleshift.experiments.wcst.models import CardModel

        return isinstance(model, type) and issubclass(model, CardModel)

    def output_files(self, options: Options) -> list[str]:
        return [_MODELS_FILE] if options.fit else []

    def save(self, results: "WcstResults", options: Options, folder: Path, files: Sequence[str]) -> list[str]:
        if _MODELS_FILE in files:
            from ruleshift.analysis.iohmm import save_models

            save_models(results.models, folder / _MODELS_FILE)
            return []
        # The file in the folder was given as --models, and it may hold more participants than were analysed.
        others = [name for name in options.specific.get("models", ()) if name not in results.scored]
        return [f"{_MODELS_FILE} stays as it was given, with models of {listing(others)} too."] if others else []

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
