"""The measures that come from the comparison of models, for the built-in rivals and a lab's own alike."""

import re

import pandas as pd

from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.wcst.measures.scores import SCORES
from ruleshift.analysis.wcst.results import WcstResults

_PARAMETER_MEANINGS = {
    "wsls-lapse.lapse": "The probability of choosing a card at random, in place of the one with the held feature.",
    "wsls-lapse.win_shift": "The probability of taking up another feature after a reward.",
    "wsls-lapse.lose_stay": "The probability of keeping the held feature after an error.",
    "feature-rl.rate": "The learning rate: the share of the prediction error that each chosen feature's weight gains.",
    "feature-rl.decay": "The share of its weight that an unchosen feature loses on each trial.",
    "feature-rl.beta": "The inverse temperature of the softmax over the cards' values. Higher is less random.",
    "bayes.switch_rate": "The probability that the observer gives to a change of rule after each trial.",
    "bayes.noise": "The temperature of the softmax over the cards' chances of being correct. Higher is more random.",
}


def rival_measures(results: WcstResults) -> list[Measure]:
    """Each model's held-out likelihood, its parameters, and its scores when it plays. None of them is tested."""
    if results.comparison is None:
        return []
    parameters = results.comparison.parameters
    played_scores = [score for score in SCORES if score.id in results.comparison.checks]
    measures = []
    for model in results.comparison.scores["model"].unique():
        measures.append(_held_out_likelihood(model))
        for parameter in parameters.loc[parameters["model"] == model, "parameter"].unique():
            measures.append(_parameter(model, parameter))
        measures += [_played_score(model, score) for score in played_scores]
    return measures


def _held_out_likelihood(model: str) -> Measure:
    return Measure(
        _id(model, "test_loglik"),
        f"Held-out log-likelihood of {model}",
        "nats per trial",
        Cell(_likelihoods, "test_loglik", {"model": model}),
        meaning=f"The mean log probability that the model {model} gave the chosen card, on trials left out of its fit.",
        tested=False,
        needs_fit=True,
    )


def _parameter(model: str, parameter: str) -> Measure:
    meaning = _PARAMETER_MEANINGS.get(_id(model, parameter), f"The parameter {parameter} of the model {model}.")
    return Measure(
        _id(model, parameter),
        f"Parameter {parameter} of {model}",
        "dimensionless",
        Cell(_parameters, "value", {"model": model, "parameter": parameter}),
        meaning=f"{meaning} It is fitted to all of the participant's trials.",
        tested=False,
        needs_fit=True,
    )


def _played_score(model: str, score: Measure) -> Measure:
    return Measure(
        _id(model, "simulated", score.id),
        f"{score.name}, simulated by {model}",
        score.unit,
        Cell(_checks, score.id, {"model": model}),
        meaning=f"The measure {score.id} when the participant's fit of the model {model} plays the task.",
        tested=False,
        needs_fit=True,
    )


def _id(*parts: str) -> str:
    """A lab's model or parameter can have any name, and an ID has no spaces, commas or quotation marks."""
    return re.sub(r'[\s,"]', "_", ".".join(parts))


def _likelihoods(results: WcstResults) -> pd.DataFrame:
    return results.comparison.scores if results.comparison else pd.DataFrame()


def _parameters(results: WcstResults) -> pd.DataFrame:
    return results.comparison.parameters if results.comparison else pd.DataFrame()


def _checks(results: WcstResults) -> pd.DataFrame:
    return results.comparison.checks if results.comparison else pd.DataFrame()
