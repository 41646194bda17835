"""What differs between Linux, Windows and macOS. The calls of macOS go to stand-ins."""

import codecs
import os
import subprocess
import sys
import threading
from contextlib import closing
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ruleshift.experiments.devices.ports import open_port
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.participants import RuleshiftError, outputs, read_trials
from ruleshift.participants.storage import durable, editing
from ruleshift.participants.storage.spreadsheets import write_table

from support.places import SUPPORT
from support.virtual_screen import wait_for

only_windows = pytest.mark.skipif(sys.platform != "win32", reason="only Windows has this")
F_FULLFSYNC = 51


@pytest.fixture(autouse=True)
def drivers_on_the_path(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(SUPPORT), prepend=os.pathsep)


def driver(name):
    return closing(DeviceProcess(f"printing_drivers:{name}"))


def python(program):
    result = subprocess.run([sys.executable, "-c", program], input="", capture_output=True, text=True, timeout=90)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_a_driver_loads_scipy_while_its_link_waits_for_commands():
    with driver("LoadsScipy") as device:
        device.wait_for("ready")


def test_a_helper_loads_scipy_while_it_waits_for_its_input_to_close():
    program = """
import time
from ruleshift.cli.console import when_input_closes
closed = when_input_closes()
time.sleep(0.2)
import scipy.linalg
print("closed" if closed.is_set() else "open", flush=True)
assert closed.wait(60)
"""
    heard = []
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        threading.Thread(target=lambda: heard.append(helper.stdout.readline().strip()), daemon=True).start()
        try:
            assert wait_for(lambda: heard, "scipy to load", 60) == [b"open"]
        finally:
            helper.stdin.close()
    assert helper.returncode == 0


@pytest.mark.parametrize(
    ("name", "reason", "printed"),
    [
        ("Refuses", "it could not start", "No licence for José's χ-tracker"),
        ("Crashes", "its driver has stopped", "SDK error 17"),
    ],
)
def test_what_a_failing_driver_prints_is_in_the_error_and_on_the_terminal(name, reason, printed, capsys):
    with driver(name) as device, pytest.raises(RuleshiftError) as raised:
        device.wait_for("ready")
    assert str(raised.value) == f"{reason}; the driver printed: {printed}"
    assert printed in capsys.readouterr().err


def test_what_a_hanging_driver_has_printed_is_in_the_error():
    device = DeviceProcess("printing_drivers:Hangs")
    device.wait_for("looking")
    with pytest.raises(RuleshiftError, match="no answer in 1 s; the driver printed: Looking for the camera"):
        device.wait_for("ready", limit_s=1)
    device.close(limit_s=0)


def test_a_driver_that_prints_still_closes_its_device_after_the_session_has_died(tmp_path):
    python(f"""
import os
from ruleshift.experiments.devices.process import DeviceProcess
DeviceProcess("printing_drivers:PrintsAsItCloses", file={str(tmp_path / "closed")!r}).wait_for("ready")
os._exit(0)
""")
    wait_for((tmp_path / "closed").exists, "the device to close", 30)


def test_a_driver_is_polled_about_every_millisecond():
    """The quickest tenth of the intervals shows the timer's grain, however busy the machine is."""
    with driver("CountsPolls") as device:
        device.wait_for("times")
    assert np.quantile(np.diff(device.latest["times"]), 0.1) < 0.005


@only_windows
def test_a_driver_asks_windows_for_a_timer_of_1_ms():
    """Wine's sleeps are fine without it, as are those of Python 3.11, so this looks at the request itself."""
    program = """
import ctypes, os
from ruleshift.experiments.devices import worker
out, real = os.dup(1), ctypes.windll.winmm.timeBeginPeriod
ctypes.windll.winmm.timeBeginPeriod = lambda ms: os.write(out, f"{ms} ms gave {real(ms)}\\n".encode())
worker.serve("printing_drivers:Quiet", "{}")
"""
    assert python(program).splitlines()[0] == "1 ms gave 0"


@only_windows
def test_a_driver_gets_the_screens_own_pixels_and_a_plain_python_does_not():
    with driver("TellsScaling") as device:
        device.wait_for("real_pixels")
    assert device.latest["real_pixels"]
    program = "from ruleshift.core.operating_system import has_real_pixels; print(has_real_pixels())"
    assert python(program) == "False"


