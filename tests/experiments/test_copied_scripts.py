"""The trial scripts of 0.2.0, as a lab would have copied them, still run."""

import hashlib
import subprocess
import sys

import pandas as pd
import pytest

from ruleshift.experiments.scripts import load_script
from ruleshift.participants import RuleshiftError

from support.places import STORED
from support.small_lab import new_study, run

SCRIPTS = STORED / "scripts"
CASES = [("wcst-human", "run_wcst.py"), ("wpt", "run_wpt.py")]


@pytest.mark.parametrize(("protocol", "name"), CASES)
def test_a_copy_plays_the_session_that_the_built_in_script_plays(tmp_path, protocol, name):
    script = load_script(SCRIPTS / name)
    by_copy = run(new_study(tmp_path / "copy", protocol, seed=1), "p1", seed=1, script=script)
    built_in = run(new_study(tmp_path / "built-in", protocol, seed=1), "p1", seed=1)
    assert by_copy.record["ended"] == "completed"
    assert by_copy.record["script"]["built_in"]
    pd.testing.assert_frame_equal(pd.read_csv(by_copy.path), pd.read_csv(built_in.path))


@pytest.mark.parametrize("name", [name for _, name in CASES])
@pytest.mark.slow
def test_a_copy_takes_the_arguments_of_run(name):
    result = subprocess.run([sys.executable, SCRIPTS / name, "--help"], capture_output=True, text=True, check=True)
    assert "--participant" in result.stdout


def test_a_loaded_copy_is_recorded_with_its_name_and_its_present_text(tmp_path):
    (tmp_path / "our_lengths.py").write_text("TRIALS = 2\n")
    copy = tmp_path / "random.py"  # the name of one of Python's own modules
    study = new_study(tmp_path / "study", "wcst-human")
    for participant, length, trials in (("p1", "our_lengths.TRIALS", 2), ("p2", "our_lengths.TRIALS + 1", 3)):
        text = "import our_lengths\n" + (SCRIPTS / "run_wcst.py").read_text("utf-8").replace("settings.trials", length)
        copy.write_text(text, "utf-8")
        record = run(study, participant, script=load_script(copy)).record
        checksum = hashlib.sha256(text.encode()).hexdigest()
        assert record["script"] == {"name": "random.py", "built_in": False, "sha256": checksum, "text": text}
        assert record["trials"] == trials
    del sys.modules["our_lengths"]
    assert str(tmp_path) not in sys.path
    assert hasattr(sys.modules["random"], "shuffle")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "There is no script"),
        ("x = 1", "is no trial script"),
        ("SCRIPT = 1", "is no trial script"),
        ("\ndef play(:", r"cannot be loaded: SyntaxError.*line 2"),
        ("\n\nimport no_such_module", r"cannot be loaded: ModuleNotFoundError.*\(line 3\)"),
        ("raise SystemExit", "ends the program as it is loaded"),
    ],
)
def test_a_file_that_is_no_script_is_refused_with_the_reason(tmp_path, text, message):
    if text is not None:
        (tmp_path / "copy.py").write_text(text)
    with pytest.raises(RuleshiftError, match=message):
        load_script(tmp_path / "copy.py")


def test_a_copy_that_could_not_be_resumed_runs_with_a_warning(tmp_path):
    text = (SCRIPTS / "run_wcst.py").read_text("utf-8")
    (tmp_path / "mine.py").write_text(text.replace("choice=card", "side=card").replace('"choice"', '"side"'), "utf-8")
    log = run(new_study(tmp_path / "s", "wcst-human"), "p1", script=load_script(tmp_path / "mine.py"))
    assert log.record["ended"] == "completed"
    assert "could not be resumed" in log.warned[0]
