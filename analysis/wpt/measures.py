"""Every number about a participant's run of the weather task. The IDs are fixed; tests and figures refer to these."""

from collections.abc import Iterable
from operator import attrgetter

from ruleshift.analysis.interfaces.measure import Cell, Measure

_RUNS = attrgetter("runs")
_MODELS = attrgetter("models")
_COINS = {"chance": "a fair coin", "bias": "a biased coin"}


def _of_run(column: str, name: str, unit: str, meaning: str, tested: bool = False, needs_fit: bool = False) -> Measure:
    """Make a measure of a column of the results' `runs`. The column's name is its ID."""
    return Measure(column, name, unit, Cell(_RUNS, column), meaning=meaning, tested=tested, needs_fit=needs_fit)


ACCURACY = _of_run(
    "accuracy",
    "Accuracy",
    "share",
    "The share of trials whose forecast came true. A missed trial is an error.",
    tested=True,
)
DECLARED = _of_run(
    "declared",
    "Declared the rule",
    "0 or 1",
    "Whether the typed reply after the run was scored as stating its rule.",
    tested=True,
)
TRIALS = _of_run("trials", "Length of the run", "trials", "The number of trials, missed ones included.")
MISSED = _of_run("missed", "Missed trials", "trials", "The number of trials without a forecast.")
RESPONSE_TIME = _of_run("response_time_s", "Response time", "s", "The median time from the shapes to the forecast.")
CEILING = _of_run(
    "ceiling", "Ceiling", "share", "The accuracy to be expected, on the run's patterns, from knowing the map."
)
BEST_CONSTANT = _of_run(
    "best_constant",
    "Best constant answer",
    "share",
    "The accuracy of always forecasting the weather that was commoner in the run.",
)
ENTROPY = _of_run(
    "mean_entropy_bits",
    "Mean entropy",
    "bits",
    "The entropy of the running probabilities of the paper's three models, averaged over answered trials.",
    tested=True,
    needs_fit=True,
)
EVIDENCE_OVER_GUESSING = _of_run(
    "evidence_over_guessing",
    "Evidence over guessing",
    "nats",
    "The log Bayes factor of the best learning model against the better of a fair and a biased coin.",
    needs_fit=True,
)

WITHOUT_MODELS = (ACCURACY, DECLARED, TRIALS, MISSED, RESPONSE_TIME, CEILING, BEST_CONSTANT)

# By a column of the results' `models`: the start of the measure's name, its unit and its meaning.
_OF_MODELS = {
    "rate": ("Rate", "log-odds", "The learning rate times the decision noise, at the posterior's mode."),
    "alpha": ("Learning rate", "log-odds", "The learning rate α of the separate variant, at the posterior's mode."),
    "noise": ("Decision noise", "factor", "The factor λ on the response's log-odds, at the posterior's mode."),
    "loglik": ("Log-likelihood", "nats", "The log-likelihood of all answered trials, at the fitted parameters."),
    "log_evidence": ("Log evidence", "nats", "The exact log marginal likelihood, by which models are compared."),
    "log_evidence_laplace": ("Laplace log evidence", "nats", "The paper's approximation of the log evidence."),
}


def all_measures(learners: Iterable[str], separate: bool = False) -> list[Measure]:
    """List the measures of runs to which these learning models are fitted, such as `accuracy` and `rule.rate`."""
    parameters = ["rate", "alpha", "noise"] if separate else ["rate"]
    measures = [*WITHOUT_MODELS, ENTROPY, EVIDENCE_OVER_GUESSING]
    for learner in learners:
        for column in (*parameters, "loglik", "log_evidence", "log_evidence_laplace"):
            measures.append(_of_model(learner, column, f"the {learner} model"))
    for coin, in_words in _COINS.items():
        for column in ("loglik", "log_evidence"):
            measures.append(_of_model(coin, column, in_words))
    return measures


def _of_model(model: str, column: str, model_in_words: str) -> Measure:
    name, unit, meaning = _OF_MODELS[column]
    interval = ("rate_low", "rate_high") if column == "rate" else None
    cell = Cell(_MODELS, column, where={"model": model}, interval=interval)
    full_name = f"{name} of {model_in_words}"
    return Measure(f"{model}.{column}", full_name, unit, cell, meaning=meaning, tested=False, needs_fit=True)
