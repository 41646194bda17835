"""The measures of what each state does, and of how features move between states. They need named states."""

from ruleshift.analysis.interfaces.measure import Cell
from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst import choices, moves
from ruleshift.analysis.wcst.measures.declaring import at_levels, from_model

# Choices in each state (Fig. 3a, Supp. Fig. 4).

_CHOICES = [
    *at_levels(
        "p_chosen",
        "Choice probability in the {state} state",
        "probability",
        Cell(choices.choice_by_state, "model"),
        "The model's probability that a feature in the {state} state is chosen.",
        tested=True,
        state=NAMES,
    ),
    *at_levels(
        "p_chosen_counted",
        "Observed choice probability in the {state} state",
        "probability",
        Cell(choices.choice_by_state, "counted"),
        "How often a feature whose Viterbi state is {state} was chosen.",
        state=NAMES,
    ),
    from_model(
        "p_avoid_beside_explored",
        "Avoided features with an explored one in their dimension",
        "probability",
        Cell(choices.choice_by_state, "beside_explored", {"state": "avoid"}),
        "How often a feature in the avoid state has another feature of its dimension under exploration.",
        tested=True,
    ),
    *at_levels(
        "p_chosen_by_history",
        "Choice probability in the {state} state after {history}",
        "probability",
        Cell(choices.choice_by_history, "model"),
        "The model's probability that a feature in the {state} state is chosen after {history}. "
        "At longer lags it is the mean over the longer histories.",
        state=NAMES,
        history=HISTORIES,
    ),
    *at_levels(
        "p_chosen_by_history_counted",
        "Observed choice probability in the {state} state after {history}",
        "probability",
        Cell(choices.choice_by_history, "counted"),
        "How often a feature whose Viterbi state is {state} was chosen after {history}.",
        state=NAMES,
        history=HISTORIES,
    ),
    *at_levels(
        "p_history_in_state",
        "Probability of the history {history} in the {state} state",
        "probability",
        Cell(choices.choice_by_history, "p_history"),
        "How often the trial before was {history}, for a feature in the {state} state.",
        state=NAMES,
        history=HISTORIES,
    ),
]

# Moves between states (Fig. 3b to 3d, Supp. Fig. 5).

_INDIRECT_HISTORIES = ("NC-", "NC+")
CHANGE_AFTER_ERROR, CHANGE_AFTER_REWARD = at_levels(
    "preferred_choice_change",
    "Change in a preferred feature's choice probability after {history}",
    "probability",
    Cell(moves.indirect_effects, "choice_change"),
    "How often a preferred feature is chosen after {history}, minus how often any preferred feature is chosen.",
    tested=True,
    history=_INDIRECT_HISTORIES,
)
_MOVES = [
    *at_levels(
        "p_transition",
        "Transition probability from {from_state} to {to_state} after {history}",
        "probability",
        Cell(moves.transitions, "model"),
        "The model's probability that a feature goes from {from_state} to {to_state} after {history}. "
        "At longer lags it is the mean over the longer histories.",
        history=HISTORIES,
        from_state=NAMES,
        to_state=NAMES,
    ),
    *at_levels(
        "p_transition_counted",
        "Observed transition probability from {from_state} to {to_state} after {history}",
        "probability",
        Cell(moves.transitions, "counted"),
        "How often a feature whose Viterbi state was {from_state} was next in {to_state}, after {history}.",
        history=HISTORIES,
        from_state=NAMES,
        to_state=NAMES,
    ),
    *at_levels(
        "p_preferred_moves",
        "Transitions of a preferred feature after {history}",
        "probability",
        Cell(moves.indirect_effects, "p_moves"),
        "How often a preferred feature moves after {history}: up to persist after an error, and down to random or "
        "avoid after a reward.",
        tested=True,
        history=_INDIRECT_HISTORIES,
    ),
    *at_levels(
        "p_chosen_moves_too",
        "Opposite transitions of the chosen feature after {history}",
        "probability",
        Cell(moves.indirect_effects, "p_chosen_moves_too"),
        "When a preferred feature moves after {history}, how often the chosen feature of its dimension moves the "
        "other way, if it can.",
        tested=True,
        history=_INDIRECT_HISTORIES,
    ),
    CHANGE_AFTER_ERROR,
    CHANGE_AFTER_REWARD,
]

STATE_MEASURES = (*_CHOICES, *_MOVES)
