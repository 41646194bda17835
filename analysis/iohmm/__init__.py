"""The IOHMM-GLM of Goudar et al.: hidden states of attention to each feature, inferred from card choices."""

from ruleshift.analysis.iohmm.model import NAMES, Model
from ruleshift.analysis.iohmm.naming import choice_by_state
from ruleshift.analysis.iohmm.population import builtin_model, fit_participants
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.iohmm.storage import load_models, save_models

__all__ = [
    "NAMES",
    "Model",
    "Sequences",
    "builtin_model",
    "choice_by_state",
    "fit_participants",
    "load_models",
    "save_models",
]
