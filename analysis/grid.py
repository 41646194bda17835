"""Cross-validation of the IOHMM-GLM over numbers of states and lags (Goudar et al., Fig. 2b)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ruleshift.analysis.groups import group_labels, listing
from ruleshift.analysis.iohmm.folds import Fold, assign_folds
from ruleshift.analysis.iohmm.model import MAX_STATES
from ruleshift.analysis.iohmm.population import MAX_RESTARTS
from ruleshift.analysis.iohmm.sequences import MAX_LAG, Sequences
from ruleshift.analysis.jobs import run_jobs, workers
from ruleshift.analysis.progress import Progress, silent
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.reader import Paths, read_trials
from ruleshift.participants.sheet import write_table

MAX_FOLDS = 100
Sizes = int | str | Iterable[int]


@dataclass
class Grid:
    table: pd.DataFrame
    """A row a fit, as in cross_validation.csv."""
    notes: list[str]

    @property
    def summary(self) -> pd.DataFrame:
        """For each group and model size, the mean over participants of their mean over folds and restarts."""
        scores = self.table.filter(like="loglik").columns
        own = self.table.groupby(["group", "lag", "states", "participant"])[scores].mean()
        return own.groupby(["group", "lag", "states"]).mean().reset_index()


def cross_validate(
    paths: Paths | pd.DataFrame,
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
    progress: Progress = silent,
) -> Grid:
    """Fit every participant at every size from independent random starts, and score held-out sessions.

    `paths` may be WCST trials already read. With `out`, the table and figure are written there, and a grid that
    was interrupted goes on where it stopped. The numbers depend on `seed`, and not on `jobs` or `cluster`.
    """
    states, lags = _sizes("states", states, MAX_STATES), _sizes("lags", lags, MAX_LAG)
    for name, value, low, high in (("folds", folds, 2, MAX_FOLDS), ("restarts", restarts, 1, MAX_RESTARTS)):
        if not low <= value <= high:
            raise RuleshiftError(f"{name} is {value}; expected {low} to {high}.")
    trials, notes = (paths, []) if isinstance(paths, pd.DataFrame) else _read(paths, pilots)
    cells, too_short = plan(trials, states, lags, folds, restarts, seed)
    if not cells:
        raise RuleshiftError(f"No participant has enough trials for {folds} folds.")

    journal = None if out is None else Path(out, ".cross_validation.jsonl")
    if journal:
        (journal.parent / "figures").mkdir(parents=True, exist_ok=True)
    with workers(jobs, cluster) as executor:
        table = pd.DataFrame([row for rows in run_jobs(cells, executor, journal, progress) for row in rows])
    people = trials.drop_duplicates("participant").set_index("participant")
    table["group"] = table["participant"].map(group_labels(people))

    grid = Grid(table, notes + _notes(table, too_short))
    if journal:
        _write(grid, journal.parent)
        journal.unlink()
    return grid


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


def _read(paths: Paths, pilots: bool) -> tuple[pd.DataFrame, list[str]]:
    trials = read_trials(paths, pilots=pilots)
    if trials.wcst.empty:
        raise RuleshiftError("Cross-validation is for the card-sorting task, and these data have none of its trials.")
    return trials.wcst, trials.notes


def _sizes(name: str, given: Sizes, most: int) -> list[int]:
    """Read 4, [1, 4], '1-5' or '1,3-4'."""
    text = ",".join(map(str, given)) if not isinstance(given, str) and isinstance(given, Iterable) else str(given)
    sizes: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})\s*(?:[-–]\s*(\d{1,3})\s*)?", part)
        if not (match and 1 <= int(match[1]) <= int(match[2] or match[1]) <= most):
            raise RuleshiftError(f"{name} is {text!r}; expected numbers from 1 to {most}, as in 2 or 1-3 or 1,3.")
        sizes.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(sizes)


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


def _write(grid: Grid, out: Path) -> None:
    from ruleshift.analysis.figures import grid as figures  # matplotlib takes a while to load
    from ruleshift.analysis.figures.style import save

    write_table(grid.table, out / "cross_validation.csv")
    save(figures.likelihoods(grid.table), out / "figures" / "cross_validation")
