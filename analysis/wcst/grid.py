"""Cross-validation of the IOHMM-GLM over numbers of states and lags (Goudar et al., Fig. 2b)."""

from dataclasses import dataclass
from itertools import product
from os import PathLike
from typing import Any

import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.computing.jobs import Batch
from ruleshift.analysis.computing.sizes import Sizes, read_sizes
from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.iohmm.folds import Fold, assign_folds
from ruleshift.analysis.iohmm.model import MAX_STATES
from ruleshift.analysis.iohmm.population import MAX_RESTARTS, PAPER_LAG, PAPER_STATES, is_paper_size
from ruleshift.analysis.iohmm.sequences import MAX_LAG, Sequences
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import count, listing
from ruleshift.participants.reading.reader import Paths, Trials, read_task, read_trials

MAX_FOLDS = 100


@dataclass(repr=False)
class Grid(Summarised):
    """The likelihoods of the IOHMM-GLM at each size. `cross_validate` returns it.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each fit, as in cross_validation.csv:

        - `participant`, `group`, `states`, `lag`, `fold`, `restart`: which fit it is.
        - `converged`: 0 if it used up its iterations, and otherwise 1.
        - `train_loglik`, `test_loglik`: in nats a feature choice.
        - `object_train_loglik`, `object_test_loglik`: of the chosen card, predicted from earlier trials, in nats a
          trial. These need card layouts.
        - `object_viterbi_train_loglik`, `object_viterbi_test_loglik`: the same, given the Viterbi states.
    notes : list of str
        Who was left out, anything else that a reader of the table should know, and the `advice`.
    differences : Differences
        The settings in which the sessions differ.
    """

    table: pd.DataFrame
    notes: list[str]
    differences: Differences

    @property
    def summary(self) -> pd.DataFrame:
        """Each likelihood's mean over folds and restarts and then over participants, by `group`, `lag` and `states`."""
        scores = self.table.filter(like="loglik").columns
        by_participant = self.table.groupby(["group", "lag", "states", "participant"])[scores].mean()
        return by_participant.groupby(["group", "lag", "states"]).mean().reset_index()

    @property
    def best(self) -> dict[str, int]:
        """The `states` and `lag` with the highest mean `test_loglik` over all participants, as options of `analyze`."""
        by_participant = self.table.groupby(["states", "lag", "participant"])["test_loglik"].mean()
        states, lag = by_participant.groupby(["states", "lag"]).mean().idxmax()
        return {"states": int(states), "lag": int(lag)}

    @property
    def advice(self) -> str:
        """The options with which `analyze` fits the best size, in words. It is empty if only one size was tried."""
        if self._size_count() == 1:
            return ""
        best = self.best
        advice = (
            f"Over all participants, held-out likelihood was highest with {_size_in_words(**best)}. "
            f"To use that size, run analyze with --states {best['states']} --lag {best['lag']}"
        )
        if is_paper_size(**best):
            return f"{advice}, which is the default."
        return (
            f"{advice}. The analyses of states need three or four states that can be named, which is likeliest with "
            f"the default, --states {PAPER_STATES} --lag {PAPER_LAG}."
        )

    def _size_count(self) -> int:
        return len(self.table[["states", "lag"]].drop_duplicates())

    def _summary(self) -> str:
        participants = count(self.table["participant"].nunique(), "participant")
        return f"{count(self._size_count(), 'size')} on {participants}; the best is {_size_in_words(**self.best)}"

    def _overview(self) -> pd.DataFrame:
        return self.summary[["group", "lag", "states", "train_loglik", "test_loglik"]].round(4)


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
    """Fit the IOHMM-GLM to every participant at every size, and score it on held-out sessions.

    Each fit has an independent random start, and every lag is scored on the same trials. The numbers depend on
    `seed`, and not on `jobs` or `cluster`.

    Parameters
    ----------
    paths : path or list of paths or pandas.DataFrame or Trials
        Studies, logs or trial tables, or card-sorting trials that have been read already.
    out : str or path, optional
        A folder for cross_validation.csv and its figure. With it, a grid that was interrupted goes on where it stopped.
    states : int or str or list of int
        The numbers of hidden states, from 1 to 8, as in 4, "1-5", "2,4" or [2, 4].
    lags : int or str or list of int
        The numbers of trials in a history, from 1 to 5, written like `states`.
    folds : int
        The number of parts that are held out in turn, from 2 to 100. They are made of whole sessions, or are
        contiguous stretches if a participant has fewer sessions than folds.
    restarts : int
        The number of random starts for each participant, size and fold, from 1 to 1,000.
    seed : int
        Fixes the random starts.
    jobs : int, optional
        The number of threads. By default there is one for each core that this process may use.
    cluster : str or path or distributed.deploy.Cluster, optional
        A Dask cluster to work on, or its scheduler's address or file.
    pilots : bool
        Whether to include the studies' pilot sessions.
    same_people : bool
        Whether an ID that is in several studies is one person.
    progress : callable
        Shows how far the work has come. By default nothing is shown.

    Returns
    -------
    Grid
        Every fit's likelihoods, their means, and the best size.
    """
    states = read_sizes("states", states, MAX_STATES)
    lags = read_sizes("lags", lags, MAX_LAG)
    if not 2 <= folds <= MAX_FOLDS:
        raise RuleshiftError(f"folds is {folds}; expected 2 to {MAX_FOLDS}.")
    if not 1 <= restarts <= MAX_RESTARTS:
        raise RuleshiftError(f"restarts is {restarts}; expected 1 to {MAX_RESTARTS}.")
    if not isinstance(paths, pd.DataFrame | Trials):
        paths = read_trials(paths, pilots=pilots, same_people=same_people)
    trials, notes = read_task(paths, "wcst")
    cells, too_short = plan(trials, states, lags, folds, restarts, seed)
    if not cells:
        raise RuleshiftError(f"No participant has enough trials for {folds} folds.")
    groups = group_labels(trials.drop_duplicates("participant").set_index("participant"))
    differences = session_differences(trials, groups)

    with Batch(out, "cross_validation", jobs, cluster, progress) as batch:
        table = pd.DataFrame([row for cell_rows in batch.run(cells) for row in cell_rows])
        table["group"] = table["participant"].map(groups)
        table = differences.beside(table)
        if out is not None:
            from ruleshift.analysis.wcst.figures.grid import likelihoods  # matplotlib takes a while to load.

            batch.write("cross_validation", table, likelihoods(table))

    grid = Grid(table, notes + _notes(table, differences, too_short), differences)
    if grid.advice:
        grid.notes.append(grid.advice)
    return grid


