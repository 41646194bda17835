from .model import NAMES, Model
from .naming import choice_by_state
from .objects import ObjectChoice, fit_object_choice
from .online import Filter
from .parameters import bootstrap, glm_weights, parameter_table
from .population import builtin_models, fit, fit_participants
from .sequences import Sequences
from .storage import load_models, save_models

__all__ = [
    "NAMES",
    "Filter",
    "Model",
    "ObjectChoice",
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
