"""The trial scripts of 0.2.0, as a lab would have copied them, still run."""

import importlib.util
import subprocess
import sys

import pandas as pd
import pytest

from support.places import STORED
from support.small_lab import new_study, run

SCRIPTS = STORED / "scripts"
CASES = [("wcst-human", "run_wcst.py"), ("wpt", "run_wpt.py")]


def imported(path, monkeypatch):
    spec = importlib.util.spec_from_file_location("labs_copy", path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    return module


@pytest.mark.parametrize(("protocol", "name"), CASES)
def test_a_copy_plays_the_session_that_the_built_in_script_plays(tmp_path, monkeypatch, protocol, name):
    script = imported(SCRIPTS / name, monkeypatch).SCRIPT
    by_copy = run(new_study(tmp_path / "copy", protocol, seed=1), "p1", seed=1, script=script)
    built_in = run(new_study(tmp_path / "built-in", protocol, seed=1), "p1", seed=1)
    assert by_copy.record["ended"] == "completed"
    assert by_copy.record["script"]["built_in"]
    pd.testing.assert_frame_equal(pd.read_csv(by_copy.path), pd.read_csv(built_in.path))


@pytest.mark.parametrize("name", [name for _, name in CASES])
def test_a_copy_takes_the_arguments_of_run(name):
    result = subprocess.run([sys.executable, SCRIPTS / name, "--help"], capture_output=True, text=True, check=True)
    assert "--participant" in result.stdout
