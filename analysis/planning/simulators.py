"""Finding the simulator for a study."""

from os import PathLike

from ruleshift.analysis.interfaces.simulator import Simulator
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.experiments.agent_table import Models
from ruleshift.experiments.study.folder import Changes, load_study


def simulator_for(folder: str | PathLike[str], changes: Changes | None, models: Models | None) -> Simulator:
    """The task's own simulator, or else the general one that plays its script."""
    study = load_study(folder, changes)
    simulator_class = TASK_ANALYSES[study.task.name].simulator()
    if simulator_class is not None:
        return simulator_class(study, models)

    from ruleshift.analysis.planning.script_simulator import ScriptSimulator  # the others need no trial loop

    return ScriptSimulator(study, models)
