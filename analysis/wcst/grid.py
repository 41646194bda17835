"""Cross-validation of the IOHMM-GLM over numbers of states and lags (Goudar et al., Fig. 2b)."""

from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import Any

import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.computing.jobs import Batch
from ruleshift.analysis.computing.sizes import Sizes, read_sizes
from ruleshift.analysis.iohmm.folds import Fold, assign_folds
from ruleshift.analysis.iohmm.model import MAX_STATES
from ruleshift.analysis.iohmm.population import MAX_RESTARTS
from ruleshift.analysis.iohmm.sequences import MAX_LAG, Sequences
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import listing
from ruleshift.participants.reading.reader import Paths, Trials, read_task, read_trials

MAX_FOLDS = 100


@dataclass
class Grid:
    table: pd.DataFrame
    """A row a fit, as in cross_validation.csv."""
    notes: list[str]
    differences: Differences

    @property
    def summary(self) -> pd.DataFrame:
        """For each group and model size, the mean over participants of their mean over folds and restarts."""
        scores = self.table.filter(like="loglik").columns
        own = self.table.groupby(["group", "lag", "states", "participant"])[scores].mean()
        return own.groupby(["group", "lag", "states"]).mean().reset_index()


def cross_validate(
    paths: Paths | pd.DataFrame | Trials,
    out: str | PathLike[str] | None = None,
    *,
    states: Sizes = "1-5",
    lags: Sizes = "1-2",
    folds: int = 5,
    restarts: int = 10,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    pilots: bool = False,
    same_people: bool = False,
    progress: Progress = silent,
) -> Grid:
    """Fit every participant at every size from independent random starts, and score held-out sessions.

    `paths` may be WCST trials already read. With `out`, the table and figure are written there, and a grid that
    was interrupted goes on where it stopped. The numbers depend on `seed`, and not on `jobs` or `cluster`.
    """
    states, lags = read_sizes("states", states, MAX_STATES), read_sizes("lags", lags, MAX_LAG)
    for name, value, low, high in (("folds", folds, 2, MAX_FOLDS), ("restarts", restarts, 1, MAX_RESTARTS)):
        if not low <= value <= high:
            raise RuleshiftError(f"{name} is {value}; expected {low} to {high}.")
    if not isinstance(paths, pd.DataFrame | Trials):
        paths = read_trials(paths, pilots=pilots, same_people=same_people)
    trials, notes = read_task(paths, "wcst")
    cells, too_short = plan(trials, states, lags, folds, restarts, seed)
    if not cells:
        raise RuleshiftError(f"No participant has enough trials for {folds} folds.")

    with Batch(out, "cross_validation", jobs, cluster, progress) as batch:
        table = pd.DataFrame([row for rows in batch.run(cells) for row in rows])
        people = trials.drop_duplicates("participant").set_index("participant")
        groups = group_labels(people)
        table["group"] = table["participant"].map(groups)
        differences = session_differences(trials, groups)
        table = differences.beside(table)
        if differences.caution:
            notes.append(f"Card sorting: {differences.caution}")
        if out is not None:
            from ruleshift.analysis.wcst.figures.grid import likelihoods  # matplotlib takes a while to load

            batch.write("cross_validation", table, likelihoods(table))
    return Grid(table, notes + _notes(table, too_short), differences)


def plan(
    trials: pd.DataFrame, states: list[int], lags: list[int], folds: int, restarts: int, seed: int
) -> tuple[list[Fold], list[str]]:
    """The grid's jobs, and the participants who have too few trials. Every lag scores the same trials."""
    cells, too_short = [], []
    for name, own in trials.groupby("participant", sort=False):
        data = [Sequences.of(own, lag, skip=max(lags)) for lag in lags]
        if len(data[0].first) < folds:
            too_short.append(name)
            continue
        assignment = assign_folds(data[0], folds)
        for size, part, fold in product(states, data, range(1, folds + 1)):
            cells.append(Fold(part, assignment, size, fold, restarts, seed))
    return cells, too_short


def _notes(table: pd.DataFrame, too_short: list[str]) -> list[str]:
    notes = [f"Left out, with too few trials for the folds: {listing(too_short)}."] if too_short else []
    if unfinished := (table["converged"] == 0).sum():
        notes.append(f"{unfinished} of {len(table)} fits did not converge.")
    scored = table.reindex(columns=["object_test_loglik"]).notna().all(axis=1)
    if lacking := list(table.loc[~scored, "participant"].unique()):
        notes.append(
            f"The object-choice model needs choices with card layouts, which are lacking for {listing(lacking)}."
        )
    return notes
