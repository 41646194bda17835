"""The New Era driver, in its own process, against a pseudo-terminal that follows the pump's protocol."""

import signal
import time
from contextlib import ExitStack, closing
from importlib.util import find_spec

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruleshift.experiments.config.rig_settings import Pump
from ruleshift.experiments.devices.new_era import _four_digits
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.participants import RuleshiftError

from support.stand_ins import StandIn, actions_in, play
from support.virtual_screen import wait_for

pytestmark = pytest.mark.skipif(not find_spec("serial"), reason="needs the extra [lab]")
SyringePump = pytest.importorskip("support.syringe_pump", reason="needs pseudo-terminals").SyringePump
SETTINGS = {"device": "serial", "baud": 19200, "on": [1], "off": [0], "ml_per_s": 1, "driver": "new-era"}
SETTINGS |= {"longest_pulse_s": 10, "rest_s": 1}


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(settings=None, **options):
            syringe = stack.enter_context(closing(SyringePump(**options)))
            pump = stack.enter_context(closing(PumpProcess(Pump(port=syringe.port, **SETTINGS | (settings or {})))))
            pump.wait_for("ready")
            return syringe, pump

        yield connect


def give(pump, ml):
    pump.give(ml)
    pump.wait_for("flowed", 20)
    return pump.latest["flowed"]


@pytest.mark.slow
@pytest.mark.parametrize("diameter_mm", [26.59, 8.585], ids=["in-ml", "in-microlitres"])
def test_the_pump_measures_each_reward_itself(connect, diameter_mm):
    syringe, pump = connect(diameter_mm=diameter_mm)
    assert [give(pump, ml) for ml in (0.35, 0.02, 0.1)] == [0.35, 0.02, 0.1]
    assert (syringe.given_ml, syringe.status) == (pytest.approx(0.47), "S")


def test_a_rig_that_sends_run_and_stp_gets_this_driver_with_its_address(connect):
    """Also where the text stood between single quotes, in which TOML keeps a backslash."""
    syringe, pump = connect({"driver": "auto", "on": r"2RUN\r", "off": "2STP\r"}, address=2)
    assert (give(pump, 0.1), "VOL0.100" in syringe.commands) == (0.1, True)


def test_a_reward_that_is_cut_short_reports_what_flowed_and_leaves_nothing_over(connect):
    syringe, pump = connect()
    pump.give(9)
    wait_for(lambda: syringe.given_ml > 0.1, "the pump to start")
    pump.stop()
    pump.wait_for("flowed", 20)
    first_ml = pump.latest["flowed"]
    assert 0.1 < first_ml == pytest.approx(syringe.given_ml, abs=0.001)
    assert give(pump, 0.1) + first_ml == pytest.approx(syringe.given_ml, abs=0.001)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baud": 115200}, "no answer at 115200 baud.*usually 19200"),
        ({"ml_per_s": 0.25}, "set to 1 ml a second from a syringe of 26.59 mm, but ml_per_s is 0.25"),
    ],
)
def test_a_wrong_baud_rate_or_flow_is_named(connect, settings, message):
    with pytest.raises(RuleshiftError, match=message):
        connect(settings)


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda syringe: setattr(syringe, "alarm", "R"), "power was interrupted"),
        (lambda syringe: setattr(syringe, "_baud", 9600), "no answer at 19200 baud"),
        (lambda syringe: vars(syringe).update(_left_ml=9, status="I"), "started it by hand"),
    ],
)
@pytest.mark.slow
def test_a_fault_between_rewards_is_noticed_before_the_next(connect, mishap, message):
    syringe, pump = connect()
    mishap(syringe)
    with pytest.raises(RuleshiftError, match=message):
        pump.wait_for("anything else", 20)


def test_what_a_refill_leaves_on_the_keypad_cannot_change_a_reward(connect):
    syringe, pump = connect()
    vars(syringe).update(status="P", _left_ml=5, _direction="WDR", _volume_ml=0)
    assert (give(pump, 0.1), give(pump, 0.1), syringe.given_ml) == (0.1, 0.1, pytest.approx(0.2))
    assert syringe.commands.count("VOL0.100") == 1
    syringe._ml_per_min = 480
    with pytest.raises(RuleshiftError, match="set to 8 ml a second"):
        give(pump, 0.1)
    assert syringe.given_ml == pytest.approx(0.2)


def test_the_stop_key_on_the_pump_is_a_fault(connect):
    syringe, pump = connect()
    pump.give(9)
    wait_for(lambda: syringe.given_ml, "the pump to start")
    syringe.status = "P"
    with pytest.raises(RuleshiftError, match=r"stopped after .* of 9 ml"):
        pump.wait_for("flowed", 20)


def test_it_is_stopped_if_its_driver_is_killed(connect):
    syringe, pump = connect()
    pump.give(9)
    wait_for(lambda: syringe.given_ml, "the pump to start")
    pump._process.send_signal(signal.SIGKILL)
    wait_for(lambda: [pump.take(), syringe.status == "S"][-1], "the pump to stop", 20)
    assert syringe.given_ml < 9


@pytest.mark.slow
def test_a_stall_pauses_the_session_and_the_total_leaves_that_reward_out(connect, tmp_path):
    syringe, pump = connect()
    syringe.holds_ml, refilled = 0.15, []

    def on_flip(items):
        time.sleep(0.002)
        epoch = window.display.epochs[-1].name if getattr(window, "display", None) and window.display.epochs else ""
        if epoch == "fixation":
            window.press("f4")
        if epoch == "pause" and not refilled:
            syringe.holds_ml = 10
            refilled.append(window.press("f2"))

    window = StandIn(on_flip=on_flip)
    timing = {"fixation_s": 0.01, "decision_s": 0.01, "feedback_s": 0.02, "iti_s": 0.02, "rest_s": 0.01}
    _, _, record = play(tmp_path, window, pump=pump, trials=3, manual_ml=0.1, cap_ml=5, **timing)
    actions = actions_in(tmp_path).set_index("action")["value"]
    assert "stalled" in actions["fault"]
    assert (record["ended"], actions["fault_over"]) == ("completed", "pump")
    assert record["reward_at_most_ml"] - record["reward_ml"] == pytest.approx(0.1)
    assert record["reward_ml"] == pytest.approx(syringe.given_ml - 0.05)


@given(st.integers(1, 9_999_000).map(lambda thousandths: thousandths / 1000))
def test_a_volume_has_four_digits_and_is_never_rounded_up(number):
    text = _four_digits(number)
    assert len(text.replace(".", "")) == 4
    assert number * 0.999 <= float(text) <= number
