"""The analyses whose tables the report writes."""

from ruleshift.analysis.wpt.courses import learned_maps, learning_curves, running_probabilities
from ruleshift.analysis.wpt.inference import statistical_tests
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
