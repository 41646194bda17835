"""The stream of gaze samples: read after every flip, put on the session's clock, saved, and summed for the log."""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Fault, Instrument
from ruleshift.experiments.devices.process import START_LIMIT_S, DeviceProcess
from ruleshift.experiments.gaze import mapping, tally
from ruleshift.experiments.gaze.holds import Place
from ruleshift.participants.sessions.gaze import GazeWriter, Sample
from ruleshift.participants.sessions.records import beside
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.scene import Scene

SILENT_S = 0.5  # with no sample at all, the tracker counts as lost
_KEPT = 2000  # samples


class Eye(Instrument):
    """Reads the tracker's samples, which trackers/__init__.py describes.

    If gaze `is_needed`, no attempt begins while the tracker is lost.
    """

    def __init__(
        self,
        display: FrameDisplay,
        tracker: DeviceProcess,
        geometry: Geometry,
        places: Sequence[Place],
        dials: Mapping[str, float],
        blink_s: float,
        is_needed: bool,
    ) -> None:
        self.tracker = tracker
        self.mapping = mapping.Mapping(geometry)
        self.columns = tally.columns(len(places))
        self.fresh: list[Sample] = []
        """The samples that came since the flip before."""
        self.silent = False
        """Whether the tracker counts as lost."""
        self.expect_silence = False
        """Set this while the tracker is busy with something else, such as its own set-up."""
        self._display = display
        self._places = places
        self._dials = dials
        self._blink_s = blink_s
        self._is_needed = is_needed
        self._recent: deque[tuple[Sample, Place]] = deque(maxlen=_KEPT)  # each with the tracker's own coordinates
        self._tally: tally.Tally | None = None
        self._quiet_since_s: float | None = None
        self._writer: GazeWriter | None = None

    def start(self) -> None:
        self.tracker.take()  # the samples from before the session are dropped
        self._writer = GazeWriter(beside(self.journal.log.path, "gaze"))
        self._display.on_flip.append(self._flipped)
        self.journal.log.note(gaze_places_deg=self._places)
        self._restore_calibration()

    def _restore_calibration(self) -> None:
        """In a resumed session, the last calibration and recentring hold until a new calibration is finished."""
        calibrations = self.journal.log.record.get("calibrations")
        if calibrations:
            self.mapping = self.mapping._replace(weights=calibrations[-1]["weights"])
        for row in self.journal.earlier_actions:
            if row["action"] in ("validation_error_deg", "recentre", "recentre_undone"):
                self.mapping = self.mapping._replace(shift_deg=_logged_shift(row["value"]))

    def connect(self, cancelled: Callable[[], bool]) -> str | None:
        """Have the tracker record this session, after restarting its driver if it is lost. Returns any problem."""
        if self.silent or self.tracker.error:
            self.tracker.restart()
        news = self.tracker.latest
        if "begun" in news:
            return None

        log = self.journal.log.path.absolute()
        earlier_files = self.journal.log.record.get("tracker_files", [])
        news["files"] = [log.with_name(name) for name in earlier_files]  # they are fetched when the tracker closes
        self.tracker.send("begin", str(log.with_suffix("")), self.mapping.geometry, earlier_files)
        self.expect_silence = True
        for _ in self._display.frames(Scene("pause"), START_LIMIT_S):
            if ("begun" in news and not self.silent) or self.tracker.error or cancelled():
                break
        self.expect_silence = False
        if "begun" not in news:
            return f"The tracker is not recording: {self.tracker.error or 'it has not answered'}."

        self.journal.log.record.setdefault("recorded_eye", "cyclopean")
        new_file = news["begun"]
        if new_file:
            news["files"].append(log.with_name(new_file))
            self.journal.log.note(tracker_files=[*earlier_files, new_file])
        return None

    def resting(self, seconds: float, until_s: float) -> Place | None:
        """Where the tracker put the gaze in the `seconds` before `until_s`; None if it saw the eye under half of it."""
        places = [place for sample, place in self._since(until_s - seconds) if sample.time_s <= until_s]
        seen = [place for place in places if not math.isnan(sum(place))]
        if not seen or 2 * len(seen) < len(places):
            return None
        return median(x for x, _ in seen), median(y for _, y in seen)

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        if not self._tally:
            return {}
        cells = self._tally.cells(until_s=self._display.now_s if self.silent else None)
        self._tally = None
        return cells

    def fault(self) -> Fault | None:
        if not self.silent:
            return None
        cause = self.tracker.error or "it sends no samples"
        return Fault("tracker", cause, "If it does not come back, {calibrate} restarts it.", holds=self._is_needed)

    def note_what_is_recorded(self) -> None:
        """Put the recorded eye and the pupil's unit in the record. The eye can be chosen anew in each set-up."""
        news = self.tracker.latest
        log = self.journal.log
        told = {"recorded_eye": news.get("eye"), "pupil_unit": news.get("pupil_unit")}
        changed = {name: fact for name, fact in told.items() if fact and fact != log.record.get(name)}
        if changed:
            log.note(**changed)
            self._display.relax()

    def finish(self) -> None:
        if not self._writer:
            return
        self._display.on_flip.remove(self._flipped)
        self.note_what_is_recorded()
        unwritten = self._writer.close()
        if unwritten:
            self.journal.log.keep(self._writer.path.with_suffix(".rest"), unwritten)
            self.journal.log.record["gaze_cut_short"] = True

    def _since(self, time_s: float) -> list[tuple[Sample, Place]]:
        """The recent samples from this time on. The search starts at the newest, since few are wanted."""
        found = []
        for sample, place in reversed(self._recent):
            if sample.time_s < time_s:
                break
            found.append((sample, place))
        found.reverse()
        return found

    def _flipped(self, epoch: Epoch | None) -> None:
        self._read()
        if epoch and epoch.name == "fixation":
            self._tally = tally.Tally(self._places, self._dials["window_deg"], self._blink_s, epoch.onset_s)
        elif epoch and epoch.name == "stimulus" and self._tally:
            on_the_cross = [sample for sample, _ in self._since(epoch.onset_s - tally.FIXATING_S)]
            self._tally.stimulus(epoch.onset_s, on_the_cross)
        if self._tally:
            for sample in self.fresh:
                self._tally.see(sample)
        self._watch()

    def _read(self) -> None:
        self.fresh = []
        lead_s = self._display.lead_s()
        for kind, content in self.tracker.take():
            if kind == "samples":
                for stamp, x, y, pupil in content:
                    self._add(stamp + lead_s, x, y, pupil)
        if self.fresh and self._writer:
            self._writer.write(self.fresh)

    def _add(self, time_s: float, x: float, y: float, pupil: float) -> None:
        """Keep a sample, unless it is no later than the one before."""
        last_s = self._recent[-1][0].time_s if self._recent else 0.0
        if time_s > last_s:
            sample = Sample(time_s, *self.mapping(x, y), pupil)
            self.fresh.append(sample)
            self._recent.append((sample, (x, y)))

    def _watch(self) -> None:
        """Silence counts from the first flip that brought nothing, so that a stall of our own is not taken for it."""
        if self.fresh or self.expect_silence:
            self._quiet_since_s = None
        elif self._quiet_since_s is None:
            self._quiet_since_s = self._display.now_s
        if self.fresh:
            self.silent = False
        elif self._quiet_since_s is not None and self._display.now_s > self._quiet_since_s + SILENT_S:
            self.silent = True


def _logged_shift(value: str) -> Place:
    """The shift in an action's value, such as 'x=0.310 y=-0.120'. A validation has none, and so ends any recentring."""
    numbers = re.findall(r"=(\S+)", value)
    if not numbers:
        return 0.0, 0.0
    x, y = numbers
    return float(x), float(y)
