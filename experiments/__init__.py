"""The tasks: their rules and settings, the trial loops, the devices, and simulated agents."""

from ruleshift.experiments.checking import check
from ruleshift.experiments.launch import run
from ruleshift.experiments.simulation import simulate
from ruleshift.experiments.standing import status
from ruleshift.experiments.study import init_study, load_study

__all__ = ["check", "init_study", "load_study", "run", "simulate", "status"]
