"""Whatever is wrong with a lab's task is an error about that task, and the built-in ones go on working."""

from importlib import metadata

import pytest

from ruleshift.core import task_parts
from ruleshift.participants import RuleshiftError
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.fluid import account_of_today


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(module, code):
        (tmp_path / f"{module}.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)
        point = metadata.EntryPoint("doors", module, task_parts.ENTRY_POINT_GROUP)
        monkeypatch.setattr(task_parts.metadata, "entry_points", lambda group: [point])
        task_parts._installed_tasks.cache_clear()

    yield install
    task_parts._installed_tasks.cache_clear()


@pytest.mark.parametrize(
    ("module", "code", "cause"),
    [
        ("doors_that_exit", "raise SystemExit(3)", "SystemExit"),
        ("doors_with_a_typo", "SCHEMA = (", "SyntaxError"),
        ("doors_without", "", "AttributeError"),
        ("doors-of-a-kind", "SCHEMA = 'doors'", "an instance of Schema"),
    ],
)
def test_a_broken_task_is_named_with_its_cause(install, module, code, cause):
    install(module, code)
    with pytest.raises(RuleshiftError, match=f"'doors' has no usable SCHEMA.*{cause}"):
        SCHEMAS["doors"]
    assert list(SCHEMAS) == ["wcst", "wpt", "doors"]
    assert SCHEMAS["wpt"].name == "wpt"


def test_the_rewards_of_a_task_that_is_gone_count_towards_the_day_without_their_record(tmp_path):
    log = "participant,attempt,trial,outcome,stimulus_onset_s,reward_ml\nm1,1,1,correct,2.0,5\n"
    (tmp_path / "m1_doors_1.csv").write_text(log)
    (tmp_path / "m1_doors_1_actions.tsv").write_text("attempt\taction\ttime_s\tvalue\n")
    (tmp_path / "m1_weights_1.csv").write_text("day,kg\n1,7.5\n")
    assert account_of_today(tmp_path).at_most_ml == 5
