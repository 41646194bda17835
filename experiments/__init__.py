"""The tasks: their rules and settings, the trial loops, the devices, and simulated agents."""

from ruleshift.experiments.launch import run
from ruleshift.experiments.simulation import simulate
from ruleshift.experiments.study import init_study, load_study

__all__ = ["init_study", "load_study", "run", "simulate"]
