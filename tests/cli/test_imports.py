"""Commands load only the heavy libraries that they use, and a session loads nothing while it runs."""

import os
import subprocess
import sys

import pytest

from ruleshift.experiments import init_study

from support.command import ruleshift
from support.places import TESTS

FOR_ANALYSES = {"scipy", "matplotlib", "numba", "joblib", "jinja2"}
FOR_OTHER_FILES = {"openpyxl"}
A_SESSION = """
import sys
from pathlib import Path
from ruleshift.experiments import load_study
from ruleshift.experiments.session.resume import check_can_resume
from support import stand_ins
options = {"animal": stand_ins.Animal(), "pump": stand_ins.Device(), "trials": 10, **stand_ins.BY_GAZE}
session, screens = stand_ins.start(Path(sys.argv[1]), stand_ins.StandIn(), "wcst-monkey", **options)
check_can_resume(load_study(sys.argv[1]).task)  # as `run` does before its window opens
before = set(sys.modules)
session.play(screens)
print(session.log.record["ended"], sorted(set(sys.modules) - before))
"""


def imported_by(*arguments):
    done = ruleshift(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True)
    modules = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in modules
    return modules


def printed_by(program, *arguments):
    return subprocess.check_output([sys.executable, "-c", program, *arguments], cwd=TESTS, text=True)


def test_help_loads_no_heavy_library():
    assert not imported_by("--help") & {"numpy", "pandas", "rich", *FOR_ANALYSES, *FOR_OTHER_FILES}


@pytest.mark.parametrize("protocol", ["wcst-human", "wpt"])
def test_init_does_without_pandas(tmp_path, protocol):
    imported = imported_by("init", tmp_path / "study", "--protocol", protocol)
    assert not imported & {"pandas", "rich", *FOR_ANALYSES, *FOR_OTHER_FILES}


@pytest.mark.slow
@pytest.mark.parametrize("command", ["status", "score"])
def test_a_look_at_a_study_loads_nothing_for_analyses(tmp_path, command):
    study = init_study(tmp_path / "study", "wpt").folder
    assert not imported_by(command, study) & {"rich", *FOR_ANALYSES, *FOR_OTHER_FILES}


@pytest.mark.slow
@pytest.mark.parametrize("module", ["pipeline", "wcst.report.sections", "planning.sample_size", "wpt.simulator"])
def test_these_analyses_do_without_scipy_stats(module):
    assert printed_by(f"import sys, ruleshift.analysis.{module}; print('scipy.stats' in sys.modules)") == "False\n"


def test_run_loads_at_its_start_what_the_readers_of_files_import_only_when_needed():
    modules = printed_by("import sys; from ruleshift.experiments import run; print(*sys.modules)").split()
    assert {"pandas", "bs4.dammit", "ruleshift.participants.schema"} <= set(modules)


@pytest.mark.slow
def test_nothing_is_imported_during_a_session(tmp_path):
    assert printed_by(A_SESSION, tmp_path / "study").splitlines()[-1] == "completed []"
