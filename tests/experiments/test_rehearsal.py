"""The mistakes of a task's author show before anyone sits down."""

import pandas as pd
import pytest

from ruleshift.experiments import check, init_study, simulate
from ruleshift.experiments.agent import Agent
from ruleshift.participants import RuleshiftError, read_trials

from support.labs_task import installed_example
from support.places import STORED
from support.small_lab import new_study, run

MISTAKES = {
    "counting from 0": ("choice=choice.option + 1", "choice=choice.option", "choice is '0'"),
    "the other side": ("choice=choice.option + 1", "choice=2 - choice.option", "could not be resumed"),
    "a miss leaves a cell empty": ("correct, rewarded=0)", "correct)", "rewarded is empty"),
    "a miss is not handled": ("if choice is None:", "if False:", "AttributeError"),
    "an unlisted picture": ("self.items += pictures", "pass", "Add that to the items"),
}


@pytest.fixture
def lab(tmp_path):
    with installed_example(tmp_path / "site") as task:
        yield task


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_refused_by_check_run_and_simulate(lab, tmp_path, mistake):
    old, new, message = MISTAKES[mistake]
    lab.edit(old, new)
    study = new_study(tmp_path / "s", "reversal")
    (finding,) = check(study)
    assert finding.status == "failed"
    assert message in finding.message
    with pytest.raises(RuleshiftError, match=message):
        run(study, "p1", pilot=True)
    with pytest.raises(RuleshiftError, match=message):
        simulate(study, "q-learner")
    assert list(study.glob("data/*/*.csv")) == []


def test_a_script_that_uses_the_window_itself_is_not_refused_for_that(lab, tmp_path):
    lab.edit("    session.responder.begin(", "    session.display.window\n    session.responder.begin(")
    log = run(new_study(tmp_path / "s", "reversal"), "p1")
    assert log.record["ended"] == "completed"


def test_a_level_that_is_not_text_is_refused_before_the_study_is_made(lab, tmp_path):
    lab.edit(
        "    def agents(", "    def conditions(self, settings):\n        return [{'drift': 0.1}]\n\n    def agents("
    )
    with pytest.raises(RuleshiftError, match=r"drift the level 0\.1; expected text"):
        init_study(tmp_path / "s", "reversal")
    assert not (tmp_path / "s" / "study.toml").exists()


def answering(answer):
    return type("Stubborn", (Agent,), {"decide": lambda self, scene: answer})


def test_an_agent_may_let_the_time_run_out_but_not_choose_what_is_not_there(tmp_path):
    init_study(tmp_path, "wcst-human", {"trials": 3, "sessions": 1})
    (log,) = simulate(tmp_path, "idle", make_agent=answering(None))
    assert set(pd.read_csv(log)["outcome"]) == {"no_choice"}
    with pytest.raises(RuleshiftError, match="chose -1; expected an option from 0 to 3"):
        simulate(tmp_path, "odd", make_agent=answering(-1))
    assert set(read_trials(tmp_path).wcst["participant"]) == {"idle-001"}


def test_the_script_of_another_task_is_refused(tmp_path):
    init_study(tmp_path, "wpt")
    with pytest.raises(RuleshiftError, match="does not fit the protocol wpt"):
        simulate(tmp_path, "rule", script=STORED / "scripts" / "run_wcst.py")


def test_a_table_of_a_broken_task_is_not_blamed(lab, tmp_path):
    (log,) = simulate(init_study(tmp_path / "s", "reversal").folder, "q-learner")
    pd.read_csv(log).to_csv(tmp_path / "bare.csv", index=False)
    lab.edit("SCHEMA = Schema(", "SCHEMA = = Schema(")
    with pytest.raises(RuleshiftError, match=r"'reversal' has no usable SCHEMA.*SyntaxError"):
        read_trials(tmp_path / "bare.csv")
