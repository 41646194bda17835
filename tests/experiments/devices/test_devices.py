"""The pump and the event codes, on pseudo-terminals and a real LSL inlet."""

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, nullcontext
from importlib.util import find_spec
from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from ruleshift.analysis.report.quality import quality_notes
from ruleshift.experiments import init_study
from ruleshift.experiments.config.rig_settings import Codes, Pump
from ruleshift.experiments.devices.codes import CODES, EventCodes, Senders
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.ports import open_port
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.rig.equipment import _close_pump
from ruleshift.participants import RuleshiftError
from ruleshift.participants.sessions.live_state import read_state
from ruleshift.stimuli.scene import Scene

from support.pump_options import OPTIONS
from support.stand_ins import StandIn, actions_in, play
from support.virtual_screen import wait_for

pytestmark = pytest.mark.skipif(not find_spec("psychopy"), reason="needs the extra [lab]")


def test_the_pump_runs_for_the_volume_and_says_what_flowed(lines):
    with closing(PumpProcess(Pump(port=(line := lines()).port, **OPTIONS))) as pump:
        pump.wait_for("ready")
        pump.give(0.5)
        pump.wait_for("flowed")
    assert (line.bytes[:3], pump.latest["flowed"]) == ([0, 1, 0], pytest.approx(0.5, abs=0.3))
    assert line.heard[2][1] - line.heard[1][1] == pytest.approx(pump.latest["flowed"], abs=0.25)


def test_an_unplugged_valve_is_noticed_between_rewards(lines):
    with closing(PumpProcess(Pump(port=(line := lines()).port, **OPTIONS))) as pump:
        pump.wait_for("ready")
        line.close()
        with pytest.raises(RuleshiftError, match="Input/output error"):
            pump.wait_for("anything else", 20)
    assert pump.not_off is None


@pytest.mark.parametrize("held_s", [0.5, 600])
@pytest.mark.slow
def test_the_emergency_off_is_tried_while_the_port_is_still_held_and_its_failure_is_told(lines, monkeypatch, held_s):
    def open_when_free(*arguments):
        if time.monotonic() < free_at:
            raise RuleshiftError("access is denied")
        return open_port(*arguments)

    monkeypatch.setattr("ruleshift.experiments.devices.dispensers.open_port", open_when_free)
    pump, said = PumpProcess(Pump(port=(line := lines()).port, **OPTIONS)), []
    pump.wait_for("ready")
    pump.give(9)
    wait_for(lambda: line.bytes == [0, 1], "the pump to start")
    free_at = time.monotonic() + held_s
    pump._process.kill()
    _close_pump(pump, said.append)
    if held_s < 1:
        assert (wait_for(lambda: line.bytes[2:], "the pump to stop", 10), said) == ([0], [])
    else:
        assert re.search("MAY STILL BE RUNNING.*access is denied", *said)


def test_a_valve_that_was_left_open_is_closed_when_its_cable_is_back_even_after_a_failed_restart(lines, tmp_path):
    first, second, port = lines(), lines(), tmp_path / "port"
    port.symlink_to(first.port)
    with closing(PumpProcess(Pump(port=str(port), **OPTIONS))) as pump:
        pump.wait_for("ready")
        pump.give(9)
        wait_for(lambda: first.bytes == [0, 1], "the pump to start")
        port.unlink()
        first.close()
        wait_for(lambda: [pump.take(), pump.not_off][-1], "the warning")
        pump.restart()
        wait_for(lambda: [pump.take(), pump.error][-1], "the restart to fail")
        assert pump.not_off
        port.symlink_to(second.port)
        assert wait_for(lambda: second.bytes, "the valve to close") == [0]
    assert pump.not_off is None


def test_a_restart_that_hangs_is_a_fault_again(lines, monkeypatch):
    monkeypatch.setattr("ruleshift.experiments.devices.pump._RESTART_LIMIT_S", 0.3)
    with closing(PumpProcess(Pump(port=lines().port, **OPTIONS))) as pump:
        pump.restart()
        pump._process.send_signal(signal.SIGSTOP)
        assert wait_for(lambda: [pump.take(), pump.error][-1], "the fault", 10) == "its driver does not answer"


