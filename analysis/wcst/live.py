"""The live view of the card-sorting task."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from itertools import groupby, takewhile
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.blocks.scoring import score_blocks
from ruleshift.analysis.interfaces.live_view import LiveView, WatchedSession
from ruleshift.analysis.iohmm import NAMES, Filter, Model, builtin_models, fit, load_models
from ruleshift.analysis.wcst.categories import CATEGORIES, PREFERRED, categorize, in_words
from ruleshift.core.arrays import Floats, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.sessions.reading_back import Row
from ruleshift.participants.wcst.features import features as features_of
from ruleshift.stimuli.cards import DIMENSIONS, SIDES

REFIT_EVERY = 50  # trials


class Column(NamedTuple):
    """One trial of the raster."""

    trial: int
    rule: str
    correct: bool
    chosen: list[str]
    belief: Floats
    """(F, K), from this trial and earlier ones, by the model of that moment. A refit does not change it."""
    states: Ints
    """(F,): the likeliest, as indices into `NAMES`."""


class Progress(NamedTuple):
    """How near a block is to its criterion."""

    criterion: Criterion
    in_a_row: int
    among_last: int


class WcstView(LiveView):
    """Preparing it can take seconds, since it fits the earlier sessions. After that, each trial costs the same."""

    template = Path(__file__).with_name("live.html")
    stylesheet = Path(__file__).with_name("live.css")
    shown = 50

    def __init__(self, session: WatchedSession, model: Model | None, background: Executor) -> None:
        super().__init__(session, model, background)
        self.attempt_cells = ["phase", "rule", "block", "criterion"]
        if session.table is None:
            self._species = session.record["settings"]["species"]
            self._dimensions = {dimension: list(names) for dimension, names in DIMENSIONS.items()}
            self.answer_names = {str(card): side for card, side in enumerate(SIDES, start=1)}
        else:
            self._species = session.table["species"].iloc[0]
            self._dimensions = features_of(pd.concat([session.earlier(), session.table]))
            cards = max(map(len, self._dimensions.values()), default=0)
            self.answer_names = {str(card): f"card {card}" for card in range(1, cards + 1)}
        self.features = [feature for features in self._dimensions.values() for feature in features]

    @staticmethod
    def read_models(path: str | PathLike[str]) -> Mapping[str, Model]:
        return load_models(path)

    def prepare(self) -> None:
        self._earlier = self.session.earlier()
        self.filter = Filter(builtin_models()[self._species], self.features)
        self.origin = "the built-in model"
        if self.model:
            self._adopt(Filter(self.model, self.features), "the stored model")
        elif len(self._earlier):
            with suppress(RuleshiftError):  # sessions that cannot be fitted must not take the page away
                self._adopt(Filter(fit(self._earlier), self.features), "the fit to earlier sessions")
        self.filter.predict()  # compiles now, not at the first trial
        self._trials: list[tuple[list[str], bool]] = []
        self._refit: Future[Filter] | None = None
        self._refit_at = REFIT_EVERY

        self.columns: deque[Column] = deque(maxlen=self.shown)
        self.category = ""
        self.earlier_scores = _session_means(self._earlier)
        self._scores: list[int] = []
        """Trials to criterion in each kept block that has ended."""
        self._criterion = Criterion.parse(self._species)
        self._rule = ""
        self._block = ""
        self._outcomes: list[int] = []
        """Of the present block."""
        self._previous_rule = ""
        self._persevering = False

    def add(self, row: Row) -> None:
        if self._is_new_block(row):
            self._begin_block(row)
        cells = [row.get(f"chosen_{dimension}") for dimension in self._dimensions]
        chosen = [feature for feature in cells if feature]
        correct = row["correct"] == "1"
        self._outcomes.append(correct)
        self._take_refit()
        self._trials.append((chosen, correct))
        belief = self.filter.update(chosen, correct)
        if self.filter.trials > self.filter.model.lag:
            states = np.array([NAMES.index(name) for name in self.filter.model.labels])[belief.argmax(axis=1)]
            self.columns.append(Column(int(row["trial"]), row["rule"], correct, chosen, belief, states))
            self._categorize(states)
        if len(self._trials) >= self._refit_at and not self._refit:
            self._refit = self.background.submit(self._fit, len(self._trials))
            self._refit_at = len(self._trials) + REFIT_EVERY

    def answer_of(self, row: Row) -> str:
        return row.get("choice", "")

    def progress(self, attempt: Row) -> Progress:
        """In the block of this attempt, of which no trial may be in the log yet."""
        if attempt["rule"] and self._is_new_block(attempt):
            return Progress(self._criterion_of(attempt), 0, 0)
        latest_first = reversed(self._outcomes[-self._criterion.in_a_row :])
        in_a_row = len(list(takewhile(bool, latest_first)))
        return Progress(self._criterion, in_a_row, sum(self._outcomes[-self._criterion.of_last :]))

    @property
    def kept(self) -> list[int]:
        """Trials to criterion in each block that has met it. A session's first block is left out."""
        score = self._criterion.trials_before(self._outcomes) if self._previous_rule else None
        return self._scores if score is None else [*self._scores, score]

    @property
    def cells_by_state(self) -> dict[str, list[tuple[int, int, bool]]]:
        """The raster's cells: each one's index in `columns` and in `features`, and whether it was chosen."""
        cells: dict[str, list[tuple[int, int, bool]]] = {name: [] for name in NAMES}
        for x, column in enumerate(self.columns):
            for y, state in enumerate(column.states.tolist()):
                cells[NAMES[state]].append((x, y, self.features[y] in column.chosen))
        return cells

    @property
    def rules(self) -> list[tuple[str, int, int]]:
        """Each run of one rule in `columns`, with its start and length."""
        runs = []
        start = 0
        for rule, columns in groupby(self.columns, lambda column: column.rule):
            length = len(list(columns))
            runs.append((rule, start, length))
            start += length
        return runs

    @property
    def explored(self) -> list[str]:
        """The features in persist, and then those in preferred."""
        if not self.columns:
            return []
        by_state = sorted(zip(self.columns[-1].states.tolist(), self.features, strict=True))
        return [feature for state, feature in by_state if state <= PREFERRED]

    @property
    def predictions(self) -> dict[str, float]:
        """The probability that each feature is chosen next, whatever cards come."""
        return dict(zip(self.features, self.filter.predict().tolist(), strict=True))

    def _is_new_block(self, row: Row) -> bool:
        return row["rule"] != self._rule or row.get("block", "") != self._block

    def _criterion_of(self, row: Row) -> Criterion:
        return Criterion.parse(row["criterion"]) if row.get("criterion") else self._criterion

    def _begin_block(self, row: Row) -> None:
        self._scores = self.kept
        self._previous_rule = self._rule
        self._rule = row["rule"]
        self._block = row.get("block", "")
        self._criterion = self._criterion_of(row)
        self._outcomes = []
        self._persevering = True

    def _categorize(self, states: Ints) -> None:
        features = np.array([self.features])
        was_rule = (features == self._previous_rule) & self._persevering
        (index,) = categorize(states[None], features == self._rule, was_rule, np.zeros(1, int))
        self.category = in_words(CATEGORIES[index])
        self._persevering = CATEGORIES[index] == "perseveration"

    def _adopt(self, other: Filter, origin: str) -> None:
        """A model whose states have no names cannot be drawn."""
        if other.model.names:
            self.filter = other
            self.origin = origin

    def _fit(self, count: int) -> Filter:
        """Fit the earlier sessions and this one's first `count` trials, and filter those trials."""
        trials = self._trials[:count]
        record = self.session.record
        table = pd.DataFrame({"trial": range(1, count + 1), "correct": [int(correct) for _, correct in trials]})
        for index, (dimension, features) in enumerate(self._dimensions.items()):
            choices = [chosen[index] if chosen else None for chosen, _ in trials]
            table[f"chosen_{dimension}"] = pd.Categorical(choices, features)
        table = table.assign(session=record["session"], rule=self.features[0])  # the model does not use the rule
        if len(self._earlier):
            table = pd.concat([self._earlier[table.columns], table], ignore_index=True)
        model = fit(table.assign(participant=record["participant"], species=self._species))
        refitted = Filter(model, self.features)
        for trial in trials:
            refitted.update(*trial)
        return refitted

    def _take_refit(self) -> None:
        refit = self._refit
        if not (refit and refit.done()):
            return
        self._refit = None
        if refit.exception():  # with no choice yet, there is nothing to fit
            return
        refitted = refit.result()
        origin = f"the refit at trial {refitted.trials}"
        for trial in self._trials[refitted.trials :]:
            refitted.update(*trial)
        self._adopt(refitted, origin)


def _session_means(trials: pd.DataFrame) -> list[float]:
    """Each session's mean trials to criterion."""
    if trials.empty:
        return []
    kept = score_blocks(trials).query("status == 'kept'")
    return list(kept.groupby("session", sort=False)["trials_to_criterion"].mean())
