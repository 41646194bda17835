"""The pump and the event codes, on pseudo-terminals and a real LSL inlet."""

import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec

import pytest
from stand_ins import StandIn, actions_in, play
from virtual_screen import wait_for

from ruleshift.experiments.devices.codes import CODES, Senders
from ruleshift.experiments.devices.ports import open_port
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.rig_settings import Codes, Pump

pytestmark = pytest.mark.skipif(not find_spec("psychopy"), reason="needs the extra [lab]")
OPTIONS = {"device": "serial", "baud": 9600, "on": [1], "off": [0], "ml_per_s": 1}


def test_the_pump_runs_for_the_volume_and_rewards_that_overlap_add_up(lines):
    with closing(PumpProcess(Pump(port=(line := lines()).port, **OPTIONS))) as pump:
        pump.wait_for("ready")
        pump.give(0.3)
        pump.give(0.2)
        pump.wait_for("given")
    assert line.bytes[:3] == [0, 1, 0]
    assert line.heard[2][1] - line.heard[1][1] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("ending", ["raise RuntimeError", "os._exit(1)", "os.killpg(0, 2)", "os.killpg(0, 9)"])
def test_the_pump_goes_off_however_the_session_ends(lines, ending):
    program = f"""
import os
from ruleshift.experiments.devices.pump import Pump, PumpProcess
pump = PumpProcess(Pump(port={(line := lines()).port!r}, **{OPTIONS}))
pump.wait_for("ready")
pump.give(600)
input()
{ending}
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, start_new_session=True) as session:
        wait_for(lambda: line.bytes == [0, 1], "the pump to start")
        session.communicate(b"\n")
    assert wait_for(lambda: line.bytes[2:], "the pump to stop", 10) == [0]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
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
        pump.wait_for("given")
    assert line.bytes.count(1) == 2


def test_each_epoch_sends_its_code_for_one_frame_and_a_lost_port_pauses(tmp_path, lines):
    line = lines()

    def unplug(items):
        if window.frame == 200:
            wait_for(lambda: len(line.bytes) == 7, "the codes")
            line.close()
        if window.frame == 800:
            window.press("f2")

    window = StandIn([("up", 0.5)], on_flip=unplug)
    with closing(Senders(Codes(device="serial", port=line.port, baud=9600, lsl="off"))) as senders:
        log, _, record = play(tmp_path, window, senders=senders, trials=2)
    assert line.bytes == [0, 10, 0, 20, 0, CODES[log["outcome"][0]], 0]
    assert actions_in(tmp_path)["action"].tolist() == ["fault", "pause", "continue", "codes_off"]
    assert record["ended"] == "completed"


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
from ruleshift.experiments.rig_settings import Codes, Pump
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
