"""The analyses of Goudar et al. Each takes what `analyze_wcst` returns, and gives a tidy DataFrame."""

from ruleshift.analysis.wcst.blocks import score_blocks
from ruleshift.analysis.wcst.choices import choice_by_history, choice_by_state, chosen_card, state_confidence
from ruleshift.analysis.wcst.comparisons import group_comparisons, within_group_tests
from ruleshift.analysis.wcst.exploring import continued_exploration, exploration, exploration_distributions
from ruleshift.analysis.wcst.moves import decision_process, indirect_effects, transitions
from ruleshift.analysis.wcst.results import Analysis, WcstResults, analyze_wcst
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
from ruleshift.analysis.wcst.wsls import wsls_agent, wsls_recovery

ANALYSES: tuple[Analysis, ...] = (
    learning_speed,
    learning_distribution,
    standard_scores,
    response_times,
    side_bias,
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
    group_comparisons,
    within_group_tests,
)
__all__ = [
    "ANALYSES",
    "Analysis",
    "WcstResults",
    "after_switch",
    "analyze_wcst",
    "category_course",
    "category_statistics",
    "choice_by_history",
    "choice_by_state",
    "chosen_card",
    "continued_exploration",
    "decision_process",
    "exploitation",
    "exploitation_lengths",
    "exploration",
    "exploration_distributions",
    "group_comparisons",
    "indirect_effects",
    "learning_distribution",
    "learning_speed",
    "perseveration",
    "response_times",
    "score_blocks",
    "side_bias",
    "standard_scores",
    "state_confidence",
    "transitions",
    "within_group_tests",
    "wsls_agent",
    "wsls_recovery",
]
