"""The EyeLink's driver, on SR Research's pylink."""

import math
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.gaze.trackers.eyelink_files import fetch_missing, host_name, new_file
from ruleshift.experiments.gaze.trackers.eyelink_messages import MessageQueue

# pylink's own versions of these print that they are not implemented. The camera image is on the host's screen.
_UNUSED = (
    "setup_cal_display record_abort_hide image_title draw_image_line set_image_palette exit_image_display play_beep "
    "draw_line draw_lozenge draw_cross_hair"
)
# SR Research's examples wait this long before they stop recording, and again before they close the file.
_BEFORE_STOPPING_S = 0.1
_BEFORE_CLOSING_S = 0.5


class EyeLinkDriver:
    """Records the whole session as one stretch, which Data Viewer cuts into trials at the messages."""

    def __init__(self, link: Any, address: str) -> None:
        try:
            import pylink
        except ImportError as error:
            raise RuleshiftError(f'{error}. In ruleshift\'s folder, run: pip install ".[eyelink]"') from error
        self._link = link
        self._pylink = pylink
        self._host = pylink.EyeLink(address)
        self._messages = MessageQueue(self._host.sendMessage)
        self._size_px = (1.0, 1.0)
        self._file: Path | None = None
        self._earlier: list[Path] = []
        self._keys: list[Any] = []
        self._setting_up = False
        pylink.openGraphicsEx(self._graphics())
        link.tell("pupil_unit", "arbitrary")  # the area or the diameter in the camera's image, as the host is set
        self._record()

    def begin(self, stem: str, geometry: list[float], earlier: list[str]) -> None:
        """Open a file. Any of the session's `earlier` files that are still on the host will be fetched with it."""
        host = self._host
        self._earlier = [Path(stem).with_name(name) for name in earlier]
        width_px, height_px, width_cm, distance_cm = geometry
        self._size_px = (width_px, height_px)
        self._stop_recording()
        file = new_file(stem)
        code = host.openDataFile(host_name(file))
        if code:
            raise RuleshiftError(f"the host could not open a data file (error {code})")
        self._file = file
        x_mm = 10 * width_cm / 2
        y_mm = x_mm * height_px / width_px
        corners = f"0 0 {width_px - 1:.0f} {height_px - 1:.0f}"
        host.sendCommand(f"screen_pixel_coords = {corners}")
        host.sendCommand(f"screen_phys_coords = {-x_mm:.1f}, {y_mm:.1f}, {x_mm:.1f}, {-y_mm:.1f}")
        host.sendCommand(f"screen_distance = {10 * distance_cm:.0f}")
        host.sendMessage(f"DISPLAY_COORDS {corners}")
        self._record()
        self._link.send("begun", self._file.name)

    def messages(self, texts: list[str]) -> None:
        for text in texts:
            self._messages.add(text)

    def mark(self, text: str, stamp: float) -> None:
        """Note an event in the file, at its true time: `stamp` is its `time.perf_counter()`."""
        self._messages.add(text, stamp)

    def set_up(self, area: list[float], automatic: bool) -> None:
        """The host's own set-up: camera, calibration and validation. It lasts until either side leaves it."""
        host = self._host
        self._stop_recording()
        host.setCalibrationType("HV9")
        if automatic:
            host.enableAutoCalibration()
        else:
            host.disableAutoCalibration()
        for stage in ("calibration", "validation"):
            host.sendCommand(f"{stage}_area_proportion = {area[0]:.3f} {area[1]:.3f}")
        self._keys = []
        self._setting_up = True
        host.doTrackerSetup()
        self._setting_up = False
        host.setOfflineMode()
        self._record()
        self._link.send("set_up")

    def key(self, name: str) -> None:
        """Pass a key on to the set-up, if it is one that the set-up uses."""
        enter = self._pylink.ENTER_KEY
        codes = {"space": enter, "return": enter, "backspace": ord("\b"), "c": ord("c"), "v": ord("v")}
        if name in codes:
            self._keys.append(self._pylink.KeyInput(codes[name]))

    def leave_set_up(self) -> None:
        if self._setting_up:
            self._host.exitCalibration()

    def poll(self) -> None:
        samples = []
        lead_s = time.perf_counter() - self._host.trackerTimeUsec() / 1e6
        while kind := self._host.getNextData():
            if kind == self._pylink.SAMPLE_TYPE:
                sample = self._host.getFloatData()
                samples.append([sample.getTime() / 1000 + lead_s, *self._gaze_of(sample)])
        if samples:
            self._link.tell("eye", _recorded_eye(sample))  # the camera set-up can change it
            self._link.send("samples", samples)
        self._messages.send_some()

    def close(self) -> None:
        """Close the file and fetch the session's files. Each is tried, and an error then names those that failed."""
        files = list(self._earlier)
        failures = []
        try:
            self._close_file()
            if self._file:
                files.insert(0, self._file)
        except RuntimeError as error:  # an open file is not whole, so it stays on the host
            failures.append(f"the recording could not be ended: {error}")
        failures += fetch_missing(self._host, files)
        with suppress(RuntimeError):  # a link that is down already must not hide the failures
            self._host.close()
        if failures:
            raise RuleshiftError("; ".join(failures))

    def _close_file(self) -> None:
        if not self._file:
            self._stop_recording()
            return
        self._messages.send_all()
        time.sleep(_BEFORE_STOPPING_S)
        self._stop_recording()
        time.sleep(_BEFORE_CLOSING_S)
        code = self._host.closeDataFile()
        if code:
            raise RuntimeError(f"error {code}")

    def _stop_recording(self) -> None:
        self._messages.send_all()
        self._host.stopRecording()
        self._host.setOfflineMode()

    def _record(self) -> None:
        to_file = int(self._file is not None)
        # Samples and events go to the file, and only samples over the link.
        code = self._host.startRecording(to_file, to_file, 1, 0)
        if code:
            raise RuleshiftError(f"the host did not start recording (error {code})")

    def _gaze_of(self, sample: Any) -> list[float]:
        """The mean of the eyes that were seen."""
        seen = []
        for eye in (sample.getLeftEye(), sample.getRightEye()):
            if eye:
                x, y = eye.getGaze()
                pupil = eye.getPupilSize()
                if self._pylink.MISSING_DATA not in (x, y, pupil) and pupil > 0 and abs(x) < 1e7:
                    seen.append((x, y, pupil))
        if not seen:
            return [math.nan] * 3
        x, y, pupil = (sum(values) / len(seen) for values in zip(*seen, strict=True))
        return [*self._centred(x, y), pupil]

    def _centred(self, x_px: float, y_px: float) -> list[float]:
        """The host counts pixels from the top left corner."""
        return [x_px / self._size_px[0] - 0.5, 0.5 - y_px / self._size_px[1]]

    def _graphics(self) -> Any:
        """What pylink calls during the set-up. The session draws the targets, and passes on the keys."""

        def keys(_: Any) -> list[Any]:
            self._link.obey(self)
            self._messages.send_some()
            if not self._link.open:
                self.leave_set_up()
            waiting = self._keys
            self._keys = []
            return waiting

        methods: dict[str, Any] = dict.fromkeys(_UNUSED.split(), lambda *_: None)
        methods |= dict.fromkeys(
            ["erase_cal_target", "clear_cal_display", "exit_cal_display"], lambda _: self._link.send("target")
        )
        methods |= {
            "draw_cal_target": lambda _, x, y: self._link.send("target", self._centred(x, y)),
            "get_input_key": keys,
            "setup_image_display": lambda *_: 1,
            "get_mouse_state": lambda _: ((0, 0), 0),
            "alert_printf": lambda _, text: print(text),
        }
        return type("Graphics", (self._pylink.EyeLinkCustomDisplay,), methods)()


def _recorded_eye(sample: Any) -> str:
    """A sample has data for each eye that the host records, even while that eye is lost."""
    if sample.getLeftEye() and sample.getRightEye():
        return "cyclopean"
    return "left" if sample.getLeftEye() else "right"
