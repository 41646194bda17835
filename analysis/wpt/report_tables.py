"""The tables that the report's page shows for the weather task. Their numbers are those of Menghi & Penny."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from ruleshift.analysis.interfaces.section import Table
from ruleshift.analysis.wpt.conditions import SCHEDULES
from ruleshift.analysis.wpt.inference import statistical_tests
from ruleshift.analysis.wpt.measures import ACCURACY, ENTROPY, EVIDENCE_OVER_GUESSING, MISSED, TRIALS
from ruleshift.analysis.wpt.report_text import contrast_in_words, effect_in_words, statistic_in_words
from ruleshift.analysis.wpt.results import WptResults
from ruleshift.analysis.wpt.tables import ALL_SCHEDULES, THREE, WITH_GUESSING, cell_means, declarations, favoured_models


def tables(results: WptResults) -> list[Table]:
    """Make those of the tables that have rows."""
    found = []
    if results.counted["declared"].notna().any():
        found.append(_declarations(results))
    found.append(_accuracy(results))
    if results.fits:
        found += _favoured_models(results)
    found += [_tests(results), _runs(results)]
    return [table for table in found if len(table.cells)]


def _declarations(results: WptResults) -> Table:
    cells = _by_schedule(results.table(declarations), ["group", "task"], lambda row: f"{row.declared} of {row.scored}")
    return Table("Table 1. Declared the rule, of those scored", cells)


def _accuracy(results: WptResults) -> Table:
    def in_percent(row: Any) -> str:
        error = f" ({100 * row.sem:.2f})" if row.n > 1 else ""
        return f"{100 * row.mean:.2f}{error}, {row.n}"

    means = results.table(cell_means)
    cells = _by_schedule(means[means["measure"] == ACCURACY.id], ["group", "task"], in_percent)
    return Table("Table 2. Accuracy in percent: mean (SEM), n", cells)


def _favoured_models(results: WptResults) -> list[Table]:
    favoured = results.table(favoured_models)
    found = []
    for number, complexity in ((3, "simple"), (4, "complex")):
        rows = favoured[favoured["task"] == complexity]
        if rows.empty:
            continue
        title = (
            f"Table {number}. The {complexity} task: runs that favour each model (exceedance probability), among the "
            f"paper's {THREE} and {WITH_GUESSING}"
        )
        cells = _by_schedule(rows, ["group", "among", "model"], lambda row: f"{row.runs} ({row.exceedance:.2f})")
        found.append(Table(title, cells))
    return found


def _tests(results: WptResults) -> Table:
    tests = results.table(statistical_tests)
    cells = tests.assign(
        effect_of=[contrast_in_words(test) for test in tests.itertuples()],
        statistic=[statistic_in_words(test) for test in tests.itertuples()],
        size=[effect_in_words(test) for test in tests.itertuples()],
    )
    return Table("All tests", cells[["group", "measure", "effect_of", "n", "statistic", "p", "p_fdr", "size"]])


def _runs(results: WptResults) -> Table:
    scores = [TRIALS.id, MISSED.id, ACCURACY.id]
    of_fits = ["best_model", EVIDENCE_OVER_GUESSING.id, ENTROPY.id]
    cells = results.runs.filter(["participant", "task", "schedule", *scores, *of_fits])
    return Table("Runs", cells.dropna(axis=1, how="all"))


def _by_schedule(table: pd.DataFrame, row_keys: list[str], write_cell: Callable[[Any], str]) -> pd.DataFrame:
    """Lay a table out with a column for each schedule, as the paper has them."""
    written = table.assign(cell=[write_cell(row) for row in table.itertuples()])
    wide = written.groupby([*row_keys, "schedule"], sort=False)["cell"].first().unstack(sort=False)
    return wide[[schedule for schedule in (*SCHEDULES, ALL_SCHEDULES) if schedule in wide]].reset_index()
