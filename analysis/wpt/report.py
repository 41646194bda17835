"""The report's part on the weather task. Table and figure numbers are those of Menghi & Penny."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ruleshift.analysis import wpt
from ruleshift.analysis.figures import wpt_runs
from ruleshift.analysis.interfaces.section import Plate, Section, Table, mean_and_sem, p_value
from ruleshift.analysis.wpt import figures
from ruleshift.analysis.wpt.inference import FOLLOW_UP, unsupported
from ruleshift.analysis.wpt.tables import THREE, WITH_GUESSING
from ruleshift.core.wording import count

_TESTS = {
    "mixed ANOVA": "Mixed ANOVAs had task within and schedule between participants, and weighted schedules equally.",
    "one-way ANOVA": "Within each task, schedules were compared by one-way ANOVA.",
    "paired t": "Tasks were compared by two-sided paired t tests.",
    "Welch t": "Two groups of participants were compared by two-sided Welch t tests.",
    FOLLOW_UP: "Simple effects were Welch or paired t tests, corrected for each measure's false discovery rate.",
    "chi-square": "Declarations were compared by χ² without continuity correction.",
    "McNemar": "Since the same people did both tasks, the exact McNemar test is given too.",
}


def wpt_section(results: wpt.WptResults) -> Section:
    section = Section("Weather prediction", notes=[*results.notes, *unsupported(results)])
    section.files = {"wpt_runs": results.runs, "wpt_models": results.models}
    section.files |= {f"wpt_{analysis.__name__}": results.table(analysis) for analysis in wpt.ANALYSES}
    section.methods = [text for text in _methods(results, section.files["wpt_statistical_tests"]) if text]
    section.findings = list(_findings(results, section.files))
    section.tables = [table for table in _tables(results, section.files) if len(table.cells)]
    section.add_differences(results.differences, "wpt_differences")
    section.plates = [
        Plate(
            "wpt_accuracy_and_entropy",
            figures.accuracy_and_entropy(results),
            "Accuracy by task and by schedule, and the entropy of the running model probabilities (Fig. 2). A point "
            "is a run, and a cross the mean with its standard error. The best constant answer is always giving the "
            "commoner weather; the ceiling is what knowing the map scores.",
        ),
        Plate(
            "wpt_learning_curves",
            figures.learning_curves(results),
            "Learning curves: the mean over runs under each schedule, with its standard error.",
        ),
        Plate(
            "wpt_favoured_models",
            figures.favoured_models(results),
            "The model with the most evidence in each run. Guessing means that no learning model beat both a fair "
            "and a biased coin.",
        ),
        Plate(
            "wpt_mean_runs",
            wpt_runs.mean_runs(results),
            "Means over runs of the running model probabilities and their entropy, and of three maps: the true one, "
            "the one that the best learning model ends with, and the answers in the run's second half.",
        ),
        Plate(
            "wpt_single_runs",
            wpt_runs.single_runs(results),
            "The same for the first participants' own runs. Patterns that were not met are blank.",
        ),
    ]
    return section


def _findings(results: wpt.WptResults, files: dict[str, pd.DataFrame]) -> Iterator[str]:
    for (group, task), own in results.counted.groupby(["group", "task"], observed=True):
        favoured = ", ".join(f"{model} in {wins}" for model, wins in own["best_model"].value_counts().items())
        scored = own["declared"].count()
        declared = f" {own['declared'].sum()} of {scored} declared the rule." if scored else ""
        constant = own["best_constant"].mean()
        against = f", where the best constant answer scores {constant:.1%}" if pd.notna(constant) else ""
        yield (
            f"Weather, {task} task, {group}: {mean_and_sem(100 * own['accuracy'], 1, '%')} correct over "
            f"{count(len(own), 'run')}{against}. The favoured model was {favoured}.{declared}"
            f"{results.differences.sentence(group)}"
        )
    tests = files["wpt_statistical_tests"]
    main = tests[(tests["test"] != FOLLOW_UP) & ~tests["effect_of"].str.startswith("schedule,")]
    for (group, measure), own in main.groupby(["group", "measure"], sort=False):
        verdicts: list[str] = []
        differing = own.get("sessions_differ_in", pd.Series("", own.index))
        for settings, alike in own.groupby(differing, sort=False):
            verdicts += map(_verdict, alike.itertuples())
            if settings:
                verdicts.append(f"These sessions differ in {settings}.")
        yield f"{measure.capitalize()}, {group}. {' '.join(verdicts)}"


def _verdict(row: Any) -> str:
    p, corrected = (row.p, "") if pd.isna(row.p_fdr) else (row.p_fdr, "corrected ")
    verdict = "significant" if p < 0.05 else "not significant"
    effect_of = row.effect_of[0].upper() + row.effect_of[1:]
    return f"{effect_of}: {verdict} ({_statistic(row)}, {corrected}p {p_value(p)}; {_effect(row)})."


def _statistic(row: Any) -> str:
    freedom = ", ".join(f"{df:.3g}" if df % 1 else f"{df:.0f}" for df in (row.df1, row.df2) if pd.notna(df))
    return (
        f"{row.statistic}({freedom}) = {row.value:.2f}" if freedom else f"{row.test}, {row.value:.0f} {row.statistic}"
    )


def _effect(row: Any) -> str:
    return f"{row.effect_size} {row.effect:.2f}, 95% interval {row.low:.2f} to {row.high:.2f}"


def _tables(results: wpt.WptResults, files: dict[str, pd.DataFrame]) -> Iterator[Table]:
    def wide(table: pd.DataFrame, rows: list[str], cell: Any) -> pd.DataFrame:
        """A column a schedule, as the paper has them."""
        cells = table.assign(cell=[cell(row) for row in table.itertuples()])
        order = [*results.counted["schedule"].cat.categories, "all"]
        columns = cells.groupby([*rows, "schedule"], sort=False)["cell"].first().unstack(sort=False)
        return columns[[name for name in order if name in columns]].reset_index()

    declared, means, favoured = (files[f"wpt_{name}"] for name in ("declarations", "cell_means", "favoured_models"))
    if declared["scored"].any():
        yield Table(
            "Table 1. Declared the rule, of those scored",
            wide(declared, ["group", "task"], lambda row: f"{row.declared} of {row.scored}"),
        )
    yield Table(
        "Table 2. Accuracy in percent: mean (SEM), n",
        wide(
            means[means["measure"] == "accuracy"],
            ["group", "task"],
            lambda row: f"{100 * row.mean:.2f}" + (f" ({100 * row.sem:.2f})" if row.n > 1 else "") + f", {row.n}",
        ),
    )
    for number, task in ((3, "simple"), (4, "complex")):
        if len(own := favoured[favoured["task"] == task]):
            yield Table(
                f"Table {number}. The {task} task: runs that favour each model (exceedance probability), among the "
                f"paper's {THREE} and {WITH_GUESSING}",
                wide(own, ["group", "among", "model"], lambda row: f"{row.runs} ({row.exceedance:.2f})"),
            )
    tests = files["wpt_statistical_tests"]
    told = {
        "statistic": [_statistic(row) for row in tests.itertuples()],
        "size": [_effect(row) for row in tests.itertuples()],
    }
    shown = ["group", "measure", "effect_of", "n", "statistic", "p", "p_fdr", "size"]
    yield Table("All tests", tests.assign(**told)[shown])
    shown = ["participant", "task", "schedule", "trials", "missed", "accuracy", "best_model", "evidence_over_guessing"]
    yield Table("Runs", results.runs[[*shown, "mean_entropy_bits"]].dropna(axis=1, how="all"))


def _methods(results: wpt.WptResults, tests: pd.DataFrame) -> list[str]:
    prior, learners = results.prior, ", ".join(next(iter(results.fits.values())).runs)
    variant = (
        "The error term used sigmoid(w·x), and the decision noise λ acted on the response alone, so that it and the "
        "learning rate α could each be estimated."
        if results.separate
        else (
            "Their likelihood depends on the learning rate α and the decision noise λ only through the product, "
            "which is reported as the rate."
        )
    )
    return [
        "Accuracy is over all trials of a run, with misses as errors. Responses were described by the dynamic "
        f"logistic regression models of Menghi & Penny ({learners}). {variant} The priors were α = sigmoid(a) and λ = "
        f"{prior.max_noise:g} sigmoid(b), with a and b each Normal({prior.mean:g}, SD {prior.sd:g}). Models were "
        "compared by their evidence, computed by quadrature, with each other and with guessing at chance or with a "
        "constant bias; across participants, by variational random-effects comparison under a flat prior. Entropy is "
        "that of the three strategies' running probabilities, in bits, averaged over answered trials.",
        " ".join(sentence for name, sentence in _TESTS.items() if name in set(tests["test"])),
    ]
