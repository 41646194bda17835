"""A state machine does to a study whatever a lab does, in any order, and keeps its own account of what must be there.

For a long run: RULESHIFT_STUDIES=500 pytest tests/participants/test_a_study_over_time.py
"""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import event, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from ruleshift.analysis import analyze
from ruleshift.experiments import status
from ruleshift.participants import RuleshiftError, export, read_trials
from ruleshift.participants.declarations import replies, save_scores
from ruleshift.participants.sessions.records import read_record
from ruleshift.participants.storage import durable

from support.small_lab import (
    REPLY,
    contents,
    copy_log,
    new_study,
    rows_of,
    run_and_kill,
    save_rows,
    set_cells,
    without_figures,
)

TRIALS, SESSIONS = 6, 2
NAMES = st.sampled_from(["p01", "p02", "0506", "Zoë", "p05"])
STYLES = st.sampled_from(["plain", "excel", "french"])
KILLS = st.none() | st.tuples(st.just("trial"), st.integers(1, TRIALS)) | st.tuples(st.just("key"), st.integers(1, 9))
TROUBLES = st.sampled_from([None, None, "disk", "rename"])
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]


@dataclass
class Session:
    trials: int = 0
    reply: str = ""
    finished: bool = False
    score: int | None = None


@dataclass
class Person:
    schedule: str | None = None
    sessions: list[Session] = field(default_factory=list)


