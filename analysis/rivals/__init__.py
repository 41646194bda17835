"""Rival models of the card-sorting task: fitting them, comparing them with the IOHMM-GLM, and letting them play."""

from ruleshift.analysis.rivals.comparison import Comparison, compare_models
from ruleshift.analysis.rivals.fitting import Fitted, fit_model
from ruleshift.experiments.agent import Range
from ruleshift.experiments.wcst.models import BayesianObserver, CardModel, FeatureRl, LapsingWsls

__all__ = [
    "BayesianObserver",
    "CardModel",
    "Comparison",
    "FeatureRl",
    "Fitted",
    "LapsingWsls",
    "Range",
    "compare_models",
    "fit_model",
]
