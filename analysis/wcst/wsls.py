"""The win-stay lose-shift agent as a yardstick, and as a test of the model (Supp. Fig. 1 and 3)."""

from functools import lru_cache

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.fitting import climb, ordered_start, prepare
from ruleshift.analysis.iohmm.naming import name_states
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.wcst.categories import PERSIST
from ruleshift.analysis.wcst.decoded import Decoded, mean
from ruleshift.analysis.wcst.results import Rows, WcstResults, analyze_wcst, by_participant
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.wcst.agents import WinStayLoseShift
from ruleshift.experiments.wcst.rules import CardSort, Criterion
from ruleshift.participants.reading.reader import Trials
from ruleshift.stimuli.cards import DIMENSIONS
from ruleshift.stimuli.scene import Picture, Scene

BLOCKS = 500
NAME = "WSLS agent"
PSEUDO_COUNTS = 100  # towards the ordered start; without them, fits to this agent wander along a flat ridge


@lru_cache(maxsize=1)
def wsls_agent(seed: int = 0) -> WcstResults:
    """The agent's 500 blocks under the human criterion, with a three-state model. Any analysis takes the result.

    Its trials have the column `held`, the feature that it was really attending to.
    """
    rng = random_stream(seed, NAME)
    task, agent, rows = CardSort(Criterion.parse("human"), "other", rng), WinStayLoseShift(rng), []
    while task.block <= BLOCKS + 1:
        card = agent.decide(Scene("stimulus", tuple(Picture(card, 1) for card in task.cards)))
        rows.append((task.rule, agent.held, card + 1, int(task.is_correct(card)), *task.cards[card]))
        agent.see(Scene("correct" if task.is_correct(card) else "incorrect"))
        task.answer(card)
    trials = pd.DataFrame(
        rows, columns=["rule", "held", "choice", "correct", *(f"chosen_{name}" for name in DIMENSIONS)]
    )
    trials = trials.assign(
        participant=NAME, group=NAME, species="human", source="real", session="1", trial=trials.index + 1
    )
    trials = trials.assign(rt_s=np.nan, agent=None, block=None, criterion=None, file=NAME, row=trials.index)
    data = Sequences.of(trials)
    model = name_states(climb(prepare([data]), ordered_start(states=3), PSEUDO_COUNTS), data)
    return analyze_wcst(Trials({"wcst": trials}), {NAME: model}, seed=seed)


def wsls_recovery(results: WcstResults) -> pd.DataFrame:
    """How the agent learns, and how well the model finds it out. Only the seed of `results` is used.

    `excess_length` is a block's length less 5, which is the paper's score for the agent. `held_in_persist` is the
    share of trials on which the feature that it held was assigned persist.
    """

    def rows(own: Decoded) -> Rows:
        excess, held = (
            own.lengths[own.kept_blocks] - 5,
            own.data.trials[["held"]].to_numpy() == np.array(own.data.features, object),
        )
        yield {
            "trials_to_criterion": own.blocks["trials_to_criterion"].iloc[own.kept_blocks].mean(),
            "excess_length": excess.mean(),
            "excess_length_sd": excess.std(ddof=1),
            "held_in_persist": mean(own.states[held] == PERSIST),
            "persist_is_held": mean(held[own.states == PERSIST]),
        }

    return by_participant(wsls_agent(results.seed), rows)
