"""The report's part on the weather task."""

from ruleshift.analysis.figures import wpt as figures
from ruleshift.analysis.report.section import Plate, Section, Table, count, mean_and_sem
from ruleshift.analysis.wpt import WptResults


def wpt_section(results: WptResults) -> Section:
    runs, prior, section = (
        results.runs,
        results.prior,
        Section("Weather prediction", notes=results.notes, files=results.tables),
    )
    for group, members in runs.groupby("group", sort=False):
        for task in figures.tasks_in(members):
            own = members[members["task"] == task]
            favoured = ", ".join(f"{model} in {wins}" for model, wins in own["best_model"].value_counts().items())
            section.findings.append(
                f"Weather, {task} task, {group}: {mean_and_sem(100 * own['accuracy'], 1, '%')} correct over "
                f"{count(len(own), 'run')}. The favoured model was {favoured}."
            )
    section.plates = [
        Plate(
            "wpt_learning_curves",
            figures.learning_curves(results),
            "Learning curves: the mean over runs, with its standard error. The dotted line is what always giving the "
            "commoner weather scores. The dashed line, where the map is known, is what knowing it scores.",
        ),
        Plate(
            "wpt_favoured_models",
            figures.favoured_models(results),
            "The model with the most evidence in each run. Guessing means that no learning model beat a fair or a "
            "biased coin.",
        ),
    ]
    shown = ["participant", "task", "schedule", "trials", "missed", "accuracy", "best_model", "evidence_over_guessing"]
    section.tables = [Table("Runs", runs[[*shown, "mean_entropy_bits"]].dropna(axis=1, how="all"))]
    section.methods = [
        "Accuracy is over all trials of a run, with misses as errors. Responses were described by the configural, "
        "rule and mixed dynamic logistic regression models (Menghi & Penny, Configural learning depends on task "
        "complexity and temporal structure). Their likelihood depends on the learning rate α and the decision noise "
        "λ only through the product, which is reported as the rate. The priors were α = sigmoid(a) and λ = "
        f"{prior.max_noise:g} sigmoid(b), with a and b each Normal({prior.mean:g}, SD {prior.sd:g}). Models were "
        "compared by their evidence, computed by quadrature, with each other and with guessing at chance or with a "
        "constant bias. Entropy is that of the three models' running probabilities, in bits, averaged over answered "
        "trials."
    ]
    return section