class StudyOverTime(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.stack.enter_context(patch.object(durable.platformdirs, "user_data_dir", lambda _: self.root / "rescue"))
        self.stack.enter_context(without_figures())
        self.study = new_study(self.root / "study", trials=TRIALS, sessions=SESSIONS, tasks=["simple"])
        self.out = self.root / "results"
        self.people = {}
        self.typed = {}  # the registry's cells that the lab has typed, by participant
        self.open_in_a_spreadsheet = None
        self.theirs = {}  # the lab's files among the results
        self.second_rater = {}

    def teardown(self):
        self.stack.close()

    # Our own account

    def log(self, name, number):
        return self.study / "data" / name / f"{name}_wpt_{number}.csv"

    def is_out(self, name):
        return self.typed.get(name, {}).get("dropout", "non") != "non"

    def counts(self, name, number):
        excluded_sessions = self.typed.get(name, {}).get("excluded_sessions", "")
        return not self.is_out(name) and not excluded_sessions.startswith(f"{number}:")

    def counted(self):
        return {
            (name, number): session
            for name, person in self.people.items()
            for number, session in enumerate(person.sessions, start=1)
            if self.counts(name, number)
        }

    def some_session(self, data):
        name = data.draw(st.sampled_from(sorted(self.people)))
        return name, data.draw(st.integers(1, len(self.people[name].sessions)))

    # At the rig

    @initialize(name=NAMES, kill=KILLS, trouble=TROUBLES)
    def first_session(self, name, kill, trouble):
        self.run_or_resume(name, kill, trouble)

    @rule(name=NAMES, kill=KILLS, trouble=TROUBLES)
    def run_or_resume(self, name, kill, trouble):
        person = self.people.get(name, Person())
        last = len(person.sessions)
        resume = bool(last) and not person.sessions[-1].finished and self.counts(name, last)
        done = sum(session.finished for (whose, _), session in self.counted().items() if whose == name)
        if self.is_out(name) or (done >= SESSIONS and not resume):
            return
        session = person.sessions[-1] if resume else Session()
        places = Counter(other.schedule for whose, other in self.people.items() if not self.is_out(whose))
        renamed = self.study.with_name(self.study.name + "x")

        def when(at_rig):
            if at_rig.feedbacks == 1 and trouble == "disk":
                patch.object(durable.AppendOnlyFile, "flush", side_effect=OSError(28, "No space left")).start()
            if at_rig.feedbacks == 1 and trouble == "rename" and self.study.exists():
                self.study.rename(renamed)
            return kill in (("trial", at_rig.feedbacks), ("key", len(at_rig.reply_shown or "")))

        killed = run_and_kill(self.study, name, when, resume=resume or None, seed=f"{name}{last}{session.trials}")
        event(f"{'resumed' if resume else 'run'}, {'killed' if killed else 'finished'}, trouble: {trouble}")
        self.study = renamed if renamed.exists() else self.study
        if killed:
            new_trials, reply_shown = killed
            session.trials += new_trials
            reply = reply_shown or session.reply
        else:
            session.trials = TRIALS
            reply = REPLY
        if reply != session.reply:
            session.score = None
        session.reply = reply
        session.finished = not killed
        if not resume:
            person.sessions.append(session)
        schedule = read_record(self.log(name, len(person.sessions)))["conditions"]["schedule"]
        if person.schedule is None:
            assert places[schedule] == min(places[level] for level in ("uniform", "interval", "mixed"))
        assert person.schedule in (None, schedule)
        person.schedule = schedule
        self.people[name] = person

    def unfinished(self):
        return sorted(name for name, person in self.people.items() if not person.sessions[-1].finished)

    @precondition(unfinished)
    @rule(data=st.data(), kill=KILLS, trouble=TROUBLES)
    def resume(self, data, kill, trouble):
        self.run_or_resume(data.draw(st.sampled_from(self.unfinished())), kill, trouble)

    @rule(name=NAMES)
    def pilot(self, name):
        if name in self.people:
            run_and_kill(self.study, name, lambda at_rig: False, pilot=True)

    # In a spreadsheet

    def type_in_registry(self, name, **cells):
        set_cells(self.study, name, **cells)
        self.typed[name] = self.typed.get(name, {}) | cells

    @rule(data=st.data(), cell=st.sampled_from(["yes", "VRAI", "withdrew consent", "non"]))
    def mark_dropout(self, data, cell):
        self.type_in_registry(self.some_session(data)[0], dropout=cell)

    @rule(data=st.data())
    def exclude_session(self, data):
        name, number = self.some_session(data)
        self.type_in_registry(name, excluded_sessions=f"{number}: asleep")

    @rule(data=st.data(), text=st.sampled_from(["=A1&B1", 'said "hi", twice', "très\nbien"]))
    def add_a_private_column(self, data, text):
        self.type_in_registry(self.some_session(data)[0], private=f"{text} SECRET")

    @rule()
    def open_registry(self):
        self.open_in_a_spreadsheet = rows_of(self.study / "participants.csv"), dict(self.typed)

    @precondition(lambda self: self.open_in_a_spreadsheet)
    @rule(style=STYLES)
    def save_stale_registry(self, style):
        rows, typed = self.open_in_a_spreadsheet
        save_rows(self.study / "participants.csv", rows, style)
        self.typed = dict(typed)

    @rule(data=st.data(), style=STYLES)
    def save_a_log(self, data, style):
        log = self.log(*self.some_session(data))
        save_rows(log, rows_of(log), style)

    @rule(data=st.data())
    def copy_a_log(self, data):
        """The copy of a session that counts is refused, and then deleted. Any other must do no harm."""
        name, number = self.some_session(data)
        copy = copy_log(self.log(name, number))
        try:
            self.trials_are_all_there()
            assert not self.counts(name, number)
        except RuleshiftError as error:
            assert self.counts(name, number), error  # noqa: PT017
            assert "Copy.csv" in str(error)  # noqa: PT017
        Path(copy).unlink()

    # Afterwards

    @rule(score=st.integers(0, 1))
    def score(self, score):
        for reply in sorted(reply for reply in replies(self.study) if "pilot" not in reply.log)[:1]:
            name, _, number = reply.log.split("_")
            session = self.counted()[name, int(number)]
            assert session.score is None
            save_scores(self.study, {reply[:2]: score})
            session.score = score

    @precondition(lambda self: (self.study / "declarations.csv").exists())
    @rule(style=STYLES)
    def add_a_second_rater(self, style):
        rows = rows_of(self.study / "declarations.csv")
        self.second_rater = {row["log"]: "agrees" for row in rows}
        save_rows(self.study / "declarations.csv", [row | {"second_rater": "agrees"} for row in rows], style)

    @rule(name=st.sampled_from(["tables/mine.csv", "notes.txt", "report.html"]))
    def keep_a_file_among_the_results(self, name):
        (self.out / "tables").mkdir(parents=True, exist_ok=True)
        (self.out / name).write_text("mine")
        self.theirs[name] = b"mine"

    @precondition(lambda self: self.counted())
    @rule(interrupted=st.booleans())
    def analyse(self, interrupted):
        before = contents(self.out)
        with ExitStack() as stack:
            if interrupted:
                stack.enter_context(patch("ruleshift.analysis.pipeline.write_report", side_effect=KeyboardInterrupt))
            if interrupted or "report.html" in self.theirs:
                stack.enter_context(
                    pytest.raises(RuleshiftError if "report.html" in self.theirs else KeyboardInterrupt)
                )
            analyze(self.study, self.out)
            runs = pd.read_csv(self.out / "tables/wpt_runs.csv", dtype={"participant": str})
            assert {(run.participant, run.session): run.trials for run in runs.itertuples()} == {
                key: session.trials for key, session in self.counted().items()
            }
            event("analysed")
            return
        assert contents(self.out) == before
        if self.theirs.pop("report.html", None):
            (self.out / "report.html").unlink()

    @precondition(lambda self: self.counted())
    @rule()
    def export(self):
        archive = self.root / "bids"
        export(self.study, "bids", archive, pilots=True)
        everything = b"".join(contents(archive).values())
        assert not [name for name in self.people if self.is_out(name) and f'"{name}"'.encode() in everything]
        assert b"SECRET" not in everything
        assert REPLY.encode() not in everything
        self.check_trials(read_trials(archive))
        shutil.rmtree(archive)
        event("exported")

    # What must always hold

    def check_trials(self, trials):
        runs = trials.wpt.groupby(["participant", "session"]).agg(trials=("trial", "size"), score=("declared", "first"))
        found = {
            (name, int(number)): (count, None if pd.isna(score) else score)
            for (name, number), count, score in runs.itertuples()
        }
        assert found == {key: (session.trials, session.score) for key, session in self.counted().items()}

    @invariant()
    def trials_are_all_there(self):
        for paths in (self.study, sorted(self.study.glob("data/*/*_wpt_[0-9]*.csv"))):
            if self.counted():
                self.check_trials(read_trials(paths))
            else:
                with pytest.raises(RuleshiftError, match="no trials"):
                    read_trials(paths)

    @invariant()
    def replies_are_all_there(self):
        found = {reply.log: reply.text for reply in replies(self.study, scored_too=True) if "pilot" not in reply.log}
        assert found == {self.log(*key).stem: session.reply for key, session in self.counted().items() if session.reply}

    @invariant()
    def everyone_who_counts_holds_a_place(self):
        assert status(self.study).balance["enrolled"].sum() == sum(not self.is_out(name) for name in self.people)

    @invariant()
    def what_people_wrote_is_all_there(self):
        rows = {row["participant"].lstrip("0"): row for row in rows_of(self.study / "participants.csv")}
        assert all(rows[name.lstrip("0")].items() >= cells.items() for name, cells in self.typed.items())
        assert contents(self.out).items() >= self.theirs.items()
        if self.second_rater:
            rated = {row["log"]: row["second_rater"] for row in rows_of(self.study / "declarations.csv")}
            assert rated.items() >= self.second_rater.items()


TestStudyOverTime = StudyOverTime.TestCase
TestStudyOverTime.settings = settings(max_examples=int(os.environ.get("RULESHIFT_STUDIES", 8)), stateful_step_count=30)
