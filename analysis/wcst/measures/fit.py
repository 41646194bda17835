"""The measures of how well the IOHMM-GLM fits. They need no names for its states."""

from itertools import product

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell
from ruleshift.analysis.wcst import choices
from ruleshift.analysis.wcst.decoded import PERCENTILES
from ruleshift.analysis.wcst.measures.declaring import from_model
from ruleshift.analysis.wcst.measures.scores import participants
from ruleshift.analysis.wcst.results import WcstResults

_GIVEN_IN_WORDS = {"history": "earlier trials", "states": "the Viterbi states"}


def _chosen_card_above_chance(results: WcstResults) -> pd.DataFrame:
    table = results.table(choices.chosen_card)
    return table.assign(above_chance=table["p_chosen"] - table["chance"]) if len(table) else table


def above_chance_id(given: str, percentile: float) -> str:
    """The ID of the measure that is tested at one point of Fig. 2c."""
    return f"p_chosen_card_above_chance.{given}.{percentile:g}"


_CHOSEN_CARD = [
    from_model(
        f"p_chosen_card.{given}",
        f"Probability of the chosen card, given {words}",
        "probability",
        Cell(choices.chosen_card, "p_chosen", {"given": given, "percentile": None}),
        f"The mean probability that the object-choice model gives the chosen card, given {words}.",
    )
    for given, words in _GIVEN_IN_WORDS.items()
]
CHOSEN_CARD_ABOVE_CHANCE = [
    from_model(
        above_chance_id(given, percentile),
        f"Probability of the chosen card minus chance, given {words}, at percentile {percentile:g}",
        "probability",
        Cell(_chosen_card_above_chance, "above_chance", {"given": given, "percentile": percentile}),
        f"The mean probability that the object-choice model gives the chosen card, given {words}, at percentile "
        f"{percentile:g} of a kept block, minus chance.",
    )
    for (given, words), percentile in product(_GIVEN_IN_WORDS.items(), PERCENTILES)
]

FIT_MEASURES = (
    from_model(
        "iohmm.loglik",
        "Log-likelihood of the IOHMM-GLM",
        "nats",
        Cell(participants, "loglik"),
        "The total log-likelihood of the participant's feature choices under their IOHMM-GLM.",
    ),
    from_model(
        "iohmm.aic",
        "AIC of the IOHMM-GLM",
        "dimensionless",
        Cell(participants, "aic"),
        "Akaike's information criterion of the participant's IOHMM-GLM.",
    ),
    from_model(
        "iohmm.bic",
        "BIC of the IOHMM-GLM",
        "dimensionless",
        Cell(participants, "bic"),
        "The Bayesian information criterion, with each feature on each trial as one observation.",
    ),
    from_model(
        "iohmm.states_named",
        "States could be named",
        "0 or 1",
        Cell(participants, "states_named"),
        "This is 1 if the fit supports names for its states, and otherwise 0.",
    ),
    from_model(
        "iohmm.converged",
        "The fit converged",
        "0 or 1",
        Cell(participants, "converged"),
        "This is 1 if expectation maximisation converged, and otherwise 0.",
    ),
    *_CHOSEN_CARD,
    *CHOSEN_CARD_ABOVE_CHANCE,
)
