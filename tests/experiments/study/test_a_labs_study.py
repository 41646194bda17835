"""Making and loading the study of a task that is not built in."""

import pytest
import tomlkit

from ruleshift.experiments import check, init_study, load_study
from ruleshift.experiments.config import parsing, protocols
from ruleshift.experiments.config.settings import Settings
from ruleshift.experiments.task import TASKS
from ruleshift.participants import RuleshiftError

from support.labs_task import installed_example


@pytest.fixture
def lab(tmp_path):
    with installed_example(tmp_path / "site") as task:
        yield task


def written(study):
    return (study.folder / "study.toml").read_text("utf-8")


def test_init_writes_the_labs_settings_and_the_shared_ones_with_their_comments(lab, tmp_path):
    study = init_study(tmp_path / "s", "reversal", {"hold_s": "0.4", "reverse_after": "5", "fixation_s": 0.25})
    assert tomlkit.parse(written(study)).unwrap() == study.settings.model_dump()
    assert load_study(study.folder) == study
    lines = written(study).splitlines()
    assert lines[0].startswith("# Probabilistic reversal learning.")
    for line in (
        'protocol = "reversal"',
        "reverse_after = 5  # choices of the better shape in a row",
        "decision_s = 3.0  # the longest wait for a choice",
        "hold_s = 0.4  # on an option, to choose it",
        "record = false  # true saves gaze while the keyboard answers",
        "fixation_s = 0.25",
    ):
        assert line in lines


def test_a_deleted_key_has_the_protocols_value_or_else_the_default(lab, tmp_path):
    study = init_study(tmp_path / "s", "reversal", {"decision_s": 9, "fixation_s": 9})
    (study.folder / "study.toml").write_text('protocol = "Reversal"\n')
    settings = load_study(study.folder).settings
    assert (settings.protocol, settings.timing.decision_s, settings.timing.fixation_s) == ("reversal", 3, 0.5)


@pytest.mark.parametrize("look", ["look = {shape_deg = 4.0}", "look.shape_deg = 4.0", "Look.Shape_deg = 4.0"])
def test_a_protocol_may_write_its_tables_in_any_of_tomls_ways(lab, tmp_path, look):
    lab.edit("[look]  # sizes are degrees of visual angle\nshape_deg = 4.0\n", "", "reversal.toml")
    lab.edit("trials = 160", f"{look}\ntrials = 160", "reversal.toml")
    study = init_study(tmp_path / "s", "reversal", {"shape_deg": 3, "cross_deg": 1})
    assert load_study(study.folder) == study
    assert (study.settings.look.shape_deg, study.settings.look.cross_deg) == (3, 1)


def test_the_defaults_are_the_shared_settings():
    assert {"protocol", *protocols.read_layer(protocols.DEFAULTS).values} == set(parsing.keys_of(Settings))


@pytest.mark.parametrize("path", [*TASKS["wcst"].protocols, *TASKS["wpt"].protocols], ids=lambda path: path.stem)
def test_the_defaults_add_nothing_to_a_built_in_protocol(tmp_path, path):
    assert written(init_study(tmp_path, path.stem, {"seed": 0})) == path.read_text("utf-8")


def test_a_labs_setting_makes_a_short_key_ambiguous_only_in_its_own_task(lab, tmp_path):
    lab.edit("    iti_s: Seconds\n", "    iti_s: Seconds\n    hold_s: Seconds = 1.0\n")
    with pytest.raises(RuleshiftError, match=r"ambiguous setting\. Write timing\.hold_s or gaze\.hold_s"):
        init_study(tmp_path / "s", "reversal", {"hold_s": 0.4})
    assert init_study(tmp_path / "s", "wpt", {"hold_s": 0.4}).settings.gaze.hold_s == 0.4


@pytest.mark.parametrize(
    ("old", "new", "file", "message"),
    [
        ("TASK = Reversal()", "TASK = Reversal", "task.py", "must be an instance of Task"),
        ("TASK = Reversal()", "", "task.py", "no usable TASK"),
        ('Task):\n    name = "reversal"', 'Task):\n    name = "prl"', "task.py", "name = 'prl'.*its entry point"),
        ("    settings = ReversalSettings\n", "", "task.py", "does not set `settings`"),
        ("settings = ReversalSettings", "settings = ReversalLook", "task.py", "derives from Settings"),
        ("    keys: ReversalKeys\n", "", "task.py", "name no keys"),
        ('.toml"),)', '.toml"))', "task.py", "must be a tuple of paths"),
        ('("reversal.toml")', '("default.toml")', "task.py", "default.toml like reversal.toml or reversal-short"),
        ("reverse_after = 8", "", "reversal.toml", r"reversal\.toml gives no value for reverse_after"),
        ("iti_s", "itti_s", "reversal.toml", r"reversal\.toml: no such setting as timing\.itti_s"),
        ("probability = 0.8", "probability = 80.0", "reversal.toml", r"reversal\.toml: reward_probability is 80"),
        ("[keys]", "[keys", "reversal.toml", r"reversal\.toml is not valid TOML"),
    ],
)
def test_a_mistake_in_a_task_is_named_and_no_study_is_made(lab, tmp_path, old, new, file, message):
    lab.edit(old, new, file)
    with pytest.raises(RuleshiftError, match=message):
        init_study(tmp_path / "s", "reversal")
    assert not (tmp_path / "s").exists()


def test_a_protocol_file_that_was_not_installed_is_named(lab, tmp_path):
    (lab.package / "reversal.toml").unlink()
    with pytest.raises(RuleshiftError, match=r"lacks its protocol file .*reversal\.toml.*package-data"):
        init_study(tmp_path / "s", "reversal")


@pytest.mark.parametrize("name", ["My_Task", "a/b", "go_2"])
def test_a_name_that_is_unfit_for_a_file_is_refused(lab, tmp_path, name):
    lab.edit('Task):\n    name = "reversal"', f'Task):\n    name = "{name}"')
    lab.entry_points = {name: lab.entry_points["reversal"]}
    with pytest.raises(RuleshiftError, match="part of each log's file name"):
        init_study(tmp_path / "s", name)


def test_a_broken_task_stops_no_other(lab, tmp_path):
    lab.entry_points = {"broken": "no_such_module", **lab.entry_points}
    for protocol in ("reversal", "wpt"):
        assert init_study(tmp_path / protocol, protocol).task.name == protocol
    with pytest.raises(RuleshiftError, match=r"expected one of wcst-human, wcst-monkey, wpt, reversal\. .*'broken'"):
        init_study(tmp_path / "s", "revresal")


def test_check_gives_a_finding_for_each_wrong_setting_and_names_where_it_was_set(tmp_path):
    init_study(tmp_path, "wcst-human")
    (tmp_path / "participants.csv").write_text(
        "participant,species,source,settings\np1,human,real,trials=0; font=--set; seed=--set\n"
    )
    findings = check(tmp_path, "p1")
    assert [finding.status for finding in findings] == ["failed", "failed"]
    seed, trials = (finding.message for finding in findings)
    assert "participants.csv" in seed
    assert "seed is '--set'" in seed
    assert "participants.csv" in trials
    assert "trials is 0" in trials
