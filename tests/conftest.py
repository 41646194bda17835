import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from ruleshift.experiments import init_study, simulate
from ruleshift.participants import read_trials

from support.stand_ins import Line
from support.virtual_screen import Screen, WineScreen
from support.windows_skips import reason_to_skip

settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--wine", action="store_true", help="run the virtual screen's sessions in the Windows Python")


@pytest.hookimpl(tryfirst=True)  # before -m selects by the markers
def pytest_collection_modifyitems(items):
    for item in items:
        if {"screen", "page"} & set(item.fixturenames):
            item.add_marker(pytest.mark.window)
        reason = reason_to_skip(item)
        if reason:
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture(scope="session")
def data():
    """The public data sets, which the repository does not hold."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def humans(data):
    return read_trials(data / "wcst" / "humans.csv").wcst


@pytest.fixture(scope="session")
def reference_states(data):
    states = pd.read_csv(data / "wcst" / "reference" / "states.csv", dtype={"session": str})
    return states.set_index(["participant", "session", "trial"])


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Make a study and fill it; returns its folder."""

    def make(protocol, agent, participants=1, **changes):
        folder = tmp_path_factory.mktemp("study")
        init_study(folder, protocol, {"seed": 1, "sessions": 1, **changes})
        simulate(folder, agent, participants)
        return folder

    return make


@pytest.fixture
def screen(tmp_path, pytestconfig):
    (tmp_path / "home").mkdir()
    screen_class = WineScreen if pytestconfig.getoption("wine") else Screen
    screen = screen_class(tmp_path / "home")
    yield screen
    screen.close()


@pytest.fixture
def page():
    """A browser's page, the size of a laptop's."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1366, "height": 700})


@pytest.fixture
def lines():
    """Makes pseudo-terminals, which stand in for serial devices."""
    if sys.platform == "win32":
        pytest.skip("Windows has no pseudo-terminals")
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Line()))


@pytest.fixture
def rescue_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_dir", lambda name: str(tmp_path / "rescue"))
    monkeypatch.setattr("tempfile.gettempdir", lambda: str(tmp_path / "rescue"))
    return tmp_path / "rescue"


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)
