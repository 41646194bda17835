"""The tasks: their rules and settings, the trial loops, the devices, and simulated agents."""

from typing import TYPE_CHECKING

from ruleshift.participants.lazy import lazy_names

if TYPE_CHECKING:
    from ruleshift.experiments.checking import check
    from ruleshift.experiments.launch import run
    from ruleshift.experiments.simulation import simulate
    from ruleshift.experiments.standing import status
    from ruleshift.experiments.study import init_study, load_study

_MODULES = {
    "check": "checking",
    "init_study": "study",
    "load_study": "study",
    "run": "launch",
    "simulate": "simulation",
    "status": "standing",
}
__all__ = ["check", "init_study", "load_study", "run", "simulate", "status"]
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
