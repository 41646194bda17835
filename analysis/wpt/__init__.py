"""The analyses of Menghi & Penny. Each takes what `analyze_wpt` returns, and gives a tidy DataFrame."""

from ruleshift.analysis.wpt.courses import learned_maps, learning_curves, running_probabilities
from ruleshift.analysis.wpt.inference import statistical_tests
from ruleshift.analysis.wpt.results import WptResults, analyze_wpt
from ruleshift.analysis.wpt.tables import cell_means, declarations, favoured_models

ANALYSES = (
    learning_curves,
    running_probabilities,
    learned_maps,
    declarations,
    cell_means,
    favoured_models,
    statistical_tests,
)
__all__ = [
    "ANALYSES",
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
