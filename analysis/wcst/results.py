"""Scoring, fitting and decoding: what every card-sorting analysis starts from.

The model's modules are imported only where a model is used, so that scores alone do not wait for numba.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.criteria import session_differences
from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels
from ruleshift.analysis.wcst.categories import CATEGORIES
from ruleshift.analysis.wcst.notes import result_notes
from ruleshift.analysis.wcst.scored import Scored
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.wording import listing
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.reading.reader import Paths, Trials, read_task

if TYPE_CHECKING:
    from ruleshift.analysis.iohmm import Model
    from ruleshift.analysis.rivals import Comparison
    from ruleshift.analysis.wcst.decoded import Decoded

Rows = Iterable[Mapping[str, Any]]
Analysis = Callable[["WcstResults"], pd.DataFrame]


class Fitting(NamedTuple):
    """How the models were fitted. The fields are options of `fit_participants`, and default to the paper's size."""

    states: int = 4
    lag: int = 1
    restarts: int = 0


class WcstResults(Results):
    """Each participant's scored blocks and model, as `analyze_wcst` returns them. Every analysis takes this.

    Parameters
    ----------
    trials : pandas.DataFrame
        The checked trial table.
    all_blocks : pandas.DataFrame
        Every block, kept or not, from `score_blocks`.
    models : dict of str to Model, optional
        Each participant's model. Without them there are only the scores that need no model.
    fitting : Fitting, optional
        The ``states``, ``lag`` and ``restarts`` with which the models were fitted. It is None if they were given.
    seed : int
        Fixes every resampling and simulation.
    reading_notes : sequence of str
        What was left out in reading, and why.

    Attributes
    ----------
    has_models : bool
        Whether there are models, fitted or given.
    comparison : Comparison or None
        The comparison with rival models, where `analyze` made one.
    """

    def __init__(
        self,
        trials: pd.DataFrame,
        all_blocks: pd.DataFrame,
        models: Mapping[str, "Model"] | None = None,
        fitting: Fitting | None = None,
        seed: int = 0,
        reading_notes: Sequence[str] = (),
    ) -> None:
        super().__init__("wcst", trials, seed, reading_notes)
        self.all_blocks = all_blocks
        self.fitting = fitting
        self.has_models = models is not None
        self.comparison: Comparison | None = None
        self._models = models

    @cached_property
    def scored(self) -> dict[str, Scored]:
        """Each participant's trials and blocks, by ID."""
        blocks = dict(iter(self.all_blocks.groupby("participant")))
        return {name: Scored(trials, blocks[name]) for name, trials in self.trials.groupby("participant", sort=False)}

    @property
    def models(self) -> dict[str, "Model"]:
        """Each participant's model, by ID."""
        if self._models is None:
            raise RuleshiftError("This needs a model of each participant, and none was fitted. Leave out fit=False.")
        return {name: self._models[name] for name in self.scored}

    @cached_property
    def decoded(self) -> dict[str, "Decoded"]:
        """Each participant's trials, blocks and decoded states, by ID."""
        models = self.models
        from ruleshift.analysis.wcst.decoded import Decoded

        return {name: Decoded(scored.trials, scored.blocks, models[name]) for name, scored in self.scored.items()}

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """A row for each ``participant``, with their ``group``."""
        return self._scored_participants[["participant", "group"]]

    @cached_property
    def differences(self) -> Differences:
        """The settings in which the sessions differ, the criterion among them."""
        return session_differences(self.trials, self.conditions.set_index("participant")["group"])

    @cached_property
    def participants(self) -> pd.DataFrame:
        """A row for each participant.

        The columns are ``participant``, ``species``, ``source``, ``group``, ``criterion``, the numbers of
        ``sessions`` and ``trials``, ``accuracy``, the numbers of kept ``blocks`` and of ``blocks_unfinished``, and
        ``mean_trials_to_criterion``. With models there are also ``loglik`` (the total, in nats), ``aic``, ``bic``,
        ``states_named`` and ``converged``.
        """
        table = self._scored_participants
        if not self.has_models:
            return table
        fits = pd.DataFrame(map(_fit_statistics, self.decoded.values()))
        place = table.columns.get_loc("mean_trials_to_criterion") + 1
        return pd.concat([table.iloc[:, :place], fits, table.iloc[:, place:]], axis=1)

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """A row for each kept block.

        The columns are ``participant``, ``rule``, ``previous_rule``, ``length``, ``trials_to_criterion``,
        ``session``, ``first_trial`` and ``criterion``. With models there is also the number of trials in each of the
        six categories, which is empty where the states have no names.
        """
        kept = self.all_blocks[self.all_blocks["status"] == "kept"].reset_index(drop=True)
        parts = [kept[["participant", "rule", "previous_rule", "length", "trials_to_criterion"]]]
        if self.has_models:
            counts = np.vstack([_category_counts(decoded) for decoded in self.decoded.values()])
            parts.append(pd.DataFrame(counts, columns=list(CATEGORIES), dtype="Int64"))
        parts.append(kept[["session", "first_trial", "criterion"]])
        return pd.concat(parts, axis=1)

    @cached_property
    def states(self) -> pd.DataFrame:
        """A row for each modelled trial, with ``participant``, ``session``, ``trial`` and a column for each feature.

        That holds the Viterbi state: 0 is persist, 1 preferred, 2 random and 3 avoid. It is empty where the states
        have no names.
        """
        parts = []
        for decoded in self.decoded.values():
            states = decoded.states if decoded.model.names else np.nan
            parts.append(pd.DataFrame(states, decoded.data.index, decoded.data.features, dtype="float32"))
        return pd.concat(parts).astype("Int8").reset_index()

    @property
    def parameters(self) -> pd.DataFrame:
        """Each ``participant``'s rows of `iohmm.parameter_table`."""
        from ruleshift.analysis.iohmm import parameter_table

        tables = {name: parameter_table(model) for name, model in self.models.items()}
        return pd.concat(tables, names=["participant"]).reset_index("participant").reset_index(drop=True)

    @property
    def notes(self) -> list[str]:
        """Sentences on what was left out, and on whose scores or fits are doubtful."""
        return [*self.reading_notes, *result_notes(self)]

    @cached_property
    def _scored_participants(self) -> pd.DataFrame:
        table = pd.DataFrame(map(_participant_row, self.scored.values()))
        return table.assign(group=group_labels(table, table["criterion"])).drop(columns="agent")

    def _summary(self) -> str:
        return super()._summary() + ("" if self.has_models else ", without models")

    def _overview(self) -> pd.DataFrame:
        shown = ["participant", "group", "trials", "accuracy", "blocks", "mean_trials_to_criterion"]
        return self._scored_participants[shown].round(3)


