from .analyses import ANALYSES
from .choices import choice_by_history, choice_by_state, chosen_card, state_confidence
from .comparisons import group_comparisons, within_group_tests
from .exploring import continued_exploration, exploration, exploration_distributions
from .moves import decision_process, indirect_effects, transitions
from .results import Analysis, WcstResults, analyze_wcst
from .scores import learning_distribution, learning_speed, response_times, side_bias, standard_scores
from .stages import (
    after_switch,
    category_course,
    category_statistics,
    exploitation,
    exploitation_lengths,
    perseveration,
)
from .wsls import wsls_agent, wsls_recovery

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
    "side_bias",
    "standard_scores",
    "state_confidence",
    "transitions",
    "within_group_tests",
    "wsls_agent",
    "wsls_recovery",
]
