"""Run and analyse rule-learning experiments.

This folder installs as ``ruleshift`` itself, and the folders beside it as its subpackages.
"""

__version__ = "0.2.0"
