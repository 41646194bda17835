"""Scores that need no model: learning speed, kinds of error, shift cost, response times and position bias."""

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.errors import ERRORS, error_kinds
from ruleshift.analysis.wcst.decoded import Decoded, distribution, mean
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant
from ruleshift.experiments.wcst.rules import Criterion

AROUND_SWITCH = range(-4, 11)


def learning_speed(results: WcstResults) -> pd.DataFrame:
    """Trials to criterion (Fig. 1b), and rescored at the first trial that meets the human criterion (Supp. Fig. 1).

    A shift is intradimensional if the new rule is another feature of the old rule's dimension. `shift_cost` is
    extradimensional less intradimensional trials to criterion.
    """
    human = Criterion.parse("human")

    def rows(own: Decoded) -> Rows:
        kept = own.blocks.iloc[own.kept_blocks]
        scores = kept["trials_to_criterion"].to_numpy(float)
        rescored = [
            score if text == str(human) else _first_met(own.outcomes[block], human)
            for block, score, text in zip(own.kept_blocks, scores, kept["criterion"], strict=True)
        ]
        dimension = dict(zip(own.data.features, own.dimension, strict=True))
        new, old = (kept[column].map(dimension).to_numpy(float) for column in ("rule", "previous_rule"))
        within, between = (
            mean(scores[(new == old) & (kept["rule"] != kept["previous_rule"])]),
            mean(scores[abs(new - old) > 0]),
        )
        yield {
            "trials_to_criterion": mean(scores),
            "under_human_criterion": mean([score for score in rescored if score is not None]),
            "intradimensional": within,
            "extradimensional": between,
            "shift_cost": between - within,
        }

    return by_participant(results, rows, named=False)


def learning_distribution(results: WcstResults) -> pd.DataFrame:
    """The `share` of kept blocks with each number of `trials_to_criterion` (Fig. 1b)."""

    def rows(own: Decoded) -> Rows:
        for score, share in distribution(own.blocks["trials_to_criterion"].iloc[own.kept_blocks].to_numpy(int)):
            yield {"trials_to_criterion": score, "share": share}

    return by_participant(results, rows, named=False)


def standard_scores(results: WcstResults) -> pd.DataFrame:
    """The classic test's scores for this task, over all blocks, as counts and per 100 trials.

    - `rules_completed`: blocks that met the criterion.
    - While every choice since a switch has had the old rule, the first error is a `switch_error`, which no one
      can avoid, and later ones are `perseverative_errors`.
    - `non_perseverative_errors`: all other wrong choices. `missed_trials` have no choice.
    - `failures_to_maintain_set`: wrong choices after at least half of the criterion's run of correct trials.
    """

    def rows(own: Decoded) -> Rows:
        kinds = error_kinds(own.trials, own.blocks)
        counts = {"rules_completed": own.blocks["trials_to_criterion"].count()}
        counts |= dict(zip(ERRORS, np.bincount(kinds + 1, minlength=len(ERRORS) + 1)[1:], strict=True))
        trial, start = np.arange(len(kinds)), np.repeat(own.lengths.cumsum() - own.lengths, own.lengths)
        after_last_error = np.maximum.accumulate(np.r_[0, np.where(kinds >= 0, trial + 1, 0)[:-1]])
        runs = {text: Criterion.parse(text).in_a_row for text in own.blocks["criterion"].unique()}
        had_set = 2 * (trial - np.maximum(after_last_error, start)) >= own.blocks["criterion"].map(runs).repeat(
            own.lengths
        )
        counts["failures_to_maintain_set"] = (had_set & (kinds >= 0) & (kinds != ERRORS.index("missed_trials"))).sum()
        yield {
            "trials": len(kinds),
            **counts,
            **{f"{name}_per_100": 100 * n / len(kinds) for name, n in counts.items()},
        }

    return by_participant(results, rows, named=False)


def response_times(results: WcstResults) -> pd.DataFrame:
    """The median `rt_s` around the switches into kept blocks. `trial` 1 is the new rule's first."""

    def rows(own: Decoded) -> Rows:
        times, blocks = own.trials["rt_s"].to_numpy(), own.kept_blocks
        starts = (own.lengths.cumsum() - own.lengths)[blocks]
        for trial in AROUND_SWITCH:
            there = times[starts[(-own.lengths[blocks - 1] < trial) & (trial <= own.lengths[blocks])] + trial - 1]
            if len(there := there[~np.isnan(there)]):
                yield {"trial": trial, "rt_s": np.median(there)}

    return by_participant(results, rows, named=False)


def side_bias(results: WcstResults) -> pd.DataFrame:
    """The `share` of choices that went to each `card` position, and its `bias`: the share less an even one."""

    def rows(own: Decoded) -> Rows:
        choices = own.trials["choice"].dropna().to_numpy(int)
        if len(choices):
            counts = np.bincount(choices - 1, minlength=own.data.cards)
            for card, share in enumerate(counts / len(choices), start=1):
                yield {"card": card, "share": share, "bias": share - 1 / len(counts)}

    return by_participant(results, rows, named=False)


def _first_met(outcomes: list[int], criterion: Criterion) -> int | None:
    for length in range(1, len(outcomes) + 1):
        if criterion.window(outcomes[max(0, length - max(criterion.of_last, criterion.in_a_row)) : length]):
            return criterion.trials_before(outcomes[:length])
    return None
