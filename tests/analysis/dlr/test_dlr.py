from collections import defaultdict

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, log_expit, logsumexp

from ruleshift.analysis import analyze_wpt, dlr
from ruleshift.participants import RuleshiftError, read_trials

MODELS = ("configural", "rule", "mixed")


@pytest.fixture(scope="module")
def people(data):
    return dict(list(read_trials(data / "wpt" / "humans.csv").wpt.groupby("participant")))


@pytest.fixture(scope="module")
def learner(simulated):
    trials = read_trials(simulated("wpt", "mixed", tasks=["complex"], weather="banded-noisy")).wpt
    trials.loc[::9, ["response", "correct"]] = None, 0
    return trials


def paper_scores(trials, model, alpha, noise, separate=False):
    """Eq. 1-4 as printed, with α and λ apart. They may be arrays of one shape."""
    weights, scores = defaultdict(float), []
    for trial in trials.dropna(subset="response").itertuples():
        sides = trial.left_sides, trial.right_sides
        met = sides[0] == sides[1] if trial.task == "simple" else sum(sides) == 10
        units = {"configural": [sides], "rule": [met], "mixed": [met or sides], "elemental": enumerate(sides)}[model]
        units = list(units)
        value = sum(weights[unit] for unit in units) + 0 * alpha
        scores.append(log_expit(noise * value if trial.response == "sun" else -noise * value))
        for unit in units:
            weights[unit] = weights[unit] + alpha * (
                (trial.weather == "sun") - expit(value if separate else noise * value)
            )
    return np.array(scores)


def log_joint(trials, model, a, b, separate=False):
    prior = stats.norm.logpdf([a, b], -1.5, 1.5).sum(axis=0)
    return paper_scores(trials, model, expit(a), 10 * expit(b), separate).sum(axis=0) + prior


def brute_force(trials, model, separate=False, points=171):
    """The log evidence, and the 95% interval of α λ."""
    axis, step = np.linspace(-10, 7, points, retstep=True)
    a, b = (grid.ravel() for grid in np.meshgrid(axis, axis))
    heights, rates = log_joint(trials, model, a, b, separate), 10 * expit(a) * expit(b)
    interval = np.quantile(rates, [0.025, 0.975], weights=np.exp(heights - heights.max()), method="inverted_cdf")
    return logsumexp(heights) + 2 * np.log(step), interval


def test_the_real_runs_give_the_nine_reference_likelihoods(people):
    expected = {
        "s01": [-183.274972, -176.585447, -188.987847],
        "s02": [-187.300945, -195.336600, -208.735752],
        "s03": [-145.668559, -165.421750, -144.060351],
    }
    for name, values in expected.items():
        assert [dlr.loglik(people[name], model, 0.5) for model in MODELS] == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("model", [*MODELS, "elemental"])
def test_the_likelihood_is_the_papers_and_depends_on_the_product_alone(learner, model):
    for alpha, noise in ((0.2, 4), (0.8, 1)):
        assert dlr.loglik(learner, model, 0.8) == pytest.approx(paper_scores(learner, model, alpha, noise).sum())


@pytest.mark.slow
@pytest.mark.parametrize("model", [*MODELS, "elemental"])
@pytest.mark.parametrize("separate", [False, True])
def test_both_evidences_equal_a_plain_computation_in_two_dimensions(learner, model, separate):
    fit = dlr.fit_run(learner, elemental=True, separate=separate).fits[model]
    evidence, interval = brute_force(learner, model, separate)
    assert fit.log_evidence == pytest.approx(evidence, abs=0.003)
    assert [fit.rate_low, fit.rate_high] == pytest.approx(interval, rel=0.08)

    def cost(point):
        return -log_joint(learner, model, *point, separate)

    mode = optimize.minimize(cost, [-1.0, -2.0], method="Nelder-Mead", options={"xatol": 1e-5}).x
    shifts = 0.01 * np.eye(2)
    hessian = [
        [(cost(mode + u + v) - cost(mode + u - v) - cost(mode - u + v) + cost(mode - u - v)) / 4e-4 for u in shifts]
        for v in shifts
    ]
    assert fit.rate == pytest.approx(10 * expit(mode).prod(), rel=1e-3)
    assert fit.loglik == pytest.approx(dlr.loglik(learner, model, *fit.parameters))
    assert fit.log_evidence_laplace == pytest.approx(
        -cost(mode) + np.log(2 * np.pi) - np.log(np.linalg.det(hessian)) / 2, abs=0.002
    )


@pytest.mark.slow
@pytest.mark.parametrize("separate", [False, True])
def test_evidence_is_within_a_hundredth_of_a_nat_for_all_60_real_runs(people, separate):
    for trials in people.values():
        fits = dlr.fit_run(trials, separate=separate).fits
        for model in MODELS:
            assert fits[model].log_evidence == pytest.approx(brute_force(trials, model, separate, 86)[0], abs=0.01)


@pytest.mark.slow
def test_the_separate_variant_gains_about_two_nats_on_the_real_runs(people):
    def best(trials, separate):
        return max(dlr.fit_run(trials, separate=separate).fits[model].loglik for model in MODELS)

    assert 1 < np.mean([best(trials, True) - best(trials, False) for trials in people.values()]) < 3


@pytest.mark.slow
def test_a_very_long_run_has_a_sharp_posterior_around_the_true_rate(simulated):
    fit = dlr.fit_run(read_trials(simulated("wpt", "mixed", trials=20_000, tasks=["simple"], rate=0.5)).wpt).fits[
        "mixed"
    ]
    assert 0.4 < fit.rate_low < 0.5 < fit.rate_high < 0.62
    assert fit.log_evidence == pytest.approx(fit.log_evidence_laplace, abs=0.3)


@pytest.mark.parametrize("prior", [dlr.Prior(-6, 0.2), dlr.Prior(3, 5), dlr.Prior(0, 1, 100)])
@pytest.mark.parametrize("separate", [False, True])
def test_every_allowed_prior_integrates_to_one(learner, prior, separate):
    fit = dlr.fit_run(learner.assign(response=None), prior, separate=separate).fits["rule"]
    assert (fit.log_evidence, fit.log_evidence_laplace) == pytest.approx((0, 0), abs=0.01)


def test_entropy_is_the_mean_over_bayes_rule_applied_trial_by_trial(learner):
    fits = dlr.fit_run(learner).fits
    belief, entropies = np.full(3, 1 / 3), []
    for scores in np.transpose([paper_scores(learner, model, fits[model].rate, 1) for model in MODELS]):
        belief = belief * np.exp(scores) / (belief @ np.exp(scores))
        entropies.append(stats.entropy(belief, base=2))
    assert analyze_wpt(learner).runs["mean_entropy_bits"][0] == pytest.approx(np.mean(entropies))


@pytest.mark.parametrize("response", [None, "sun"])
def test_someone_who_never_answers_or_never_varies_gets_no_strategy(learner, response):
    trials = learner.assign(response=response, correct=learner["weather"] == response)
    assert analyze_wpt(trials).runs["best_model"].tolist() == ["guessing"]


def test_two_runs_are_not_fitted_as_one(learner):
    with pytest.raises(RuleshiftError, match="one run"):
        dlr.loglik(learner.assign(session=["1"] * 125 + ["2"] * 125), "rule", 0.5)
