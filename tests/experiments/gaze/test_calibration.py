"""Which calibration is in force after a bad one, and how far recentring can go."""

import pytest

from ruleshift.analysis.gaze.tables import gaze_quality
from ruleshift.analysis.report.design import task_methods
from ruleshift.participants import read_trials

from support.gaze_sessions import UP, monkey, pressing
from support.stand_ins import GEOMETRY, Animal, Device, actions_in, play


class Astray(Animal):
    """While it calibrates for the n-th time, it looks `errors_deg[n]` to the right of each target."""

    def __init__(self, folder, errors_deg):
        super().__init__()
        self._folder, self._errors_deg, self._epoch, self._error_deg = folder, errors_deg, None, 0

    def take(self):
        ((kind, samples),) = super().take()
        if self.display.epochs and self.display.epochs[-1] is not self._epoch:
            self._epoch = self.display.epochs[-1]
            stages = actions_in(self._folder).query("action in ['calibration', 'validation']")["action"].tolist()
            self._error_deg = self._errors_deg[len(stages) // 2] if stages[-1:] == ["calibration"] else 0
        shift = 0.8 * GEOMETRY.point(self._error_deg, 0)[0] / GEOMETRY.width_px
        return [(kind, [[t, x + shift, y, pupil] for t, x, y, pupil in samples])]


@pytest.mark.parametrize(
    ("errors_deg", "in_force_deg"),
    [([0.5, 5], 0.5), ([0.5, 1], 1), ([2.2, 1.8], 1.8), ([1.8, 2.2], 1.8)],
    ids=["a-bad-one-after-a-good-one", "a-worse-one-that-passes", "a-better-bad-one", "a-worse-bad-one"],
)
@pytest.mark.slow
def test_a_calibration_that_fails_does_not_replace_a_better_one(tmp_path, errors_deg, in_force_deg):
    first, second = ([("pause", 0.1, "f2")] if error > 1.5 else [] for error in errors_deg)
    keys = [*first, ("fixation", 0, "f9"), ("calibration", 0, "x"), *second, ("fixation", 0.1, "escape")]
    monkey(tmp_path, Astray(tmp_path, errors_deg), pressing(keys), fixation_window_deg=8, trials=2)
    skipping = pressing([("calibration", 0.1, "f9"), ("pause", 0.1, "f2")])
    log, _, record = play(tmp_path, skipping, animal=Animal(), resume=tmp_path / "data/p/p_wcst_1.csv")
    assert log["fixation_error_deg"].iloc[-1] == pytest.approx(in_force_deg, abs=0.1)
    assert gaze_quality(read_trials(tmp_path))["validation_error_deg"][0] == pytest.approx(in_force_deg, abs=0.1)
    assert len(record.get("rejected_calibrations", [])) == (in_force_deg != errors_deg[1])


def test_the_good_calibration_holds_straight_after_a_bad_one(tmp_path):
    keys = [("fixation", 0, "f9"), ("pause", 0.1, "f2")]
    log, _, _ = monkey(tmp_path, Astray(tmp_path, [0, 5]), pressing(keys), trials=2)
    assert log["fixation_error_deg"].tolist() == [0, 0]
    assert "The calibration before, with 0.00°, stays in force" in actions_in(tmp_path)["value"].str.cat()


def test_a_first_calibration_that_fails_does_not_replace_the_trackers_own(tmp_path):
    _, _, record = monkey(tmp_path, Astray(tmp_path, [8]), pressing([("pause", 0.1, "escape")]))
    assert ("calibrations" in record, len(record["rejected_calibrations"])) == (False, 1)


def test_a_pause_cancels_a_calibration_so_that_its_rewards_stop(tmp_path):
    _, events, record = monkey(tmp_path, window=pressing([("calibration", 1, "f2"), ("pause", 1, "escape")]))
    assert (events["epoch"].tolist()[1:], record["reward_commanded_ml"]) == (["calibration", "pause", "end"], 0)


def test_so_does_a_pause_in_a_calibration_that_was_begun_from_a_pause(tmp_path):
    keys = [("calibration", 0.1, "f9"), ("pause", 0.1, "f9"), ("calibration", 1, "f2"), ("pause", 1, "escape")]
    _, events, record = monkey(tmp_path, window=pressing(keys))
    assert (events["epoch"].tolist()[-3:], record["reward_commanded_ml"]) == (["calibration", "pause", "end"], 0)


@pytest.mark.slow
def test_after_the_head_has_moved_a_fair_calibration_replaces_the_outdated_one(tmp_path):
    class Moved(Astray):
        def take(self):
            ((kind, samples),) = super().take()
            return [(kind, [[t, x + 0.12 * (t > 33), y, pupil] for t, x, y, pupil in samples])]

    keys = [("fixation", 0, "f9"), ("calibration", 0, "x"), ("pause", 0.1, "escape")]
    _, _, record = monkey(tmp_path, Moved(tmp_path, [0, 1.7]), pressing(keys), trials=2)
    assert [done["mean_error_deg"] for done in record["calibrations"]] == pytest.approx([0, 1.7], abs=0.1)


def test_recentring_on_a_card_is_refused(tmp_path):
    def look(name, seconds):
        return UP if name == "fixation" and seconds < 1 else animal.dutiful(name, seconds)

    log, _, _ = monkey(tmp_path, animal := Animal(look), pressing([("fixation", 0.5, "f8")]))
    assert (log["fixation_error_deg"][0], "recentre_refused" in actions_in(tmp_path)["action"].tolist()) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize(("undone", "error_deg"), [(0, 2), (1, 1), (2, 0), (3, 0)])
def test_recentring_is_limited_in_all_and_can_be_undone_step_by_step_also_across_a_resume(tmp_path, undone, error_deg):
    def look(name, seconds):
        if name == "fixation" and seconds < 3:
            return [(1, 0), (2, 0), (4, 0)][int(seconds)]
        return animal.dutiful(name, seconds)

    keys = [("fixation", at, "f8") for at in (0.5, 1.5, 2.5)] + [("fixation", 2.6, "f7")] * undone
    options = {"fixation_s": 4, "fixation_window_deg": 9}
    monkey(tmp_path, animal := Animal(look), pressing([*keys, ("fixation", 2.9, "escape")]), **options)
    skipping = pressing([("calibration", 0.1, "f9"), ("pause", 0.1, "f2")])
    log, _, _ = play(tmp_path, skipping, animal=Animal(), resume=tmp_path / "data/p/p_wcst_1.csv")
    assert log["fixation_error_deg"].iloc[-1] == pytest.approx(error_deg, abs=0.01)


def test_a_rig_that_uses_f7_for_something_else_still_runs(tmp_path):
    monkey(tmp_path, window=pressing([("stimulus", 0, "f7")]), **{"controls.reward": "f7"})
    assert "manual_reward" in actions_in(tmp_path)["action"].tolist()


def test_the_methods_text_says_what_happened(tmp_path):
    _, _, as_planned = monkey(tmp_path / "a", pump=Device())
    keys = [("calibration", 0.1, "f9"), *(("pause", 0.1, key) for key in ("f10", "minus", "f2"))]
    keys.append(("fixation", 0.1, "escape"))
    _, _, changed = monkey(tmp_path / "b", window=pressing(keys))
    texts = task_methods([as_planned, changed])
    for phrase in ("calibration and validation. Fixation", "earned 0.35 ml"):
        assert [phrase in text for text in texts] == [True, False]
    for phrase in ("with no validation", "changed some during the session"):
        assert [phrase in text for text in texts] == [False, True]
