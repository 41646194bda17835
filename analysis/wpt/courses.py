"""What happens within a run: learning, the models' running probabilities, and the map that is learned."""

import numpy as np
import pandas as pd

from ruleshift.analysis.wpt.results import WptResults
from ruleshift.experiments.wpt.rules import LEFT, PATTERNS, RIGHT, STRATEGIES, pattern
from ruleshift.participants.reading.checking import WPT_RUN

STRETCHES = 10


def stretch_width(trials: int) -> int:
    return -(-trials // STRETCHES)


def learning_curves(results: WptResults) -> pd.DataFrame:
    """Each run's `accuracy` in stretches of trials, ten to the longest run. `trial` is a stretch's middle."""
    trials = results.trials
    position = trials.groupby(WPT_RUN, sort=False).cumcount()
    width = stretch_width(position.max() + 1)
    middle = (position // width * width + (width + 1) / 2).rename("trial")
    return trials.groupby([*WPT_RUN, middle], sort=False)["correct"].mean().rename("accuracy").reset_index()


def running_probabilities(results: WptResults) -> pd.DataFrame:
    """After each answered `trial`, the probability of each strategy (Eq. 5), and their `entropy_bits` (Eq. 6)."""
    answered = results.trials.loc[results.trials["response"].notna(), [*WPT_RUN, "trial"]].reset_index(drop=True)
    values = np.vstack(
        [np.column_stack([fit.running_probabilities, fit.entropy_bits]) for fit in results.fits.values()]
    )
    return answered.join(pd.DataFrame(values, columns=[*STRATEGIES, "entropy_bits"]))


def learned_maps(results: WptResults) -> pd.DataFrame:
    """For each run and pattern, three probabilities of Sun.

    `true` is the map's or, without `p_sun`, the share of the weather seen. `learned` is that of the best learning
    model after the last trial. `answered` is the share of the run's own answers, in its second half.
    """
    trials = results.trials
    runs = trials.groupby(WPT_RUN, sort=False)
    late = runs.cumcount() >= runs["trial"].transform("size") // 2
    sun = {
        column: (trials[column] == "sun").astype(float).where(trials[column].notna())
        for column in ("weather", "response")
    }
    shares = pd.DataFrame({"true": trials["p_sun"].fillna(sun["weather"]), "answered": sun["response"].where(late)})
    cell = runs.ngroup() * PATTERNS + pattern(trials["left_sides"], trials["right_sides"])
    table = shares.groupby(cell).mean().reindex(range(len(results.fits) * PATTERNS)).reset_index(drop=True)
    table["learned"] = np.concatenate([fit.learned_map(fit.best_learner) for fit in results.fits.values()])
    keys = pd.DataFrame(
        [(*key, left, right) for key in results.fits for left, right in zip(LEFT, RIGHT, strict=True)],
        columns=[*WPT_RUN, "left_sides", "right_sides"],
    )
    return keys.join(table)
