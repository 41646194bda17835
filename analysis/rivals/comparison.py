"""Which model predicts a participant's card choices best on held-out sessions, and whether it behaves as they do."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.computing.jobs import Batch
from ruleshift.analysis.iohmm import objects
from ruleshift.analysis.iohmm.agent import IohmmPlayer, Tables
from ruleshift.analysis.iohmm.folds import assign_folds, split
from ruleshift.analysis.iohmm.population import attentive, fit_pool
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.rivals.fitting import Fitted, fit_model, with_rivals
from ruleshift.analysis.rivals.kernels import Choices
from ruleshift.analysis.rivals.playing import MEASURES, Design, Player, behaviour, measures, play
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.core.wording import listing
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.reader import Paths, Trials, read_task

FOLDS = 5
FEWEST_CHOICES = 100
PLAYED = 5000  # trials, at least, that each fitted model plays
Models = tuple[type[CardModel], ...]


@dataclass
class Comparison:
    scores: pd.DataFrame
    """Each `model`'s `test_loglik`, in nats a trial over all held-out `trials`, and whether it is the `best`."""
    parameters: pd.DataFrame
    """The `value` of each `parameter` of the rivals, fitted to all of a participant's trials."""
    checks: pd.DataFrame
    """The scores of each such fit when it plays the task, and the participant's own, as the model `observed`."""
    notes: list[str]

    def grouped_as(self, people: pd.DataFrame) -> "Comparison":
        """With each participant's `group` taken from another table."""
        groups = people.set_index("participant")["group"]
        tables = (self.scores, self.parameters, self.checks)
        scores, parameters, checks = (table.assign(group=table["participant"].map(groups)) for table in tables)
        return Comparison(scores, parameters, checks, self.notes)


def compare_models(
    trials: Paths | pd.DataFrame | Trials,
    models: Iterable[type[CardModel]] = (),
    *,
    criterion: Criterion | str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: Any = None,
    progress: Progress = silent,
) -> Comparison:
    """Compare the IOHMM-GLM's object-choice model, its three rivals and any `models` of your own.

    All have the same folds and are scored on the same trials. No fit or prior sees the held-out trials, other
    participants, or the built-in model. `jobs` and `cluster` are those of `cross_validate`.
    """
    table, notes = read_task(trials, "wcst")
    rivals, cells, lacking = with_rivals(models), list[Any](), []
    blocks = dict(iter(score_blocks(table, criterion).groupby("participant")))
    for name, own in table.groupby("participant", sort=False):
        if can_compare(data := Sequences.of(own)):
            cells += [
                *(_Fold(data, rivals, fold) for fold in range(1, FOLDS + 1)),
                _Whole(data, rivals, own, blocks[name], seed),
            ]
        else:
            lacking.append(name)
    found = pd.DataFrame([row for rows in Batch(None, "", jobs, cluster, progress).run(cells) for row in rows])
    if lacking:
        notes.append(
            f"Comparing models needs card layouts with each feature on one card, and {FEWEST_CHOICES} choices, with "
            f"some in each fold; left out for {listing(lacking) if cells else 'everyone'}."
        )
    if not cells:
        columns = ["participant", "group", "model"]
        empty = [pd.DataFrame(columns=[*columns, *own]) for own in (["test_loglik"], ["parameter", "value"], MEASURES)]
        return Comparison(empty[0], empty[1], empty[2], notes)
    people = table.drop_duplicates("participant").set_index("participant")
    groups = group_labels(people)
    found.insert(1, "group", found["participant"].map(groups))
    if caution := session_differences(table, groups).caution:
        notes.append(f"Card sorting: {caution}")
    kinds = {kind: rows.drop(columns="kind").dropna(axis=1, how="all") for kind, rows in found.groupby("kind")}
    scores = (
        kinds["fold"].groupby(["participant", "group", "model"], sort=False)[["loglik", "trials"]].sum().reset_index()
    )
    scores.insert(3, "test_loglik", scores.pop("loglik") / scores["trials"])
    best = scores["test_loglik"] == scores.groupby("participant")["test_loglik"].transform("max")
    checks = found.loc[found["kind"] == "check", ["participant", "group", "model", *MEASURES]]
    scores = scores.assign(trials=scores["trials"].astype(int), best=best.astype(int))
    return Comparison(scores, kinds["parameter"].reset_index(drop=True), checks.reset_index(drop=True), notes)


