"""The layers, the wheel and the command."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from ruleshift.experiments import init_study, run
from ruleshift.participants import RuleshiftError

from support.command import ruleshift
from support.places import ROOT

FOLDERS = ["core", "participants", "stimuli", "experiments", "analysis", "cli"]
SOURCES = [path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")]


def imports(path):
    """The modules that a file imports when it is itself imported."""
    body = [node for node in ast.parse(path.read_text("utf-8")).body if "__main__" not in ast.unparse(node)[:30]]
    for node in (node for statement in body for node in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)


@pytest.mark.slow
def test_only_the_modules_that_draw_or_read_devices_import_psychopy():
    users = {path.name for path in SOURCES if any(name.startswith(("psychopy", "pyglet")) for name in imports(path))}
    assert users == {"window.py", "psychopy_rig.py", "keys.py", "dialog.py", "iohub.py", "ports.py"}


def test_help_imports_nothing_heavy():
    result = ruleshift("--help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "simulate" in result.stdout
    assert not {"numba", "psychopy", "pandas"} & {line.split()[-1] for line in result.stderr.splitlines()}


@pytest.mark.slow
def test_the_wheel_is_whole_and_runs_the_demo_with_nowhere_to_cache(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "ruleshift-demo")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)
    for folder in FOLDERS:
        installed = site / "ruleshift" / folder
        assert {p.relative_to(installed) for p in installed.rglob("*")} == {
            p.relative_to(source / folder) for p in (source / folder).rglob("*")
        }

    # A file where each cache folder would go blocks root too, as permissions would not.
    for folder in [path for path in (site / "ruleshift").rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    env = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(source / "README.md"), "NUMBA_CACHE_DIR": ""}
    result = ruleshift("demo", cwd=tmp_path, env=env)
    assert result.returncode == 0, result.stderr
    assert "The favoured model was" in (tmp_path / result.stdout.splitlines()[-1]).read_text("utf-8")


@pytest.mark.slow
def test_the_commands_lead_from_a_new_study_to_a_report(tmp_path):
    for arguments in (
        "init s --protocol wcst-monkey --set trials=40",
        "simulate s --agent wsls --participants 2 --seed 3 --set sessions=2",
        "analyze s --out out --criterion human",
    ):
        assert (result := ruleshift(*arguments.split(), cwd=tmp_path)).returncode == 0, result.stderr
    assert "2 participants and 160 trials" in result.stdout
    assert "scored by 5 or 8 of 10" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init s --protocol wisconsin", "one of wcst-human, wcst-monkey, wpt"),
        ("init s --protocol wpt --set trials", "expected KEY=VALUE"),
        ("run nowhere --participant p1", "no study.toml"),
        ("analyze nowhere.csv --out out", "nowhere.csv: no such file"),
    ],
)
def test_bad_input_gives_a_message_and_no_traceback(tmp_path, arguments, message):
    result = ruleshift(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_without_psychopy_run_says_how_to_get_it(tmp_path, monkeypatch):
    init_study(tmp_path, "wpt")
    monkeypatch.setitem(sys.modules, "psychopy", None)
    with pytest.raises(RuleshiftError, match=r'pip install "\.\[lab\]"'):
        run(tmp_path, "p1")
