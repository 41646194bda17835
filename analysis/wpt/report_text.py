"""The sentences of the report's part on the weather task: its findings and its methods."""

from typing import Any

import pandas as pd

from ruleshift.analysis.dlr.models import BUILT_IN
from ruleshift.analysis.interfaces.section import mean_and_sem, p_value
from ruleshift.analysis.wpt.inference import FOLLOW_UP, statistical_tests
from ruleshift.analysis.wpt.results import WptResults
from ruleshift.core.wording import count

_METHODS_OF_TESTS = {
    "mixed ANOVA": "Mixed ANOVAs had task within and schedule between participants, and weighted schedules equally.",
    "one-way ANOVA": "Within each task, schedules were compared by one-way ANOVA.",
    "paired t": "Tasks were compared by two-sided paired t tests.",
    "Welch t": "Two groups of participants were compared by two-sided Welch t tests.",
    FOLLOW_UP: "Simple effects were Welch or paired t tests, corrected for each measure's false discovery rate.",
    "chi-square": "Declarations were compared by χ² without continuity correction.",
    "McNemar": "Since the same people did both tasks, the exact McNemar test is given too.",
}


def findings(results: WptResults) -> list[str]:
    """Describe each group's runs of each complexity, and then give the main tests of each measure."""
    sentences = []
    for (group, complexity), runs in results.counted.groupby(["group", "task"], observed=True):
        sentences.append(f"Weather, {complexity} task, {group}: {_describe(runs)}{results.differences.sentence(group)}")

    tests = results.table(statistical_tests)
    is_detail = (tests["test"] == FOLLOW_UP) | tests["effect_of"].str.startswith("schedule,")
    for (group, measure), main_tests in tests[~is_detail].groupby(["group", "measure"], sort=False):
        sentences.append(f"{measure.capitalize()}, {group}. {_verdicts(main_tests)}")
    return sentences


def methods(results: WptResults) -> list[str]:
    """Write a paragraph on the scores and models, and one on the tests that were made."""
    scoring = "Accuracy is over all trials of a run, with misses as errors."
    paragraphs = [f"{scoring} {_methods_of_models(results)}" if results.fits else scoring]
    made = set(results.table(statistical_tests)["test"])
    if made:
        paragraphs.append(" ".join(sentence for test, sentence in _METHODS_OF_TESTS.items() if test in made))
    return paragraphs


def statistic_in_words(test: Any) -> str:
    """Write a row of `statistical_tests` like 'F(2, 57) = 3.10', or 'McNemar, 12 discordant pairs'."""
    freedoms = [_freedom_in_words(freedom) for freedom in (test.df1, test.df2) if pd.notna(freedom)]
    if not freedoms:
        return f"{test.test}, {test.value:.0f} {test.statistic}"
    return f"{test.statistic}({', '.join(freedoms)}) = {test.value:.2f}"


def contrast_in_words(test: Any) -> str:
    """The table of tests says "A less B", on which labs' scripts filter. The page uses the usual word."""
    return test.effect_of.replace(" less ", " minus ", 1)


def effect_in_words(test: Any) -> str:
    """Write the effect size of a row of `statistical_tests`, with its interval."""
    return f"{test.effect_size} {test.effect:.2f}, 95% interval {test.low:.2f} to {test.high:.2f}"


def _freedom_in_words(freedom: float) -> str:
    return f"{freedom:.0f}" if float(freedom).is_integer() else f"{freedom:.3g}"


def _describe(runs: pd.DataFrame) -> str:
    text = f"{mean_and_sem(100 * runs['accuracy'], 1, '%')} correct over {count(len(runs), 'run')}"
    best_constant = runs["best_constant"].mean()
    if pd.notna(best_constant):
        text += f", where the best constant answer scores {best_constant:.1%}"
    text += "."
    if "best_model" in runs:
        favoured = ", ".join(f"{model} in {wins}" for model, wins in runs["best_model"].value_counts().items())
        text += f" The favoured model was {favoured}."
    scored = runs["declared"].count()
    if scored:
        text += f" {runs['declared'].sum()} of {scored} declared the rule."
    return text


def _verdicts(tests: pd.DataFrame) -> str:
    """Give each test's verdict. Tests whose sessions differ in the same settings share one sentence that says so."""
    differing = tests.get("sessions_differ_in", pd.Series("", tests.index))
    sentences = []
    for settings, alike in tests.groupby(differing, sort=False):
        sentences += [_verdict(test) for test in alike.itertuples()]
        if settings:
            sentences.append(f"These sessions differ in {settings}.")
    return " ".join(sentences)


def _verdict(test: Any) -> str:
    is_corrected = pd.notna(test.p_fdr)
    p = test.p_fdr if is_corrected else test.p
    p_name = "corrected p" if is_corrected else "p"
    verdict = "significant" if p < 0.05 else "not significant"
    contrast = contrast_in_words(test)
    effect_of = contrast[0].upper() + contrast[1:]  # capitalize() would lower the rest of a group's name
    return f"{effect_of}: {verdict} ({statistic_in_words(test)}, {p_name} {p_value(p)}; {effect_in_words(test)})."


def _methods_of_models(results: WptResults) -> str:
    prior = results.prior
    if results.separate:
        variant = (
            "The error term used sigmoid(w·x), and the decision noise λ acted on the response alone, so that it and "
            "the learning rate α could each be estimated."
        )
    else:
        variant = (
            "Their likelihood depends on the learning rate α and the decision noise λ only through the product, "
            "which is reported as the rate."
        )
    return (
        "Responses were described by the dynamic logistic regression models of Menghi & Penny "
        f"{_learners_in_words(results.learners)}. {variant} The priors were α = sigmoid(a) and λ = "
        f"{prior.max_noise:g} sigmoid(b), with a and b each Normal({prior.mean:g}, SD {prior.sd:g}). Models were "
        "compared by their evidence, computed by quadrature, with each other and with guessing at chance or with a "
        "constant bias; across participants, by variational random-effects comparison under a flat prior. Entropy is "
        "that of the three strategies' running probabilities, in bits, averaged over answered trials."
    )


def _learners_in_words(learners: list[str]) -> str:
    """A lab's own models must not be credited to the paper."""
    published = ", ".join(name for name in learners if name in BUILT_IN)
    added = ", ".join(name for name in learners if name not in BUILT_IN)
    if not added:
        return f"({published})"
    return f"({published}), and by our own with the same learning rule and other weights ({added})"
