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
    trials.loc[::9, "response"] = None
    return trials


def paper_scores(trials, model, alpha, noise):
    """Eq. 1-4 as printed, with α and λ apart. They may be arrays of one shape."""
    weights, scores = {}, []
    for trial in trials.dropna(subset="response").itertuples():
        sides = trial.left_sides, trial.right_sides
        met = sides[0] == sides[1] if trial.task == "simple" else sum(sides) == 10
        unit = {"configural": sides, "rule": met, "mixed": met or sides}[model]
        value = noise * weights.get(unit, 0.0)
        scores.append(log_expit(value if trial.response == "sun" else -value))
        weights[unit] = weights.get(unit, 0.0) + alpha * ((trial.weather == "sun") - expit(value))
    return np.array(scores)


def log_joint(trials, model, a, b):
    return paper_scores(trials, model, expit(a), 10 * expit(b)).sum(axis=0) + stats.norm.logpdf([a, b], -1.5, 1.5).sum(
        axis=0
    )


def brute_force_evidence(trials, model):
    axis, step = np.linspace(-10, 7, 171, retstep=True)
    return logsumexp(log_joint(trials, model, *np.meshgrid(axis, axis))) + 2 * np.log(step)


def test_the_real_runs_give_the_nine_reference_likelihoods(people):
    expected = {
        "s01": [-183.274972, -176.585447, -188.987847],
        "s02": [-187.300945, -195.336600, -208.735752],
        "s03": [-145.668559, -165.421750, -144.060351],
    }
    for name, values in expected.items():
        assert [dlr.loglik(people[name], model, 0.5) for model in MODELS] == pytest.approx(values, abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_the_likelihood_is_the_papers_and_depends_on_the_product_alone(learner, model):
    for alpha, noise in ((0.2, 4), (0.8, 1)):
        assert dlr.loglik(learner, model, 0.8) == pytest.approx(paper_scores(learner, model, alpha, noise).sum())


@pytest.mark.parametrize("model", MODELS)
def test_both_evidences_equal_a_plain_computation_in_two_dimensions(learner, model):
    fit = dlr.fit_run(learner)[0][model]
    assert fit.log_evidence == pytest.approx(brute_force_evidence(learner, model), abs=0.002)

    def cost(point):
        return -log_joint(learner, model, *point)

    mode = optimize.minimize(cost, [-1.0, -2.0], method="Nelder-Mead", options={"xatol": 1e-5}).x
    shifts = 0.01 * np.eye(2)
    hessian = [
        [(cost(mode + u + v) - cost(mode + u - v) - cost(mode - u + v) + cost(mode - u - v)) / 4e-4 for u in shifts]
        for v in shifts
    ]
    assert fit.rate == pytest.approx(10 * expit(mode).prod(), rel=1e-3)
    assert fit.loglik == pytest.approx(dlr.loglik(learner, model, fit.rate))
    assert fit.log_evidence_laplace == pytest.approx(
        -cost(mode) + np.log(2 * np.pi) - np.log(np.linalg.det(hessian)) / 2, abs=0.002
    )


def test_evidence_is_exact_for_the_slowest_and_fastest_real_learners(people):
    fits = {(name, model): dlr.fit_run(trials)[0][model] for name, trials in people.items() for model in MODELS[::2]}
    ranked = sorted(fits, key=lambda key: fits[key].rate)
    for name, model in (ranked[0], ranked[-1]):
        assert fits[name, model].log_evidence == pytest.approx(brute_force_evidence(people[name], model), abs=0.002)


def test_entropy_is_the_mean_over_bayes_rule_applied_trial_by_trial(learner):
    fits, _ = dlr.fit_run(learner)
    belief, entropies = np.full(3, 1 / 3), []
    for scores in np.transpose([paper_scores(learner, model, fits[model].rate, 1) for model in MODELS]):
        belief = belief * np.exp(scores) / (belief @ np.exp(scores))
        entropies.append(stats.entropy(belief, base=2))
    assert analyze_wpt(learner).runs["mean_entropy_bits"][0] == pytest.approx(np.mean(entropies))


@pytest.mark.parametrize("response", [None, "sun"])
def test_someone_who_never_answers_or_never_varies_gets_no_strategy(learner, response):
    assert analyze_wpt(learner.assign(response=response)).runs["best_model"].tolist() == ["guessing"]


def test_two_runs_are_not_fitted_as_one(learner):
    with pytest.raises(RuleshiftError, match="one run"):
        dlr.loglik(learner.assign(session=["1", "2"] * 125), "rule", 0.5)