def analyze_wcst(
    trials: Paths | pd.DataFrame | Trials,
    models: Mapping[str, "Model"] | None = None,
    criterion: Criterion | str | None = None,
    *,
    fit: bool = True,
    states: int | None = None,
    lag: int | None = None,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> WcstResults:
    """Score each participant's blocks, and fit their model.

    Parameters
    ----------
    trials : path or list of paths or pandas.DataFrame or Trials
        Studies, logs or trial tables, or trials that were read already.
    models : dict of str to Model, optional
        Each participant's model, to use in place of fitting.
    criterion : str or Criterion, optional
        Scores every session by ``"human"``, ``"monkey"`` or one like ``"5 or 8 of 10"``. By default a session has
        the criterion in its log, and a bare table its species'.
    fit : bool
        If false, no model is fitted. The results then serve `learning_speed`, `learning_distribution`,
        `standard_scores`, `response_times`, `side_bias` and the tests of those scores.
    states : int, optional
        The number of hidden states, 4 by default. Only 3 or 4 states can be named.
    lag : int, optional
        The number of earlier trials that the model sees, 1 by default.
    restarts : int
        If above 0, each participant is fitted alone, and the best of this many random starts is kept.
    seed : int
        Fixes the random starts, and every later resampling and simulation.
    progress : callable
        Shows the progress of each stage.

    Returns
    -------
    WcstResults
        What each analysis in `ruleshift.analysis.wcst` takes.
    """
    size = {name: value for name, value in (("states", states), ("lag", lag)) if value is not None}
    _check_fitting_options(models is not None, fit, list(size), restarts)
    table, notes = read_task(trials, "wcst")
    blocks = score_blocks(table, criterion)
    fitting = None
    if models is not None:
        _check_everyone_has_a_model(table, models)
    elif fit:
        from ruleshift.analysis.iohmm import fit_participants

        fitting = Fitting(**size, restarts=restarts)
        models = fit_participants(table, fitting.states, fitting.lag, restarts=restarts, seed=seed, progress=progress)
    return WcstResults(table, blocks, models, fitting, seed, notes)


def by_participant(results: WcstResults, rows: Callable[["Decoded"], Rows], *, named: bool = True) -> pd.DataFrame:
    """Everyone's `rows` as one table, behind `participant` and `group`. `named` leaves out unnamed states."""
    included = {name: decoded for name, decoded in results.decoded.items() if decoded.model.names or not named}
    return _stack(results, included, rows)


def scores_by_participant(results: WcstResults, rows: Callable[[Scored], Rows]) -> pd.DataFrame:
    """Like `by_participant`, for rows that need no model."""
    return _stack(results, results.scored, rows)


def _stack(results: WcstResults, participants: Mapping[str, Any], rows: Callable[[Any], Rows]) -> pd.DataFrame:
    groups = dict(zip(results.conditions["participant"], results.conditions["group"], strict=True))
    records = []
    for name, participant in participants.items():
        records += [{"participant": name, "group": groups[name], **row} for row in rows(participant)]
    return pd.DataFrame(records) if records else pd.DataFrame(columns=["participant", "group"])


def _check_fitting_options(has_models: bool, fit: bool, size_options: list[str], restarts: int) -> None:
    if has_models and size_options:
        raise RuleshiftError(
            f"--{size_options[0]} cannot go with --models, since stored models keep the size that they were fitted "
            "with. Leave out one of the two."
        )
    if not fit and (has_models or size_options or restarts):
        raise RuleshiftError("fit=False uses no model, so it cannot go with models, states, lag or restarts.")


def _check_everyone_has_a_model(trials: pd.DataFrame, models: Mapping[str, "Model"]) -> None:
    absent = [name for name in trials["participant"].unique() if name not in models]
    if absent:
        raise RuleshiftError(
            f"The models file has no model for {listing(absent)}; it has {listing(list(models))}. "
            "Leave out --models to fit them."
        )


def _participant_row(scored: Scored) -> dict[str, Any]:
    trials = scored.trials
    kept = scored.blocks.iloc[scored.kept_blocks]
    return {
        **trials.iloc[0].filter(["participant", "species", "source", "agent", "group"]),
        "criterion": " and ".join(scored.blocks["criterion"].unique()),
        "sessions": trials["session"].nunique(),
        "trials": len(trials),
        "accuracy": trials["correct"].mean(),
        "blocks": len(kept),
        "blocks_unfinished": (scored.blocks["status"] == "unfinished").sum(),
        "mean_trials_to_criterion": kept["trials_to_criterion"].astype(float).mean(),
    }


def _fit_statistics(decoded: "Decoded") -> dict[str, float]:
    model = decoded.model
    return {
        "loglik": model.score(decoded.data),
        "aic": model.aic(decoded.data),
        "bic": model.bic(decoded.data),
        "states_named": int(bool(model.names)),
        "converged": int(model.converged),
    }


def _category_counts(decoded: "Decoded") -> Any:
    if decoded.model.names:
        return decoded.category_counts
    return np.full((len(decoded.kept_blocks), len(CATEGORIES)), np.nan)
