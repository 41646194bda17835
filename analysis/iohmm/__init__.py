"""The IOHMM-GLM of Goudar et al.: hidden states of attention to each feature, inferred from card choices."""

from ruleshift.analysis.iohmm.model import NAMES, Model
from ruleshift.analysis.iohmm.naming import choice_by_state
from ruleshift.analysis.iohmm.objects import fit_object_choice
from ruleshift.analysis.iohmm.online import Filter
from ruleshift.analysis.iohmm.parameters import bootstrap, glm_weights, parameter_table
from ruleshift.analysis.iohmm.population import builtin_models, fit, fit_participants
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.iohmm.storage import load_models, save_models

__all__ = [
    "NAMES",
    "Filter",
    "Model",
    "Sequences",
    "bootstrap",
    "builtin_models",
    "choice_by_state",
    "fit",
    "fit_object_choice",
    "fit_participants",
    "glm_weights",
    "load_models",
    "parameter_table",
    "save_models",
]
