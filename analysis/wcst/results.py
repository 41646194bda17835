"""Scoring, fitting and decoding: what every card-sorting analysis starts from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.interfaces.results import Tables
from ruleshift.analysis.iohmm import Model, fit_participants, parameter_table
from ruleshift.analysis.iohmm.sequences import LAPSE
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels, ungrouped
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import listing
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.reader import Paths, Trials, read_task

_BLOCK_COLUMNS = ["participant", "rule", "previous_rule", "length", "trials_to_criterion", *CATEGORIES]
Rows = Iterable[Mapping[str, Any]]
Analysis = Callable[["WcstResults"], pd.DataFrame]


@dataclass(eq=False)
class WcstResults(Tables):
    decoded: dict[str, Decoded]
    seed: int = 0
    restarts: int | None = 0
    """As in `fit_participants`, or None if the models were given."""
    reading_notes: Sequence[str] = ()

    @cached_property
    def ungrouped(self) -> set[str]:
        firsts = pd.concat([own.trials.head(1) for own in self.decoded.values()])
        return ungrouped(firsts, self.participants["group"])

    @cached_property
    def differences(self) -> Differences:
        firsts = pd.concat([own.trials.drop_duplicates("session") for own in self.decoded.values()])
        return session_differences(firsts, self.participants.set_index("participant")["group"])

    @property
    def models(self) -> dict[str, Model]:
        return {name: own.model for name, own in self.decoded.items()}

    @cached_property
    def all_blocks(self) -> pd.DataFrame:
        return pd.concat([own.blocks for own in self.decoded.values()], ignore_index=True)

    @cached_property
    def participants(self) -> pd.DataFrame:
        rows = []
        for name, own in self.decoded.items():
            trials, model, kept = own.trials, own.model, own.blocks.iloc[own.kept_blocks]
            rows.append(
                {
                    "participant": name,
                    **trials.iloc[0].filter(["species", "source", "agent", "group"]),
                    "criterion": " and ".join(own.blocks["criterion"].unique()),
                    "sessions": trials["session"].nunique(),
                    "trials": len(trials),
                    "accuracy": trials["correct"].mean(),
                    "blocks": len(kept),
                    "blocks_unfinished": (own.blocks["status"] == "unfinished").sum(),
                    "mean_trials_to_criterion": kept["trials_to_criterion"].astype(float).mean(),
                    "loglik": model.score(own.data),
                    "aic": model.aic(own.data),
                    "bic": model.bic(own.data),
                    "states_named": int(bool(model.names)),
                    "converged": int(model.converged),
                }
            )
        table = pd.DataFrame(rows)
        return table.assign(group=group_labels(table, table["criterion"])).drop(columns="agent")

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """The kept blocks, with their trials in each category."""
        counts = [
            own.category_counts if own.model.names else np.full((len(own.kept_blocks), len(CATEGORIES)), np.nan)
            for own in self.decoded.values()
        ]
        kept = self.all_blocks[self.all_blocks["status"] == "kept"].reset_index(drop=True)
        kept[list(CATEGORIES)] = pd.DataFrame(np.vstack(counts), dtype="Int64")
        return kept[[*_BLOCK_COLUMNS, "session", "first_trial", "criterion"]]

    @cached_property
    def states(self) -> pd.DataFrame:
        """Each feature's Viterbi state, as an index into `NAMES`; empty where the states have no names."""
        parts = [
            pd.DataFrame(own.states if own.model.names else np.nan, own.data.index, own.data.features, dtype="float32")
            for own in self.decoded.values()
        ]
        return pd.concat(parts).astype("Int8").reset_index()

    @property
    def parameters(self) -> pd.DataFrame:
        tables = {name: parameter_table(model) for name, model in self.models.items()}
        return pd.concat(tables, names=["participant"]).reset_index("participant").reset_index(drop=True)

    @property
    def groups(self) -> list[str]:
        return list(self.participants["group"].unique())

    @property
    def notes(self) -> list[str]:
        status, people = self.all_blocks["status"].value_counts(), self.participants
        notes = [
            *self.reading_notes,
            f"WCST blocks: {status.get('kept', 0)} kept. Left out were {status.get('first', 0)} that open a session, "
            f"and {status.get('unfinished', 0)} that end short of the criterion.",
        ]
        if self.differences.caution:
            notes.append(f"Card sorting: {self.differences.caution}")
        blocks = self.all_blocks
        cut_off = (blocks["status"] == "unfinished") & (blocks["status"].shift(-1, fill_value="first") != "first")
        often = people["participant"].map(cut_off.groupby(blocks["participant"]).sum()) > 0.1 * people["blocks"]
        lapses = np.array([self.restarts == 0 and own.data.lapsed.any() for own in self.decoded.values()])
        for chosen, remark in (
            (
                people["criterion"].str.contains(" and "),
                "Scores mix sessions with different criteria (--criterion sets one)",
            ),
            (people["blocks"] == 0, "No block was kept, so there is no score"),
            (often, "The rule often changed before the criterion was met, so block scores are doubtful"),
            (people["states_named"] == 0, "The fit does not support the four state names, so states are not analysed"),
            (lapses, f"Runs of {LAPSE} or more missed trials were left out of the fit, though not of the scores,"),
            (people["converged"] == 0, "The fit did not converge"),
        ):
            if chosen.any():
                notes.append(f"{remark} for {listing(list(people.loc[chosen, 'participant']))}.")
        return notes


def analyze_wcst(
    trials: Paths | pd.DataFrame | Trials,
    models: Mapping[str, Model] | None = None,
    criterion: Criterion | str | None = None,
    *,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> WcstResults:
    """Score the blocks of studies, logs or trials already read, and fit each participant unless given `models`.

    `restarts` is that of `fit_participants`. `seed` fixes those, and every later resampling and simulation.
    """
    table, notes = read_task(trials, "wcst")
    blocks, names = score_blocks(table, criterion), list(table["participant"].unique())
    if models is not None and (absent := [name for name in names if name not in models]):
        raise RuleshiftError(
            f"The models file has no model for {listing(absent)}; it has {listing(list(models))}. "
            "Leave out --models to fit them."
        )
    used = fit_participants(table, restarts=restarts, seed=seed, progress=progress) if models is None else models
    own_trials, own_blocks = (dict(iter(rows.groupby("participant"))) for rows in (table, blocks))
    decoded = {name: Decoded(own_trials[name], own_blocks[name], used[name]) for name in names}
    return WcstResults(decoded, seed, restarts if models is None else None, notes)


def by_participant(results: WcstResults, rows: Callable[[Decoded], Rows], *, named: bool = True) -> pd.DataFrame:
    """Everyone's `rows` as one table, behind `participant` and `group`. `named` leaves out unnamed states."""
    groups = dict(zip(results.participants["participant"], results.participants["group"], strict=True))
    table = pd.DataFrame(
        {"participant": name, "group": groups[name], **row}
        for name, own in results.decoded.items()
        if own.model.names or not named
        for row in rows(own)
    )
    return table if len(table) else pd.DataFrame(columns=["participant", "group"])