def can_compare(data: Sequences) -> bool:
    rows = objects.Layouts.of(data).rows
    full_deck = {len(features) for features in data.dimensions.values()} == {data.cards}
    return full_deck and len(rows) >= FEWEST_CHOICES and len(set(assign_folds(data, FOLDS)[rows])) == FOLDS


def held_out(data: Sequences, models: Models, fold: int) -> tuple[dict[str, float], int]:
    """Each model's log-likelihood of one fold's choices when fitted to the others, and the number of those."""
    train, test = split(data, assign_folds(data, FOLDS), fold)
    layouts, iohmm = objects.Layouts.of(test), _fit_iohmm(train)
    inputs = layouts.inputs(iohmm.model, test, "history")
    means = {IohmmPlayer.name: objects.mean_loglik(inputs, layouts.choice, iohmm.coefficients)}
    choices = Choices.of(train), Choices.of(test)
    means |= {model.name: fit_model(model, choices[0]).score(choices[1]) for model in models}
    return {name: mean * len(layouts.rows) for name, mean in means.items()}, len(layouts.rows)


def _about_played(lengths: list[int]) -> list[int]:
    """These sessions over again until there are `PLAYED` trials, or the first of them if there are ten times that."""
    enough = int(np.searchsorted(np.cumsum(lengths), 10 * PLAYED)) + 1
    return lengths[:enough] * -(-PLAYED // sum(lengths))


def _fit_iohmm(data: Sequences) -> objects.ObjectChoice:
    return objects.fit_object_choice(fit_pool([attentive(data)]), data)


@dataclass(frozen=True, eq=False)
class _Fold:
    data: Sequences
    models: Models
    fold: int

    @property
    def key(self) -> str:
        return f"{self.data.participant}:{self.fold}"

    def __call__(self) -> list[dict[str, Any]]:
        logliks, trials = held_out(self.data, self.models, self.fold)
        row = {"participant": self.data.participant, "kind": "fold", "trials": trials}
        return [row | {"model": name, "loglik": loglik} for name, loglik in logliks.items()]


@dataclass(frozen=True, eq=False)
class _Whole:
    """Fits each model to all trials, and has it play sessions like the participant's."""

    data: Sequences
    models: Models
    trials: pd.DataFrame
    blocks: pd.DataFrame
    seed: int

    @property
    def key(self) -> str:
        return f"{self.data.participant}:all"

    def __call__(self) -> list[dict[str, Any]]:
        choices, iohmm, design = Choices.of(self.data), _fit_iohmm(self.data), self._design()
        fits: list[Fitted] = [fit_model(model, choices) for model in self.models]
        players = {IohmmPlayer.name: Player(IohmmPlayer, Tables.of(iohmm.model, iohmm.coefficients))}
        players |= {fit.model.name: Player(fit.model, fit.p) for fit in fits}
        played = play(players, design, random_stream(self.seed, self.data.participant, "checks"), layouts=False)
        scores = pd.concat(
            [measures(self.trials, self.blocks).set_axis(["observed"]), behaviour(played, design.criterion)]
        )
        rows = [{"kind": "check", "model": name, **own} for name, own in scores.to_dict("index").items()]
        for fit in fits:
            rows += [
                {"kind": "parameter", "model": fit.model.name, "parameter": k, "value": v}
                for k, v in fit.parameters.items()
            ]
        return [{"participant": self.data.participant, **row} for row in rows]

    def _design(self) -> Design:
        """The participant's deck, usual criterion, lengths of session, and share of shifts within a dimension."""
        dimensions, shifts = self.data.dimensions, self.blocks.dropna(subset="previous_rule")
        within = sum(shifts["rule"].isin(own) & shifts["previous_rule"].isin(own) for own in dimensions.values())
        lengths = self.trials.groupby("session", sort=False).size().tolist()
        criterion, share = Criterion.parse(self.blocks["criterion"].mode()[0]), (np.sum(within) + 1) / (len(shifts) + 3)
        return Design(self.data.species, dimensions, criterion, _about_played(lengths), share)