def plan(
    trials: pd.DataFrame, states: list[int], lags: list[int], folds: int, restarts: int, seed: int
) -> tuple[list[Fold], list[str]]:
    """The grid's jobs, and the participants who have too few trials. Every lag scores the same trials."""
    cells = []
    too_short = []
    for name, participant_trials in trials.groupby("participant", sort=False):
        at_each_lag = [Sequences.of(participant_trials, lag, skip=max(lags)) for lag in lags]
        if len(at_each_lag[0].trials) < folds:
            too_short.append(name)
            continue
        assignment = assign_folds(at_each_lag[0], folds)
        for state_count, data, fold in product(states, at_each_lag, range(1, folds + 1)):
            cells.append(Fold(data, assignment, state_count, fold, restarts, seed))
    return cells, too_short


def _size_in_words(states: int, lag: int) -> str:
    return f"{count(states, 'state')} at lag {lag}"


def _notes(table: pd.DataFrame, differences: Differences, too_short: list[str]) -> list[str]:
    notes = []
    if differences.caution:
        notes.append(f"Card sorting: {differences.caution}")
    if too_short:
        notes.append(f"Left out, with too few trials for the folds: {listing(too_short)}.")
    unfinished = (table["converged"] == 0).sum()
    if unfinished:
        notes.append(f"{unfinished} of {len(table)} fits did not converge.")
    without_cards = table[table["object_test_loglik"].isna()] if "object_test_loglik" in table else table
    if not without_cards.empty:
        names = listing(list(without_cards["participant"].unique()))
        notes.append(f"The object-choice model needs choices with card layouts, which are lacking for {names}.")
    return notes
