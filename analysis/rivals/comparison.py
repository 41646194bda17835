"""Which model predicts a participant's card choices best on held-out sessions, and whether it behaves as they do."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.computing.jobs import Job, run_jobs, workers
from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.iohmm.agent import IohmmPlayer
from ruleshift.analysis.iohmm.folds import assign_folds, split
from ruleshift.analysis.iohmm.model import check_states
from ruleshift.analysis.iohmm.objects import Layouts, mean_loglik
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.rivals.checks import PredictiveCheck
from ruleshift.analysis.rivals.fitting import fit_iohmm, fit_model, with_rivals
from ruleshift.analysis.rivals.kernels import Choices
from ruleshift.analysis.rivals.playing import MEASURES
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import count, listing
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.reader import Paths, Trials, read_task

FOLDS = 5
FEWEST_CHOICES = 100
Models = tuple[type[CardModel], ...]
_KEYS = ["participant", "group", "model"]


@dataclass(repr=False)
class Comparison(Summarised):
    """How well each model predicts each participant's card choices. `compare_models` returns it.

    Each table starts with the columns `participant`, `group` and `model`. The IOHMM-GLM's name is "iohmm".

    Parameters
    ----------
    scores : pandas.DataFrame
        A row for each participant and model. `test_loglik` is the log-likelihood of the chosen card in nats a trial,
        over all held-out `trials`. `best` is 1 for the participant's best model, and otherwise 0.
    parameters : pandas.DataFrame
        The `value` of each `parameter` of the rivals, fitted to all of a participant's trials.
    checks : pandas.DataFrame
        The `trials_to_criterion`, `perseverative_errors_per_100` (trials) and `accuracy` (0 to 1) of each such fit
        when it plays the task. The participant's own scores are under the model "observed".
    notes : list of str
        Who was left out, and anything else that a reader of the tables should know.
    states : int
        The IOHMM-GLM's number of states.
    lag : int
        The IOHMM-GLM's lag, in trials.
    """

    scores: pd.DataFrame
    parameters: pd.DataFrame
    checks: pd.DataFrame
    notes: list[str]
    states: int = 4
    lag: int = 1

    def grouped_as(self, people: pd.DataFrame) -> "Comparison":
        """Take each participant's group from another table.

        Parameters
        ----------
        people : pandas.DataFrame
            A row a participant, with the columns `participant` and `group`.

        Returns
        -------
        Comparison
            A copy, with those groups in each table.
        """
        groups = people.set_index("participant")["group"]

        def regrouped(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(group=table["participant"].map(groups))

        return replace(
            self, scores=regrouped(self.scores), parameters=regrouped(self.parameters), checks=regrouped(self.checks)
        )

    def _summary(self) -> str:
        if self.scores.empty:
            return "no participant could be compared"
        means = self.scores.groupby("model")["test_loglik"].mean()
        participants = count(self.scores["participant"].nunique(), "participant")
        return f"{count(len(means), 'model')} on {participants}; the best on average is {means.idxmax()}"

    def _overview(self) -> pd.DataFrame:
        by_model = self.scores.groupby(["group", "model"], as_index=False)
        table = by_model.agg(test_loglik=("test_loglik", "mean"), best_for=("best", "sum"))
        return table.sort_values(["group", "test_loglik"], ascending=[True, False]).round(3)


def compare_models(
    trials: Paths | pd.DataFrame | Trials,
    models: Iterable[type[CardModel]] = (),
    *,
    states: int = 4,
    lag: int = 1,
    criterion: Criterion | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Comparison:
    """Compare the IOHMM-GLM's model of card choices with its three rivals, and with any models of your own.

    All have the same five folds and are scored on the same trials. No fit or prior sees the held-out trials, other
    participants, or the built-in model. A participant needs 100 choices among cards that show each feature once.

    Parameters
    ----------
    trials : path or list of paths or pandas.DataFrame or Trials
        Studies, logs or trial tables, or card-sorting trials that have been read already.
    models : iterable of subclasses of CardModel
        Models to compare beside the built-in ones.
    states : int
        The IOHMM-GLM's number of hidden states, from 1 to 8.
    lag : int
        The IOHMM-GLM's trials of history, from 1 to 5. Every model learns from the first `lag` trials of a session,
        and none is scored on them.
    criterion : str or Criterion, optional
        Scores the blocks of the predictive checks by "human", "monkey", or a criterion like "5 or 8 of 10". By
        default each session has its own.
    seed : int
        Fixes the predictive checks.
    jobs : int, optional
        The number of threads. By default there is one for each core that this process may use.
    cluster : str or path or distributed.deploy.Cluster, optional
        A Dask cluster to work on, or its scheduler's address or file.
    progress : callable
        Shows how far the work has come. By default nothing is shown.

    Returns
    -------
    Comparison
        The held-out scores, the rivals' parameters and the predictive checks.
    """
    check_states(states)
    table, notes = read_task(trials, "wcst")
    rivals = with_rivals(models)
    blocks = dict(iter(score_blocks(table, criterion).groupby("participant")))

    work: list[Job] = []
    left_out = []
    for name, participant_trials in table.groupby("participant", sort=False):
        data = Sequences.of(participant_trials, lag)
        if can_compare(data):
            work += [_HeldOutFold(data, rivals, fold, states) for fold in range(1, FOLDS + 1)]
            work.append(PredictiveCheck(data, rivals, participant_trials, blocks[name], states, seed))
        else:
            left_out.append(name)
    with workers(jobs, cluster) as executor:
        results = run_jobs(work, executor, progress=progress)

    groups = group_labels(table.drop_duplicates("participant").set_index("participant"))
    if left_out:
        notes.append(
            f"Comparing models needs card layouts with each feature on one card, and {FEWEST_CHOICES} choices, with "
            f"some in each fold; left out for {listing(left_out) if work else 'everyone'}."
        )
    caution = session_differences(table, groups).caution
    if work and caution:
        notes.append(f"Card sorting: {caution}")

    def collect(kind: str, columns: Iterable[str]) -> pd.DataFrame:
        rows = [row for result in results for row in result.get(kind, [])]
        collected = pd.DataFrame(rows, columns=["participant", "model", *columns])
        collected.insert(1, "group", collected["participant"].map(groups))
        return collected

    scores = _sum_over_folds(collect("folds", ["loglik", "trials"]))
    parameters = collect("parameters", ["parameter", "value"])
    return Comparison(scores, parameters, collect("checks", MEASURES), notes, states, lag)


def can_compare(data: Sequences) -> bool:
    """Whether a participant has a full deck on the table, and enough choices, with some in every fold."""
    scored_rows = Layouts.of(data).rows
    is_full_deck = all(len(features) == data.cards for features in data.dimensions.values())
    if not is_full_deck or len(scored_rows) < FEWEST_CHOICES:
        return False
    return len(set(assign_folds(data, FOLDS)[scored_rows])) == FOLDS


def held_out(data: Sequences, models: Models, fold: int, states: int = 4) -> tuple[dict[str, float], int]:
    """Each model's log-likelihood of one fold's choices when it is fitted to the other folds, and their number."""
    train, test = split(data, assign_folds(data, FOLDS), fold)
    iohmm = fit_iohmm(train, states)
    layouts = Layouts.of(test)
    inputs = layouts.inputs(iohmm.model, test, "history")
    mean_logliks = {IohmmPlayer.name: mean_loglik(inputs, layouts.choice, iohmm.coefficients)}

    train_choices = Choices.of(train)
    test_choices = Choices.of(test)
    for model in models:
        mean_logliks[model.name] = fit_model(model, train_choices).score(test_choices)
    choices = len(layouts.rows)
    return {name: mean * choices for name, mean in mean_logliks.items()}, choices


@dataclass(frozen=True, eq=False)
class _HeldOutFold:
    """A job that scores every model on one fold of one participant."""

    data: Sequences
    models: Models
    fold: int
    states: int

    @property
    def key(self) -> str:
        return f"{self.data.participant}:{self.fold}"

    def __call__(self) -> dict[str, list[dict[str, Any]]]:
        logliks, trials = held_out(self.data, self.models, self.fold, self.states)
        rows = [
            {"participant": self.data.participant, "model": name, "loglik": loglik, "trials": trials}
            for name, loglik in logliks.items()
        ]
        return {"folds": rows}


def _sum_over_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """The table `Comparison.scores`, from each fold's summed `loglik` and its number of `trials`."""
    totals = folds.groupby(_KEYS, sort=False)[["loglik", "trials"]].sum().reset_index()
    test_loglik = (totals["loglik"] / totals["trials"]).astype(float)
    highest = test_loglik.groupby(totals["participant"]).transform("max")
    is_best = test_loglik == highest
    return totals[_KEYS].assign(test_loglik=test_loglik, trials=totals["trials"].astype(int), best=is_best.astype(int))
