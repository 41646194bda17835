"""The win-stay lose-shift agent as a yardstick, and as a test of the model (Supp. Fig. 1 and 3)."""

from functools import lru_cache

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.fitting import climb, ordered_start, prepare
from ruleshift.analysis.iohmm.naming import name_states
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.wcst.categories import PERSIST
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.results import Rows, WcstResults, analyze_wcst, by_participant
from ruleshift.analysis.wcst.scored import mean
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.wcst.agents import WinStayLoseShift
from ruleshift.experiments.wcst.rules import CardSort, Criterion
from ruleshift.participants.reading.reader import Trials
from ruleshift.stimuli.cards import DIMENSIONS
from ruleshift.stimuli.scene import Picture, Scene

BLOCKS = 500
NAME = "WSLS agent"
PSEUDO_COUNTS = 100  # Of a prior on the ordered start. Without it, fits to this agent wander along a flat ridge.
_SHORTEST_BLOCK = 5  # Under the human criterion.


@lru_cache(maxsize=1)
def wsls_agent(seed: int = 0) -> WcstResults:
    """Let a win-stay lose-shift agent play 500 blocks under the human criterion, and fit it with three states.

    Parameters
    ----------
    seed : int
        Fixes the rules, the cards and the agent's choices.

    Returns
    -------
    WcstResults
        Results that any analysis takes, with one participant, "WSLS agent". Its trials have the further column
        `held`: the feature that the agent was really attending to.
    """
    trials = _play(random_stream(seed, NAME))
    data = Sequences.of(trials)
    model = climb(prepare([data]), ordered_start(states=3), PSEUDO_COUNTS)
    return analyze_wcst(Trials({"wcst": trials}), {NAME: name_states(model, data)}, seed=seed)


def wsls_recovery(results: WcstResults) -> pd.DataFrame:
    """Compute how fast the win-stay lose-shift agent learns, and how well the model finds the feature that it holds.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Only its seed is used.

    Returns
    -------
    pandas.DataFrame
        One row, whose `participant` and `group` are "WSLS agent":

        - `trials_to_criterion`: the mean over kept blocks.
        - `excess_length`, `excess_length_sd`: the mean and standard deviation of a block's length minus 5 trials,
          which is the paper's score for the agent.
        - `held_in_persist`: the share of trials on which the held feature was put in persist.
        - `persist_is_held`: of the times that a feature was put in persist, the share on which it was the held one.
    """

    def rows(decoded: Decoded) -> Rows:
        excess_lengths = decoded.lengths[decoded.kept_blocks] - _SHORTEST_BLOCK
        features = np.array(decoded.data.features, dtype=object)
        is_held = decoded.data.trials[["held"]].to_numpy() == features
        in_persist = decoded.states == PERSIST
        yield {
            "trials_to_criterion": decoded.blocks["trials_to_criterion"].iloc[decoded.kept_blocks].mean(),
            "excess_length": excess_lengths.mean(),
            "excess_length_sd": excess_lengths.std(ddof=1),
            "held_in_persist": mean(in_persist[is_held]),
            "persist_is_held": mean(is_held[in_persist]),
        }

    return by_participant(wsls_agent(results.seed), rows)


def _play(rng: np.random.Generator) -> pd.DataFrame:
    """The agent's trials, with the columns that `read_trials` gives."""
    task = CardSort(Criterion.parse("human"), "other", rng)
    agent = WinStayLoseShift(rng)
    rows = []
    while task.block <= BLOCKS + 1:  # The first block is not kept, so one more is played.
        pictures = tuple(Picture(card, 1) for card in task.cards)
        choice = agent.decide(Scene("stimulus", pictures))
        is_correct = task.is_correct(choice)
        rows.append((task.rule, agent.held, choice + 1, int(is_correct), *task.cards[choice]))
        agent.see(Scene("correct" if is_correct else "incorrect"))
        task.answer(choice)

    chosen_columns = [f"chosen_{dimension}" for dimension in DIMENSIONS]
    trials = pd.DataFrame(rows, columns=["rule", "held", "choice", "correct", *chosen_columns])
    return trials.assign(
        participant=NAME,
        group=NAME,
        species="human",
        source="real",  # So that the group's label is the agent's name alone.
        session="1",
        trial=trials.index + 1,
        rt_s=np.nan,
        agent=None,
        block=None,
        criterion=None,
        file=NAME,
        row=trials.index,
    )