@pytest.mark.parametrize("ending", ["raise RuntimeError", "os._exit(1)", "os.killpg(0, 2)", "os.killpg(0, 9)"])
@pytest.mark.slow
def test_the_pump_goes_off_however_the_session_ends(lines, ending):
    program = f"""
import os
from ruleshift.experiments.devices.pump import Pump, PumpProcess
pump = PumpProcess(Pump(port={(line := lines()).port!r}, **{OPTIONS}))
pump.wait_for("ready")
pump.give(10)
input()
{ending}
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, start_new_session=True) as session:
        wait_for(lambda: line.bytes == [0, 1], "the pump to start")
        session.communicate(b"\n")
    assert wait_for(lambda: line.bytes[2:], "the pump to stop", 8) == [0]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
@pytest.mark.slow
def test_the_pump_goes_off_however_its_driver_ends_and_can_be_restarted(lines, how):
    with closing(PumpProcess(Pump(port=(line := lines()).port, **OPTIONS))) as pump:
        pump.wait_for("ready")
        pump.give(1)
        wait_for(lambda: line.bytes == [0, 1], "the pump to start")
        pump._process.send_signal(how)
        for _ in range(20_000 * (how == signal.SIGSTOP)):  # more than a pipe holds, and still nothing waits
            pump.send("poll")
        wait_for(lambda: [pump.take(), pump.error][-1], "the fault to be noticed", 10)
        assert set(wait_for(lambda: line.bytes[2:], "the pump to stop", 10)) == {0}
        pump.restart()
        pump.wait_for("ready")
        pump.give(0.05)
        pump.wait_for("flowed")
    assert line.bytes.count(1) == 2


def test_each_epoch_sends_its_code_and_a_lost_port_pauses_stands_as_a_fault_and_comes_back(tmp_path, lines):
    first, second, port, states = lines(), lines(), tmp_path / "port", []
    port.symlink_to(first.port)

    def pull_and_replace_the_cable(items):
        if window.frame == 200:
            wait_for(lambda: len(first.bytes) == 7, "the codes")
            first.close()
            port.unlink()
        if window.frame == 800:
            window.press("f2")
        if window.frame == 900:
            log = tmp_path / "s/data/p/p_wcst_1.csv"
            states.append(wait_for(lambda: (state := read_state(log)) and state.time_s > 8.2 and state, "the state"))
            port.symlink_to(second.port)
            wait_for(lambda: not senders.error, "the port")

    window = StandIn([("up", 0.5)], on_flip=pull_and_replace_the_cable)
    with closing(Senders(Codes(device="serial", port=str(port), baud=9600, lsl="off"))) as senders:
        log, _, record = play(tmp_path / "s", window, senders=senders, trials=2)
    assert first.bytes == [0, 10, 0, 20, 0, CODES[log["outcome"][0]], 0]
    assert (states[0].phase, "port for event codes is lost" in states[0].alerts[0]) == ("Trials", True)
    wait_for(lambda: CODES["other"] in second.bytes, "the last code")
    assert [code for code in second.bytes if code] == [25, 43, 50, 90]
    assert actions_in(tmp_path / "s")["action"].tolist() == ["fault", "pause", "continue", "codes_off", "fault_over"]
    (note,) = quality_notes({tmp_path / "s/data/p/p_wcst_1.csv": record})
    assert "The port for event codes was lost in p_wcst_1.csv (once, at attempt 1)" in note


def test_a_name_that_comes_back_as_another_adapter_gets_nothing(lines, monkeypatch):
    line = lines()
    adapter = SimpleNamespace(device=line.port, vid=1, pid=2, serial_number="codes", location="1-1")
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [adapter])
    with closing(Senders(Codes(device="serial", port=line.port, baud=9600, lsl="off"))) as senders:
        adapter.serial_number = "pump"
        monkeypatch.setattr(senders._port, "write", Mock(side_effect=OSError("unplugged")))
        senders.send(41)
        wait_for(lambda: "another device" in senders.error, "the refusal")
        adapter.serial_number = "codes"
        wait_for(lambda: not senders.error, "the port")
    assert set(line.bytes) <= {0}


@pytest.mark.parametrize("hz", [60, 120, 144, 240, 360])
def test_a_code_lasts_for_two_samples_at_250_hz_even_if_its_epoch_is_one_frame(hz):
    window, sent = StandIn(), []
    window.clock = lambda: window.frame / hz
    display = FrameDisplay(window, window.presses, hz)
    codes = EventCodes(display, SimpleNamespace(error=None, send=lambda code: sent.append((code, display.now_s))))
    codes.journal = Mock()
    codes.start()
    for name, seconds in (("stimulus", 0.1), ("time_up", 1 / hz), ("no_choice", 0.1)):
        display.show(Scene(name), seconds)
    display.clear()
    lengths = {code: end - start for (code, start), (_, end) in pairwise(sent) if code}
    assert list(lengths) == [20, 25, 43, 90]
    assert all(0.008 <= length < 0.008 + 1 / hz for length in lengths.values())


@pytest.mark.parametrize(
    ("pump", "codes", "same"),
    [
        ("0x0378", "0x378", True),
        ("0X378 ", "888", True),
        ("COM10", "\\\\.\\com10", True),
        ("/dev/cu.usbserial-1", "/dev/tty.usbserial-1", True),
        ("{folder}/by-id", "{folder}/ttyUSB0", True),
        ("COM1", "COM10", False),
        ("0x378", "0x278", False),
    ],
)
def test_the_pump_and_the_codes_cannot_share_a_port_under_two_names(tmp_path, pump, codes, same):
    (tmp_path / "by-id").symlink_to(tmp_path / "ttyUSB0")
    changes = {"pump.port": pump.format(folder=tmp_path), "codes.port": codes.format(folder=tmp_path)}
    with pytest.raises(RuleshiftError, match="share a port") if same else nullcontext():
        init_study(tmp_path / "s", "wcst-monkey", changes | {"pump.device": "serial", "codes.device": "serial"})
    assert (tmp_path / "s").exists() != same


@pytest.mark.filterwarnings("ignore")
def test_a_parallel_port_gets_each_byte_on_its_data_lines(monkeypatch, tmp_path):
    """PsychoPy's and pyparallel's own code runs, down to the system call."""
    monkeypatch.setenv("HOME", str(tmp_path))
    ppdev, calls = pytest.importorskip("parallel.parallelppdev"), []
    monkeypatch.setattr("fcntl.ioctl", lambda descriptor, request, *data: calls.append((request, *data)))
    (tmp_path / "parport0").touch()
    with closing(open_port("parallel", str(tmp_path / "parport0"), 0)) as port:
        port.write(bytes([41, 0]))
    assert calls[-3:] == [(ppdev.PPWDATA, b")"), (ppdev.PPWDATA, b"\0"), (ppdev.PPRELEASE,)]


LSL = """
import json, socket, psutil
from ruleshift.experiments.devices.codes import Senders
from ruleshift.experiments.config.rig_settings import Codes, Pump
senders = Senders(Codes(device="none", port="", baud=9600, lsl="local"))
import pylsl
(port,) = [c.laddr.port for c in psutil.Process().net_connections() if c.status == "LISTEN"]
reached = {host: socket.socket().connect_ex((host, port)) == 0 for host in ("127.0.0.1", "192.0.2.1")}
inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "ruleshift", timeout=10)[0])
inlet.open_stream(10)
for code in (10, 0, 20, 0):
    senders.send(code)
codes = [inlet.pull_sample(5)[0][0] for _ in range(2)]
print(json.dumps([reached, codes, inlet.info().desc().child_value("stimulus")]))
"""


@pytest.mark.slow
def test_an_lsl_inlet_on_this_computer_gets_the_codes_and_the_network_gets_nothing():
    """In a network namespace of its own, where a second interface stands for the lab's network."""
    set_up = (
        "ip link set lo up && ip link add lab type veth peer name far && ip addr add 192.0.2.1/24 dev lab && ip link "
        "set lab up && ip link set far up"
    )
    alone = ["unshare", "--map-root-user", "--net", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*alone, set_up], capture_output=True).returncode:
        pytest.skip("needs the right to make a network namespace")
    result = subprocess.run(
        [*alone, f'{set_up} && exec "$0" -c "$1"', sys.executable, LSL], capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [{"127.0.0.1": True, "192.0.2.1": False}, [10, 20], "20"]
