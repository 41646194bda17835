"""What the shared code asks of a task in order to analyse it, and where each task's answers are found."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.live_view import LiveView
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.section import Section
from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.core.arrays import Bools
from ruleshift.core.task_parts import TaskParts

if TYPE_CHECKING:
    from ruleshift.participants.reading.reader import Trials


class TaskAnalysis:
    """A task's fit, measures, report sections, live view and simulator.

    A task needs only ``name`` and ``measures``. From those the report gets findings, a table of participants,
    a figure of each measure, tests between groups and their methods. Override a method to add more.

    Attributes
    ----------
    name : str
        The task's name, as in its `Schema`.
    measures : sequence of Measure
        The numbers about each participant.
    shows_measures : bool
        Whether the task's own `sections` show and test its measures, in place of the standard section.
    options_are_called : str
        What the figure of looking times calls the options on the screen.
    """

    name: str
    measures: Sequence[Measure] = ()
    shows_measures: bool = False
    options_are_called: str = "Options"

    def results(self, trials: "Trials", options: Options) -> Results:
        """Score the task's trials, and fit its models if ``options.fit`` is set.

        Parameters
        ----------
        trials : Trials
            Everything that was read. It holds trials of this task.
        options : Options
            The options of the analysis.

        Returns
        -------
        Results
            What the measures and the sections are made from.
        """
        return Results(self.name, trials.tables[self.name], options.seed, trials.notes)

    def measures_for(self, results: Any) -> Sequence[Measure]:
        """List the measures that these results have. Override this if they depend on the models or the data.

        Parameters
        ----------
        results : Results
            What `results` returned.

        Returns
        -------
        sequence of Measure
            By default, ``measures``. Where nothing is fitted, the caller skips those that need a fit.
        """
        return self.measures

    def sections(self, results: Any, options: Options) -> list[Section]:
        """Make the task's own parts of the report.

        Parameters
        ----------
        results : Results
            What `results` returned.
        options : Options
            The options of the analysis. Without ``options.fit``, the results hold no models.

        Returns
        -------
        list of Section
            By default, none.
        """
        return []

    def takes_model(self, model: object) -> bool:
        """Say whether one of a lab's models, passed to `analyze` as ``rivals``, belongs to this task.

        Parameters
        ----------
        model : object
            What the lab passed.

        Returns
        -------
        bool
            If true, the model is among ``options.rivals``.
        """
        return False

    def output_files(self, options: Options) -> list[str]:
        """List the files that `save` can write beside the report, so that one in their way is refused at once.

        Parameters
        ----------
        options : Options
            The options of the analysis.

        Returns
        -------
        list of str
            The files' names.
        """
        return []

    def save(self, results: Any, options: Options, folder: Path, files: Sequence[str]) -> list[str]:
        """Write the task's files that are neither tables nor figures, such as its fitted models.

        Parameters
        ----------
        results : Results
            What `results` returned.
        options : Options
            The options of the analysis.
        folder : pathlib.Path
            Where to write them.
        files : sequence of str
            The files to write: those of `output_files` that are not also an input of the analysis.

        Returns
        -------
        list of str
            Notes for the report.
        """
        return []

    def gaze_options(self, trials: pd.DataFrame, options: int) -> dict[tuple[str, str], Bools]:
        """Tell the options on the screen apart, for the table of looking times.

        Parameters
        ----------
        trials : pandas.DataFrame
            The task's trials that have gaze.
        options : int
            The number of options on the screen.

        Returns
        -------
        dict of tuple to numpy.ndarray
            For each ``(by, option)``, such as ``("place", "left")`` or ``("role", "chosen")``, which options it
            covers on each trial, with shape (trials, options). By default there are only places, by number.
        """
        places = np.broadcast_to(np.arange(options), (len(trials), options))
        return {("place", f"option {place + 1}"): places == place for place in range(options)}

    def live_view(self) -> type[LiveView]:
        """Return the class that draws the task's part of the live page.

        Returns
        -------
        type
            A subclass of ``LiveView``.
        """
        return LiveView

    def simulator(self) -> type[Simulator] | None:
        """Return the class that plays the task for `power` and `recover`.

        Returns
        -------
        type or None
            A subclass of ``Simulator``, or None if the task has none.
        """
        return None


TASK_ANALYSES = TaskParts(
    "ANALYSIS", TaskAnalysis, {"wcst": "ruleshift.analysis.wcst.task", "wpt": "ruleshift.analysis.wpt.task"}
)
