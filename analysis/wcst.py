"""The card-sorting analysis, from trials to tables."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks import score_blocks
from ruleshift.analysis.categories import CATEGORIES, categorize_trials, count_categories
from ruleshift.analysis.groups import group_labels, listing, sessions_that_differ, split_by
from ruleshift.analysis.iohmm import NAMES, Model, fit_participants, parameter_table
from ruleshift.analysis.progress import Progress, silent
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.errors import RuleshiftError

_BLOCK_COLUMNS = ["participant", "rule", "previous_rule", "length", "trials_to_criterion", *CATEGORIES]


@dataclass
class WcstResults:
    trials: pd.DataFrame
    models: dict[str, Model]
    fitted: bool
    restarts: int
    seed: int
    paths: dict[str, pd.DataFrame]
    """Each participant's Viterbi states, as indices into their model's `labels`."""
    participants: pd.DataFrame
    blocks: pd.DataFrame
    states: pd.DataFrame
    notes: list[str]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        parameters = pd.concat(
            {name: parameter_table(model) for name, model in self.models.items()}, names=["participant"]
        )
        return {
            "wcst_participants": self.participants,
            "wcst_blocks": self.blocks,
            "wcst_states": self.states,
            "wcst_parameters": parameters.reset_index("participant"),
        }


def analyze_wcst(
    trials: pd.DataFrame,
    models: Mapping[str, Model] | None = None,
    criterion: Criterion | str | None = None,
    *,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> WcstResults:
    """Score the blocks, fit each participant's model unless `models` has them, and decode the states.

    `restarts` and `seed` are those of `fit_participants`.
    """
    blocks = score_blocks(trials, criterion)
    names = list(trials["participant"].unique())
    if models is not None and (absent := [name for name in names if name not in models]):
        raise RuleshiftError(
            f"The models file has no model for {listing(absent)}; it has {listing(list(models))}. "
            "Leave out --models to fit them."
        )
    used = (
        fit_participants(trials, restarts=restarts, seed=seed, progress=progress)
        if models is None
        else {name: models[name] for name in names}
    )

    kept = blocks[blocks["status"] == "kept"]
    own_trials, own_blocks = trials.groupby("participant").indices, kept.groupby("participant").indices
    paths, scores, states, counts = {}, [], [], [pd.DataFrame(columns=CATEGORIES, dtype=int)]
    for name in progress("Decoding")(names):
        model = used[name]
        data = model.sequences(trials.iloc[own_trials[name]])
        paths[name] = model.viterbi(data)
        scores.append(
            (model.score(data), model.aic(data), model.bic(data), int(bool(model.names)), int(model.converged))
        )
        states.append(_named_states(paths[name], model))
        if model.names and name in own_blocks:
            counts.append(count_categories(categorize_trials(states[-1], kept.iloc[own_blocks[name]])))
    kept = kept.join(pd.concat(counts).astype("Int64"))

    participants = _participants(trials, blocks).join(
        pd.DataFrame(scores, columns=["loglik", "aic", "bic", "states_named", "converged"])
    )
    return WcstResults(
        trials,
        used,
        models is None,
        restarts,
        seed,
        paths,
        participants,
        kept[[*_BLOCK_COLUMNS, "session", "first_trial", "criterion"]].reset_index(drop=True),
        pd.concat(states).astype("Int8").reset_index(),
        _notes(blocks, participants),
    )


def _named_states(path: pd.DataFrame, model: Model) -> pd.DataFrame:
    """Code a path by `NAMES`. Unnamed states have no code."""
    codes = [NAMES.index(name) for name in model.names] if model.names else [np.nan] * model.states
    return pd.DataFrame(np.array(codes)[path.to_numpy()], path.index, path.columns)


def _participants(trials: pd.DataFrame, blocks: pd.DataFrame) -> pd.DataFrame:
    def joined(values: pd.Series) -> str:
        return " and ".join(values.unique())

    own, kept = (trials.groupby("participant", sort=False), blocks[blocks["status"] == "kept"].groupby("participant"))
    table = own[["species", "source", "agent"]].first()
    table["criterion"] = blocks.groupby("participant")["criterion"].agg(joined)
    table["group"] = group_labels(table, split_by(table["species"], table["criterion"]))
    table["sessions"] = own["session"].nunique()
    table["trials"] = own.size()
    table["accuracy"] = own["correct"].mean()
    table["blocks"] = kept.size().reindex(table.index, fill_value=0)
    table["blocks_unfinished"] = (blocks["status"] == "unfinished").groupby(blocks["participant"]).sum()
    table["mean_trials_to_criterion"] = kept["trials_to_criterion"].mean().astype(float)
    return table.drop(columns="agent").reset_index()


def _notes(blocks: pd.DataFrame, participants: pd.DataFrame) -> list[str]:
    status = blocks["status"].value_counts()
    notes = [
        f"WCST blocks: {status.get('kept', 0)} kept. Left out were {status.get('first', 0)} that open a session, "
        f"and {status.get('unfinished', 0)} that end short of the criterion."
    ]
    if blocks["criterion"].nunique() > 1:
        notes.append(f"The sessions have different criteria ({'; '.join(blocks['criterion'].unique())}).")
    people = participants["participant"]
    for names, remark in (
        (
            sessions_that_differ(blocks, "criterion"),
            "Scores mix sessions with different criteria (--criterion sets one)",
        ),
        (people[participants["blocks"] == 0], "No block was kept, so there is no score"),
        (
            people[participants["states_named"] == 0],
            "The fit does not support the four state names, so states and categories are left empty",
        ),
        (people[participants["converged"] == 0], "The fit did not converge"),
    ):
        if len(names):
            notes.append(f"{remark} for {listing(list(names))}.")
    return notes
