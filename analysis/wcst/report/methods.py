"""The card-sorting analysis in words, from the settings that were used."""

from ruleshift.analysis.iohmm import population
from ruleshift.analysis.iohmm.naming import PERSIST_FLOOR
from ruleshift.analysis.stats.bootstrap import FEWEST, RESAMPLES
from ruleshift.analysis.wcst import WcstResults, wsls


def wcst_methods(results: WcstResults) -> list[str]:
    decks = dict.fromkeys(", ".join(own.data.features) for own in results.decoded.values())
    sizes = dict.fromkeys(f"{model.states} states and lag {model.lag}" for model in results.models.values())
    return [
        "A block is a run of trials under one rule. Each session's first block, and blocks that end short of the "
        "criterion, were left out. A criterion written 5 or 8 of 10 means 5 correct in a row, or 8 of the last 10; "
        f"these data were scored by {'; '.join(results.all_blocks['criterion'].unique())}. Trials to criterion is a "
        "block's length less the window in which the criterion was met, and at least 0. A trial without a choice is "
        "an error. While every choice since a switch had the old rule, errors after the first were counted as "
        "perseverative. A failure to maintain set is a wrong choice after at least half of the criterion's run.",
        f"Choices of the features ({'; or '.join(decks)}) were described by an input-output hidden Markov model "
        f"(Bengio & Frasconi, 1994) with GLM emissions, with {' or '.join(sizes)}, following Goudar et al. "
        f"{_fitting(results)} States were decoded by the Viterbi algorithm (Viterbi, 1967). A feature in persist or "
        "preferred is under exploration, and each trial of a kept block was put in one of the six categories of "
        "Goudar et al. Card choices were described by a multinomial logistic model on the log probabilities of the "
        f"cards' features. The win-stay lose-shift agent played {wsls.BLOCKS} blocks under the human criterion, and "
        f"its model had a prior of {wsls.PSEUDO_COUNTS} pseudo-counts a row on ordered states.",
        f"Participants are the unit of every test, and a group needs {FEWEST}. Tests are two-sided bootstrap tests on "
        f"the t statistic, with unequal variances and {RESAMPLES:,} resamples (seed {results.seed}). Intervals are "
        "those of the same test, and effect sizes are Hedges' g. P values were corrected for the false discovery "
        "rate by the Benjamini-Hochberg procedure, once over all tests between groups and once over all within them. "
        "Figures show a point for each participant, or a curve for each group, with the mean and its standard error.",
    ]


def _fitting(results: WcstResults) -> str:
    if results.restarts is None:
        return "Stored models were used with the state names that they had, and none was fitted."
    procedure = (
        f"to each participant alone, keeping the best of {results.restarts} random starts (seed {results.seed}). "
        "States found in this way need not mean the same in everyone."
        if results.restarts
        else (
            "first to all participants of a species together, and then to each, under a Dirichlet prior of "
            f"{population.PSEUDO_COUNTS} pseudo-counts a row centred on the pooled model. The pooled fit started from "
            "ordered states; for four features a dimension, it had a prior of the same weight, centred on a blend of "
            f"that start ({population.BLEND:.0%}) with a model of the public data of Goudar et al."
        )
    )
    return (
        f"It was fitted by expectation maximisation: {procedure} States were named persist, preferred, random and "
        f"avoid by their choice probability, if the first reached {PERSIST_FLOOR}, the second was above chance and "
        "the others were below it, and if the model beat random choice."
    )
