"""The report's part on the weather task. Table and figure numbers are those of Menghi & Penny."""

import pandas as pd

from ruleshift.analysis.figures import wpt_runs
from ruleshift.analysis.interfaces.section import Plate, Section
from ruleshift.analysis.wpt import figures
from ruleshift.analysis.wpt.analyses import ANALYSES, ANALYSES_OF_FITS
from ruleshift.analysis.wpt.inference import unsupported
from ruleshift.analysis.wpt.report_tables import tables
from ruleshift.analysis.wpt.report_text import findings, methods
from ruleshift.analysis.wpt.results import WptResults

_PAPER = "Menghi, N., & Penny, W. Configural learning depends on task complexity and temporal structure."


def wpt_section(results: WptResults) -> Section:
    """Make the section. Results without fits give the parts that need no model."""
    section = Section(
        "Weather prediction",
        findings=findings(results),
        notes=[*results.notes, *unsupported(results)],
        files=_files(results),
        plates=_plates(results),
        tables=tables(results),
        methods=methods(results),
        references=[_PAPER],
    )
    section.add_differences(results.differences, "wpt_differences")
    return section


def _files(results: WptResults) -> dict[str, pd.DataFrame]:
    files = {"wpt_runs": results.runs}
    analyses = list(ANALYSES)
    if results.fits:
        files["wpt_models"] = results.models
        analyses += ANALYSES_OF_FITS
    for analysis in analyses:
        files[f"wpt_{analysis.__name__}"] = results.table(analysis)
    return files


def _plates(results: WptResults) -> list[Plate]:
    entropy = ", and the entropy of the running model probabilities" if results.fits else ""
    plates = [
        Plate(
            "wpt_accuracy_and_entropy",
            figures.accuracy_and_entropy(results),
            f"Accuracy by task and by schedule{entropy} (Fig. 2). A point is a run, and a cross the mean with its "
            "standard error. The best constant answer is always giving the commoner weather; the ceiling is what "
            "knowing the map scores.",
        ),
        Plate(
            "wpt_learning_curves",
            figures.learning_curves(results),
            "Learning curves: the mean over runs under each schedule, with its standard error.",
        ),
    ]
    if not results.fits:
        return plates
    return [
        *plates,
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
