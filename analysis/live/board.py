"""All that the page knows of one session, kept up to date from its feed."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.analysis.live.answers import Answers
from ruleshift.analysis.live.feeds import Feed
from ruleshift.analysis.live.gaze import GazeView
from ruleshift.analysis.live.recorded import RecordedState
from ruleshift.analysis.live.status import Status, status_of
from ruleshift.participants.sessions.reading_back import Row


class Board:
    """`models` has the stored models of each task, by participant."""

    def __init__(self, feed: Feed, models: Mapping[str, Mapping[str, Any]], background: Executor) -> None:
        task = feed.record["task"]
        model = models.get(task, {}).get(feed.record["participant"])
        self.feed = feed
        self.view = TASK_ANALYSES[task].live_view()(feed, model, background)
        self.view_is_ready = False
        self.answers = Answers(self.view.answer_of)
        self.gaze = GazeView(feed)
        self._recorded = RecordedState(feed.record)
        self.state = self._recorded.state
        """What the session is doing now: as it says itself, or else as its files show."""
        self._trials_not_in_view: list[Row] = []
        self._preparation = background.submit(self.view.prepare)

    def update(self) -> set[str]:
        """Take in what is new. Return which of the page's slower parts, 'task' and 'answers', must be drawn again."""
        news = self.feed.take()
        setting_before = self.setting
        for row in news.rows:
            self.answers.add_row(row)
        for event in news.events:
            self.answers.add_event(event)
        for action in news.actions:
            self.gaze.add_action(action)
        self._recorded.add(news)
        self.state = self.feed.published or self._recorded.state
        self._trials_not_in_view += [row for row in news.rows if row["trial"]]

        outdated = set()
        if news.rows or news.events:
            outdated.add("answers")
        if self._update_view() or self.setting != setting_before:
            outdated |= {"task", "answers"}
        return outdated

    @property
    def setting(self) -> Row:
        """The cells of the present attempt that the task's view shows, as the log would have them."""
        attempt = self.state.attempt
        return {name: "" if attempt.get(name) is None else str(attempt[name]) for name in self.view.attempt_cells}

    @property
    def status(self) -> Status:
        return status_of(self.feed, self.state, self.answers.unanswered)

    @property
    def minutes_left(self) -> float | None:
        """At the pace of the latest trials, without breaks."""
        trial_s = self.answers.trial_s
        if trial_s is None:
            return None
        return trial_s * (self.view.planned_trials - self.answers.trials) / 60

    def _update_view(self) -> bool:
        """Return whether it has changed."""
        changed = bool(self._trials_not_in_view)
        if not self.view_is_ready:
            if not self._preparation.done():
                return False
            self._preparation.result()  # raises what went wrong there
            self.view_is_ready = True
            changed = True
        for row in self._trials_not_in_view:
            self.view.add(row)
        self._trials_not_in_view.clear()
        return changed
