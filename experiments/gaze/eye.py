"""The stream of gaze samples: read after every flip, put on the session's clock, saved, and summed for the log."""

import math
import re
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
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
    """A driver sends `samples` as [time.perf_counter() of the measurement, x, y, pupil], in `Mapping`'s coordinates."""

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
        """If gaze `is_needed`, no attempt begins while the tracker is lost."""
        self._is_needed = is_needed
        self.tracker, self.mapping, self.columns = tracker, mapping.Mapping(geometry), tally.columns(len(places))
        self.fresh: list[Sample] = []
        """The samples that came since the flip before."""
        self.silent = self.expect_silence = False
        self._display, self._places, self._dials, self._blink_s = display, places, dials, blink_s
        self._recent: deque[tuple[Sample, Place]] = deque(maxlen=_KEPT)
        self._tally: tally.Tally | None = None
        self._quiet_since_s: float | None = None
        self._writer: GazeWriter | None = None

    def start(self) -> None:
        self.tracker.take()  # from before the session
        self._writer = GazeWriter(beside(self.journal.log.path, "gaze"))
        self._display.on_flip.append(self._flipped)
        self.journal.log.note(gaze_places_deg=self._places)
        for earlier in self.journal.log.record.get("calibrations", []):  # it holds until a new one is finished
            self.mapping = self.mapping._replace(weights=earlier["weights"])
        for row in self.journal.earlier_actions:
            if row["action"] in ("validation_error_deg", "recentre", "recentre_undone"):
                x, y = map(float, re.findall(r"=(\S+)", row["value"]) or "00")
                self.mapping = self.mapping._replace(shift_deg=(x, y))

    def connect(self, cancelled: Callable[[], bool]) -> str | None:
        """Have the tracker record this session, after restarting its driver if it is lost. Returns any problem."""
        if self.silent or self.tracker.error:
            self.tracker.restart()
        if "begun" not in (news := self.tracker.latest):
            log, names = self.journal.log.path.absolute(), self.journal.log.record.get("tracker_files", [])
            news["files"] = [log.with_name(name) for name in names]
            self.tracker.send("begin", str(log.with_suffix("")), self.mapping.geometry, names)
            self.expect_silence = True
            for _ in self._display.frames(Scene("pause"), START_LIMIT_S):
                if ("begun" in news and not self.silent) or self.tracker.error or cancelled():
                    break
            self.expect_silence = False
            if "begun" not in news:
                return f"The tracker is not recording: {self.tracker.error or 'it has not answered'}."
            self.journal.log.record.setdefault("recorded_eye", "cyclopean")
            if name := news["begun"]:
                news["files"].append(log.with_name(name))
                self.journal.log.note(tracker_files=[*names, name])
        return None

    def resting(self, seconds: float, until_s: float) -> Place | None:
        """Where the tracker put the gaze in the `seconds` before `until_s`; None if it saw the eye under half of it."""
        places = [place for sample, place in self._since(until_s - seconds) if sample.time_s <= until_s]
        seen = [place for place in places if not math.isnan(sum(place))]
        if not seen or 2 * len(seen) < len(places):
            return None
        return median(x for x, _ in seen), median(y for _, y in seen)

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        done, self._tally = self._tally, None
        return done.cells(self._display.now_s if self.silent else None) if done else {}

    def fault(self) -> Fault | None:
        if not self.silent:
            return None
        cause = self.tracker.error or "it sends no samples"
        return Fault("tracker", cause, "If it does not come back, {calibrate} restarts it.", holds=self._is_needed)

    def note_what_is_recorded(self) -> None:
        """The eye that is recorded can be chosen anew in each set-up."""
        news, log = self.tracker.latest, self.journal.log
        told = {"recorded_eye": news.get("eye"), "pupil_unit": news.get("pupil_unit")}
        if changed := {name: fact for name, fact in told.items() if fact and fact != log.record.get(name)}:
            log.note(**changed)
            self._display.relax()

    def finish(self) -> None:
        if self._writer:
            self._display.on_flip.remove(self._flipped)
            self.note_what_is_recorded()
            if rest := self._writer.close():
                self.journal.log.keep(self._writer.path.with_suffix(".rest"), rest)
                self.journal.log.record["gaze_cut_short"] = True

    def _since(self, time_s: float) -> list[tuple[Sample, Place]]:
        return list(takewhile(lambda pair: pair[0].time_s >= time_s, reversed(self._recent)))[::-1]

    def _flipped(self, epoch: Epoch | None) -> None:
        self._read()
        if epoch and epoch.name == "fixation":
            self._tally = tally.Tally(self._places, self._dials["window_deg"], self._blink_s, epoch.onset_s)
        elif epoch and epoch.name == "stimulus" and self._tally:
            self._tally.stimulus(epoch.onset_s, [pair[0] for pair in self._since(epoch.onset_s - tally.FIXATING_S)])
        for sample in self.fresh if self._tally else ():
            self._tally.see(sample)  # type: ignore[union-attr]
        self._watch()

    def _read(self) -> None:
        self.fresh, lead_s = [], self._display.lead_s()
        last_s = self._recent[-1][0].time_s if self._recent else 0.0
        for kind, content in self.tracker.take():
            for stamp, x, y, pupil in content if kind == "samples" else ():
                if stamp + lead_s > last_s:
                    self.fresh.append(Sample(last_s := stamp + lead_s, *self.mapping(x, y), pupil))
                    self._recent.append((self.fresh[-1], (x, y)))
        if self.fresh and self._writer:
            self._writer.write(self.fresh)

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
