"""How the models were fitted, in words for a paper's methods."""

from ruleshift.analysis.iohmm.naming import NEAR_CHANCE, PERSIST_FLOOR
from ruleshift.analysis.iohmm.population import BLEND, PSEUDO_COUNTS, is_paper_size


def fitting_methods(states: int = 4, lag: int = 1, restarts: int = 0, seed: int = 0) -> str:
    """What `fit_participants` did with these options. The text follows a sentence that introduces the model."""
    return f"It was fitted by expectation maximisation: {_procedure(states, lag, restarts, seed)} {_naming(states)}"


def _procedure(states: int, lag: int, restarts: int, seed: int) -> str:
    if restarts:
        return (
            f"to each participant alone, keeping the best of {restarts} random starts (seed {seed}). "
            "States found in this way need not mean the same in everyone."
        )
    pooling = (
        "first to all participants of a species together, and then to each, under a Dirichlet prior of "
        f"{PSEUDO_COUNTS} pseudo-counts a row centred on the pooled model."
    )
    if is_paper_size(states, lag):
        return (
            f"{pooling} The pooled fit started from ordered states; for four features a dimension, it had a prior of "
            f"the same weight, centred on a blend of that start ({BLEND:.0%}) with a model of the public data of "
            "Goudar et al."
        )
    return f"{pooling} The pooled fit started from ordered states, with one pseudo-count a row."


def _naming(states: int) -> str:
    if states == 4:
        return (
            "States were named persist, preferred, random and avoid by their choice probability, if the first reached "
            f"{PERSIST_FLOOR}, the second was above chance and the others were below it, and if the model beat random "
            "choice."
        )
    if states == 3:
        return (
            "States were named persist, random and avoid by their choice probability, if the first reached "
            f"{PERSIST_FLOOR}, the second was within {NEAR_CHANCE} of chance and the third was below both the second "
            "and chance, and if the model beat random choice."
        )
    return "Only models of three or four states can be given names, so the states were not analysed further."
