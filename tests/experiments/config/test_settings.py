import pytest
import tomlkit

from ruleshift.experiments import init_study, load_study
from ruleshift.experiments.config import protocols
from ruleshift.experiments.task import TASKS
from ruleshift.participants import RuleshiftError

PROTOCOLS = {path.stem: path for task in TASKS.values() for path in task.protocols}


def edit(study, old, new, name="study.toml"):
    path = study.folder / name
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_value_is_marked_as_the_papers_or_ours(protocol):
    def unmarked(table):
        for key in table:
            item = table.item(key)
            if isinstance(item, tomlkit.items.Table):
                yield from unmarked(item)
            elif not item.trivia.comment.startswith(("# paper", "# ours")):
                yield key

    assert set(unmarked(protocols.template(PROTOCOLS[protocol]))) <= {"protocol", "instructions"}


def test_the_protocols_hold_the_papers_timing_tables(tmp_path):
    human, monkey = (init_study(tmp_path / name, name).settings for name in ("wcst-human", "wcst-monkey"))
    for settings, table in ((human, (0.3, 4, 1.5, 1.5, 1)), (monkey, (0.5, 4, 1.4, 1, 0.4))):
        timing = settings.timing
        assert (timing.fixation_s, timing.decision_s, timing.feedback_s, timing.error_s, timing.iti_s) == table
    assert (str(human.criterion.rule), str(monkey.criterion.rule)) == ("5 or 8 of 10", "8 or 16 of 20")
    assert (monkey.gaze.hold_s, monkey.gaze.window_deg) == (0.8, 9)


def test_init_writes_changes_into_the_commented_files(tmp_path):
    changes = {"trials": "40", "timing.iti_s": "0.5", "refresh_hz": "120", "texts.correct": "100", "timeout_s": "5"}
    made = init_study(tmp_path, "wcst-human", changes)
    assert load_study(tmp_path) == made
    assert (made.settings.trials, made.settings.timing.error_s, made.rig.screen.refresh_hz) == (40, 5, 120)
    assert made.settings.texts.correct == "100"
    assert "trials = 40  # changed from 300, paper" in (tmp_path / "study.toml").read_text("utf-8")


def test_lists_can_be_typed_plainly(tmp_path):
    settings = init_study(tmp_path, "wpt", {"schedules": "Uniform,mixed", "tasks": "simple"}).settings
    assert (settings.schedules, settings.tasks) == (["uniform", "mixed"], ["simple"])


def test_init_never_overwrites_a_study(tmp_path):
    first = init_study(tmp_path, "wpt")
    with pytest.raises(RuleshiftError, match="exists already"):
        init_study(tmp_path, "wcst-human")
    assert load_study(tmp_path) == first


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trails": "40"}, "trails: no such setting. Did you mean trials"),
        ({"trials": "0"}, "trials is 0; it should be greater than or equal to 1"),
        ({"trials": "many"}, "trials is 'many'; it should be a valid integer"),
        ({"trials": "true"}, "trials is True"),
        ({"iti_s": "-1"}, "timing.iti_s is -1"),
        ({"iti_s": "nan"}, "timing.iti_s is nan"),
        ({"correct": "9"}, "ambiguous setting. Write texts.correct or criterion.correct"),
        ({"criterion.correct": "11"}, "criterion; 5 or 11 of 10 is impossible"),
        ({"card_deg": "6"}, "the cards overlap"),
        ({"keys.up": "down"}, "keys; each may be used once"),
        ({"keys.up": "escape"}, "escape stops the session"),
        ({"next_rule": "same"}, "'other', 'any' or 'balanced'"),
        ({"correct_ml": "0.5"}, "cap_ml must be at least correct_ml"),
        ({"pump.device": "serial"}, "pump; a serial device needs its port"),
        ({"on": "0"}, "on and off must differ"),
        (
            {
                f"{part}.{key}": text
                for part in ("pump", "codes")
                for key, text in (("device", "serial"), ("port", "COM3"))
            },
            "share a port",
        ),
        ({"distance_cm": "0"}, "screen.distance_cm is 0"),
    ],
)
def test_a_bad_setting_is_refused_by_name_and_nothing_is_made(tmp_path, changes, message):
    with pytest.raises(RuleshiftError, match=message):
        init_study(tmp_path / "s", "wcst-human", changes)
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    ("old", "new", "name", "message"),
    [
        (
            "fixation_s",
            "fixaton_s",
            "study.toml",
            "study.toml: no such setting as timing.fixaton_s. Did you mean timing.fixation_s",
        ),
        ("decision_s = 2.5", "decision_s = 2,500", "study.toml", "study.toml is not valid TOML.*line"),
        ('weather = "strict"', 'weather = "wet"', "study.toml", "study.toml: weather is 'wet'.*'banded'"),
        ("width_cm = 53.1", "width_cm = 0.531", "rig.toml", "rig.toml: screen.width_cm is 0.531"),
    ],
)
def test_a_bad_edit_is_refused_with_its_file_and_key(tmp_path, old, new, name, message):
    edit(init_study(tmp_path, "wpt"), old, new, name)
    with pytest.raises(RuleshiftError, match=message):
        load_study(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_saved_by_notepad_read_the_same(tmp_path, encoding):
    made = init_study(tmp_path, "wpt", {"texts.correct": "Верно"})
    path = tmp_path / "study.toml"
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert load_study(tmp_path) == made


def test_settings_read_the_same_as_a_person_types_them(tmp_path):
    clean = init_study(tmp_path, "wcst-human", {"measured": True, "iti_s": 0.75})
    text = (
        (tmp_path / "study.toml")
        .read_text("utf-8")
        .replace("iti_s = 0.75", " ITI_s= 0,75 ")
        .replace('"human"', "Human")
    )
    (tmp_path / "study.toml").write_text("Our study, 2026\n\n" + text.replace('"other" ', "“other” ", 1), "utf-16")
    rig = (tmp_path / "rig.toml").read_text("utf-8")
    (tmp_path / "rig.toml").write_text(rig.replace("= true ", "= TRUE "), "utf-8-sig", newline="\r\n")
    assert load_study(tmp_path) == load_study(tmp_path, {"measured": "True", "iti_s": "0,75"}) == clean
    for slip in (rig.replace("= 60.0", "= 1,000"), "[screen]\ndistance_cm: 85\n", "distance_cm: 85\n" + rig):
        (tmp_path / "rig.toml").write_text(slip)
        with pytest.raises(RuleshiftError, match=r"not valid TOML.* line \d"):
            load_study(tmp_path)
