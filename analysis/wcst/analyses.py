"""The analyses whose tables the report writes."""

from ruleshift.analysis.wcst.choices import choice_by_history, choice_by_state, chosen_card, state_confidence
from ruleshift.analysis.wcst.comparisons import group_comparisons, within_group_tests
from ruleshift.analysis.wcst.exploring import continued_exploration, exploration, exploration_distributions
from ruleshift.analysis.wcst.moves import decision_process, indirect_effects, transitions
from ruleshift.analysis.wcst.results import Analysis
from ruleshift.analysis.wcst.scores import (
    learning_distribution,
    learning_speed,
    response_times,
    side_bias,
    standard_scores,
)
from ruleshift.analysis.wcst.stages import (
    after_switch,
    category_course,
    category_statistics,
    exploitation,
    exploitation_lengths,
    perseveration,
)
from ruleshift.analysis.wcst.wsls import wsls_recovery

_SCORES = (learning_speed, learning_distribution, standard_scores, response_times, side_bias)
_FROM_THE_MODEL = (
    chosen_card,
    state_confidence,
    choice_by_state,
    choice_by_history,
    transitions,
    decision_process,
    indirect_effects,
    exploration,
    exploration_distributions,
    category_course,
    category_statistics,
    exploitation,
    exploitation_lengths,
    perseveration,
    after_switch,
    continued_exploration,
    wsls_recovery,
)
_TESTS = (group_comparisons, within_group_tests)

ANALYSES: tuple[Analysis, ...] = (*_SCORES, *_FROM_THE_MODEL, *_TESTS)
ANALYSES_WITHOUT_MODELS: tuple[Analysis, ...] = (*_SCORES, *_TESTS)