@pytest.fixture
def macos(monkeypatch):
    """Has `durable` take this for macOS. Gives the inodes of the files for which the drive's cache was emptied."""
    drive = SimpleNamespace(emptied=[], free=threading.Event())
    drive.free.set()

    def fcntl(descriptor, request):
        assert request == F_FULLFSYNC
        assert drive.free.wait(10), "the session waited for the drive"
        drive.emptied.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(durable, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC=F_FULLFSYNC))
    return drive


def test_on_macos_a_record_and_the_registry_go_through_the_drives_cache(tmp_path, macos):
    path = tmp_path / "participants.csv"
    durable.replace_file(path, b"participant\n")
    assert macos.emptied == [path.stat().st_ino]
    editing.SharedTable(path, ["participant"], lambda name: True).set_cells({(2, "participant"): "p1"})
    assert macos.emptied.count(path.stat().st_ino) == 2


def test_on_macos_a_trial_goes_through_the_drives_cache_and_feedback_does_not_wait_for_it(tmp_path, macos):
    macos.free.clear()
    with closing(durable.AppendOnlyFile(tmp_path / "log.csv")) as log:
        log.content += b"trial 1\n"
        log.sync()
    assert (log.path.read_bytes(), macos.emptied) == (b"trial 1\n", [])
    macos.free.set()
    assert wait_for(lambda: macos.emptied, "the drive", 10) == [log.path.stat().st_ino]


def test_on_macos_a_drive_that_cannot_empty_its_cache_still_takes_files(tmp_path, macos):
    def refuse(descriptor, request):
        raise OSError("Operation not supported")

    sys.modules["fcntl"].fcntl = refuse
    durable.replace_file(tmp_path / "record.json", b"{}")
    assert (tmp_path / "record.json").read_bytes() == b"{}"


def test_on_macos_a_parallel_port_is_refused(monkeypatch):
    monkeypatch.setattr("ruleshift.experiments.devices.ports.sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(RuleshiftError, match=r'macOS has no parallel ports.*device = "serial"'):
        open_port("parallel", "0x378", 0)


@only_windows
@pytest.mark.skipif(not find_spec("psychopy"), reason="needs the extra [lab]")
def test_on_windows_a_parallel_port_without_its_driver_names_the_driver():
    program = """
from psychopy import parallel
from ruleshift.experiments.devices.ports import open_port
parallel.ParallelPort = None  # as it is where no driver is installed
try:
    open_port("parallel", "0x378", 0)
except ValueError as error:
    print(error)
"""
    assert "install the inpoutx64 driver" in python(program)


@pytest.mark.parametrize(
    ("file", "columns", "marked"),
    [
        ("tests.csv", {"test": ["χ²", "t"], "p": [0.5, 0.25]}, True),
        ("tests.csv", {"η²": [0.5, 0.25]}, True),
        ("tests.csv", {"test": ["F", "t"]}, False),
        ("events.tsv", {"test": ["χ²", "t"]}, False),
    ],
)
def test_a_table_has_the_mark_that_excel_needs_unless_it_is_ascii_or_for_bids(tmp_path, file, columns, marked):
    write_table(pd.DataFrame(columns), tmp_path / file)
    assert (tmp_path / file).read_bytes().startswith(codecs.BOM_UTF8) == marked
    assert pd.read_csv(tmp_path / file).to_dict("list") == columns


def test_trials_are_read_from_a_table_with_that_mark(simulated, tmp_path):
    trials = read_trials(simulated("wcst-human", "wsls", trials=20)).wcst
    write_table(trials.drop(columns=["file", "row"]).assign(participant="José"), tmp_path / "trials.csv")
    assert (tmp_path / "trials.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert read_trials(tmp_path / "trials.csv").wcst["participant"].tolist() == ["José"] * 20


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_an_archive_is_drafted_in_folders_with_the_usual_rights(tmp_path):
    """On Windows, whatever is made in a folder that only its owner may open keeps that limit when it is moved."""
    (tmp_path / "usual").mkdir()
    with outputs.filling(tmp_path / "archive") as draft:
        folders = [draft, *draft.parents[: draft.parents.index(tmp_path)]]
        assert {path.stat().st_mode for path in folders} == {(tmp_path / "usual").stat().st_mode}
