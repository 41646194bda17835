"""The analyses whose tables the report writes, each as wpt_<the function's name>.csv."""

from ruleshift.analysis.wpt.courses import learned_maps, learning_curves, running_probabilities
from ruleshift.analysis.wpt.inference import statistical_tests
from ruleshift.analysis.wpt.tables import cell_means, declarations, favoured_models

ANALYSES = (learning_curves, declarations, cell_means, statistical_tests)
ANALYSES_OF_FITS = (running_probabilities, learned_maps, favoured_models)
