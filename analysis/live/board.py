"""All that the page knows of one session, kept up to date from its feed."""

from collections.abc import Mapping
from concurrent.futures import Executor, Future

from ruleshift.analysis.iohmm import Model
from ruleshift.analysis.live.answers import Answers
from ruleshift.analysis.live.feeds import Feed
from ruleshift.analysis.live.gaze import GazeView
from ruleshift.analysis.live.recorded import RecordedState
from ruleshift.analysis.live.status import Status, status_of
from ruleshift.analysis.wcst.live import WcstView
from ruleshift.analysis.wpt.live import WptView
from ruleshift.participants.sessions.reading_back import Row


class Board:
    def __init__(self, feed: Feed, models: Mapping[str, Model], background: Executor) -> None:
        self.feed = feed
        self.answers = Answers()
        self.gaze = GazeView(feed)
        self._recorded = RecordedState(feed.record)
        self.state = self._recorded.state
        """What the session is doing now: as it says itself, or else as its files show."""
        self.view: WcstView | WptView | None = None
        """None while it is being prepared."""
        self._trials_not_in_view: list[Row] = []
        self._coming_view: Future[WcstView | WptView] = background.submit(_make_view, feed, models, background)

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
        return {name: str(attempt.get(name) or "") for name in ("phase", "rule", "block", "criterion", "task")}

    @property
    def status(self) -> Status:
        return status_of(self.feed, self.state, self.answers.unanswered)

    @property
    def minutes_left(self) -> float | None:
        """At the pace of the latest trials, without breaks."""
        trial_s = self.answers.trial_s
        if trial_s is None:
            return None
        return trial_s * (self.feed.design.planned_trials - self.answers.trials) / 60

    def _update_view(self) -> bool:
        """Return whether it has changed."""
        changed = bool(self._trials_not_in_view)
        if self.view is None:
            if not self._coming_view.done():
                return False
            self.view = self._coming_view.result()
            changed = True
        for row in self._trials_not_in_view:
            self.view.add(row)
        self._trials_not_in_view.clear()
        return changed


def _make_view(feed: Feed, models: Mapping[str, Model], background: Executor) -> WcstView | WptView:
    if feed.record["task"] == "wcst":
        return WcstView(feed, models, background)
    return WptView(feed.design)
