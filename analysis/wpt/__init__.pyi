from .courses import learned_maps, learning_curves, running_probabilities
from .inference import statistical_tests
from .results import WptResults, analyze_wpt
from .tables import cell_means, declarations, favoured_models

__all__ = [
    "WptResults",
    "analyze_wpt",
    "cell_means",
    "declarations",
    "favoured_models",
    "learned_maps",
    "learning_curves",
    "running_probabilities",
    "statistical_tests",
]
