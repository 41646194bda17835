"""The card-sorting analysis in words, from the settings that were used."""

from ruleshift.analysis.iohmm.methods import fitting_methods
from ruleshift.analysis.report.group_tests import bootstrap_methods
from ruleshift.analysis.wcst import wsls
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.core.wording import count

_GOUDAR = (
    "Goudar, V., Kim, J.-W., Liu, Y., Dede, A. J. O., Jutras, M. J., Skelin, I., Ruvalcaba, M., Chang, W., Fairhall, "
    "A. L., Lin, J. J., Knight, R. T., Buffalo, E. A., & Wang, X.-J. Comparing rapid rule-learning strategies in "
    "humans and monkeys."
)
_BENGIO = (
    "Bengio, Y., & Frasconi, P. (1994). An input output HMM architecture. Advances in Neural Information Processing "
    "Systems, 7."
)
_VITERBI = (
    "Viterbi, A. (1967). Error bounds for convolutional codes and an asymptotically optimum decoding algorithm. IEEE "
    "Transactions on Information Theory, 13(2), 260-269."
)
_NIV = (
    "Niv, Y., Daniel, R., Geana, A., Gershman, S. J., Leong, Y. C., Radulescu, A., & Wilson, R. C. (2015). "
    "Reinforcement learning in multidimensional environments relies on attention mechanisms. Journal of Neuroscience, "
    "35(21), 8145-8157."
)


def wcst_methods(results: WcstResults) -> list[str]:
    """A paragraph each on the scores, on the model if there is one, and on the tests and figures."""
    paragraphs = [_scoring(results)]
    if results.has_models:
        paragraphs.append(_modelling(results))
    tests = bootstrap_methods(results.seed, "once over all tests between groups and once over all within them")
    paragraphs.append(
        f"{tests} Figures show a point for each participant, or a curve for each group, with the mean and its standard "
        "error. Their captions name the matching figures of Goudar et al."
    )
    return paragraphs


def references(results: WcstResults) -> list[str]:
    """The works that the card-sorting sections cite."""
    cited = [_GOUDAR]
    if results.has_models:
        cited += [_BENGIO, _VITERBI]
    if results.comparison and len(results.comparison.scores):
        cited.append(_NIV)
    return cited


def _scoring(results: WcstResults) -> str:
    criteria = "; ".join(results.all_blocks["criterion"].unique())
    return (
        "A block is a run of trials under one rule. Each session's first block, and blocks that end short of the "
        "criterion, were left out. A criterion written 5 or 8 of 10 means 5 correct in a row, or 8 of the last 10; "
        f"these data were scored by {criteria}. Trials to criterion is a block's length minus the window in which the "
        "criterion was met, and at least 0. A trial without a choice is an error. While every choice since a switch "
        "had the old rule, errors after the first were counted as perseverative. A failure to maintain set is a wrong "
        "choice after at least half of the criterion's run."
    )


def _modelling(results: WcstResults) -> str:
    models = results.models.values()
    decks = dict.fromkeys(", ".join(decoded.data.features) for decoded in results.decoded.values())
    sizes = dict.fromkeys(f"{count(model.states, 'state')} and lag {model.lag}" for model in models)
    sentences = [
        f"Choices of the features ({'; or '.join(decks)}) were described by an input-output hidden Markov model "
        f"(Bengio & Frasconi, 1994) with GLM emissions, with {' or '.join(sizes)}, following Goudar et al.",
        _fitting(results),
        "States were decoded by the Viterbi algorithm (Viterbi, 1967).",
    ]
    if any(model.names for model in models):
        has_preferred = any("preferred" in model.labels for model in models)
        sentences.append(
            f"A feature in {'persist or preferred' if has_preferred else 'persist'} is under exploration, and each "
            "trial of a kept block was put in one of the six categories of Goudar et al."
        )
    sentences += [
        "Card choices were described by a multinomial logistic model on the log probabilities of the cards' features.",
        f"The win-stay lose-shift agent played {wsls.BLOCKS} blocks under the human criterion, and its model had a "
        f"prior of {wsls.PSEUDO_COUNTS} pseudo-counts a row on ordered states.",
    ]
    return " ".join(sentences)


def _fitting(results: WcstResults) -> str:
    if results.fitting is None:
        return "Stored models were used with the state names that they had, and none was fitted."
    return fitting_methods(results.fitting.states, results.fitting.lag, results.fitting.restarts, results.seed)
