"""The live view of the card-sorting task."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm import NAMES, Filter, Model, builtin_models, fit
from ruleshift.analysis.iohmm.sequences import Floats, Ints
from ruleshift.analysis.live.feeds import Feed
from ruleshift.analysis.wcst.blocks import score_blocks
from ruleshift.analysis.wcst.categories import CATEGORIES, PREFERRED, categorize, in_words
from ruleshift.experiments.wcst.rules import Criterion
from ruleshift.participants.rows import Row

SHOWN = 50  # trials in the raster
REFIT_EVERY = 50  # trials


class Column(NamedTuple):
    trial: int
    rule: str
    correct: bool
    chosen: list[str]
    belief: Floats
    """(F, K), from this trial and earlier ones, by the model of that moment. A refit does not change it."""
    states: Ints
    """(F,): the likeliest, as indices into `NAMES`."""


class WcstView:
    """Making one can take seconds, since it fits the earlier sessions. After that, each trial costs the same."""

    def __init__(self, feed: Feed, models: Mapping[str, Model], background: Executor) -> None:
        self._feed, self._background, self._earlier = feed, background, feed.earlier()
        self.features = [feature for features in feed.dimensions.values() for feature in features]
        self.filter, self.origin = Filter(builtin_models()[feed.species], self.features), "the built-in model"
        if stored := models.get(feed.record["participant"]):
            self._adopt(Filter(stored, self.features), "the stored model")
        elif len(self._earlier):
            self._adopt(Filter(fit(self._earlier), self.features), "the fit to earlier sessions")
        self.filter.predict()  # compiles now, not at the first trial
        self.columns: deque[Column] = deque(maxlen=SHOWN)
        self.scores: list[int] = []
        """Trials to criterion in each kept block that has ended."""
        blocks = score_blocks(self._earlier).query("status == 'kept'") if len(self._earlier) else pd.DataFrame()
        self.earlier_scores = (
            blocks.groupby("session", sort=False)["trials_to_criterion"].mean().tolist() if len(blocks) else []
        )
        self.criterion, self.category = Criterion.parse(feed.species), ""
        self.outcomes: list[int] = []
        self._trials: list[tuple[list[str], bool]] = []
        self._block, self._previous_rule, self._persevering = ("", ""), "", False
        self._refit: Future[Filter] | None = None
        self._refit_at = REFIT_EVERY

    def add(self, row: Row) -> None:
        if (row["rule"], row.get("block", "")) != self._block:
            self.scores, self._previous_rule = self.kept, self._block[0]
            self._block, self.outcomes, self._persevering = (row["rule"], row.get("block", "")), [], True
            self.criterion = Criterion.parse(row["criterion"]) if row.get("criterion") else self.criterion
        chosen = [feature for name in self._feed.dimensions if (feature := row.get(f"chosen_{name}"))]
        self.outcomes.append(correct := row["correct"] == "1")
        self._take_refit()
        self._trials.append((chosen, correct))
        belief = self.filter.update(chosen, correct)
        if self.filter.trials > self.filter.model.lag:
            states = np.array([NAMES.index(name) for name in self.filter.model.labels])[belief.argmax(axis=1)]
            self.columns.append(Column(int(row["trial"]), row["rule"], correct, chosen, belief, states))
            names = np.array([self.features])
            was_rule = (names == self._previous_rule) & self._persevering
            category = CATEGORIES[categorize(states[None], names == row["rule"], was_rule, np.zeros(1, int))[0]]
            self.category, self._persevering = in_words(category), category == "perseveration"
        if len(self._trials) >= self._refit_at and not self._refit:
            self._refit = self._background.submit(self._fit, len(self._trials))
            self._refit_at = len(self._trials) + REFIT_EVERY

    @property
    def kept(self) -> list[int]:
        """`scores`, with the present block's if it has met the criterion. A session's first block is left out."""
        score = self.criterion.trials_before(self.outcomes) if self._previous_rule else None
        return self.scores if score is None else [*self.scores, score]

    @property
    def rules(self) -> list[tuple[str, int, int]]:
        """Each run of one rule in `columns`, with its start and length."""
        runs = [list(run) for _, run in groupby(enumerate(self.columns), lambda pair: pair[1].rule)]
        return [(run[0][1].rule, run[0][0], len(run)) for run in runs]

    @property
    def explored(self) -> list[str]:
        states: list[int] = self.columns[-1].states.tolist() if self.columns else []
        return [name for state, name in sorted(zip(states, self.features, strict=False)) if state <= PREFERRED]

    @property
    def progress(self) -> tuple[int, int]:
        """Correct trials in a row, and among the criterion's latest."""
        streak = len(list(takewhile(bool, reversed(self.outcomes[-self.criterion.in_a_row :]))))
        return streak, sum(self.outcomes[-self.criterion.of_last :])

    @property
    def predictions(self) -> dict[str, float]:
        """The probability that each feature is chosen next, whatever cards come."""
        return dict(zip(self.features, self.filter.predict().tolist(), strict=True))

    def _adopt(self, other: Filter, origin: str) -> None:
        if other.model.names:
            self.filter, self.origin = other, origin

    def _fit(self, count: int) -> Filter:
        trials, record = self._trials[:count], self._feed.record
        table = pd.DataFrame({"trial": range(1, count + 1), "correct": [int(correct) for _, correct in trials]})
        for index, (name, features) in enumerate(self._feed.dimensions.items()):
            table[f"chosen_{name}"] = pd.Categorical([own[index] if own else None for own, _ in trials], features)
        table = table.assign(session=record["session"], rule=self.features[0])
        table = pd.concat([self._earlier[table.columns], table], ignore_index=True) if len(self._earlier) else table
        refitted = Filter(
            fit(table.assign(participant=record["participant"], species=self._feed.species)), self.features
        )
        for trial in trials:
            refitted.update(*trial)
        return refitted

    def _take_refit(self) -> None:
        if self._refit and self._refit.done():
            done, self._refit = self._refit, None
            if not done.exception():  # with no choice yet, there is nothing to fit
                refitted, origin = done.result(), f"the refit at trial {done.result().trials}"
                for trial in self._trials[refitted.trials :]:
                    refitted.update(*trial)
                self._adopt(refitted, origin)
