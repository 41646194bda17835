"""Lost samples for Pupil Labs Core, whose plugin sends nothing while gaze is uncertain or off the screen.

Pupil Capture publishes a gaze datum for every image of the eye, however poor. So a time at which it measured, and
for which the plugin gave no sample, is lost gaze. If Capture or its cameras stop, there are no such times either,
and the tracker falls silent as a dead one should.
"""

import heapq
import math
from typing import Any

from ruleshift.core.errors import RuleshiftError

# Capture maps gaze to the screen once for each image of its scene camera, so the plugin's sample comes this much
# later than the datum, at most.
_MAPPING_S = 0.15
# Each eye gives data of its own, at 120 Hz or more. So a poor one between good ones this close is no loss of gaze.
_SHORTEST_LOSS_S = 0.025
_SAME_TIME_S = 0.001  # a datum and its sample are put on our clock apart, so their times differ slightly


class CaptureListener:
    """Hears when Pupil Capture measures, through its Network API. `remote` is the plugin's setting `pupil_remote`."""

    def __init__(self, remote: dict[str, Any]) -> None:
        import msgpack  # type: ignore[import-untyped]
        import zmq

        self._unpack = msgpack.unpackb
        host = f"tcp://{remote['ip_address']}"
        context: Any = zmq.Context.instance()
        with context.socket(zmq.REQ) as request:
            request.linger = 0
            request.connect(f"{host}:{remote['port']}")
            request.send_string("SUB_PORT")
            if not request.poll(remote["timeout_ms"]):
                raise RuleshiftError("Pupil Capture does not answer")
            port = request.recv_string()
        self._subscription = context.socket(zmq.SUB)
        self._subscription.connect(f"{host}:{port}")
        self._subscription.subscribe("gaze.3d.")  # the only kind that the plugin reads

    def measured_s(self) -> list[float]:
        """The times of the gaze data that have come since the last call, on Capture's clock."""
        times = []
        while self._subscription.poll(0):
            _topic, payload = self._subscription.recv_multipart()
            times.append(self._unpack(payload)["timestamp"])
        return times

    def close(self) -> None:
        self._subscription.close(linger=0)


class LostSamples:
    """Puts lost samples between the plugin's own, in the order of their times, and holds none of the plugin's back."""

    def __init__(self) -> None:
        self._unanswered_s: list[float] = []  # a heap of the times of measurements that have no sample yet
        self._newest_s = -math.inf
        self._last_seen_s = -math.inf

    def fill(self, seen: list[list[float]], measured_s: list[float]) -> list[list[float]]:
        """`seen` are the plugin's new samples, and `measured_s` the new times of measurement on the same clock."""
        for time_s in measured_s:
            heapq.heappush(self._unanswered_s, time_s)
            self._newest_s = max(self._newest_s, time_s)
        samples = []
        for sample in seen:
            lost = self._lost_before(sample[0] - _SAME_TIME_S)
            if sample[0] - self._last_seen_s > _SHORTEST_LOSS_S:
                samples += lost
            self._last_seen_s = sample[0]
            samples.append(sample)
        return samples + self._lost_before(self._newest_s - _MAPPING_S)

    def _lost_before(self, until_s: float) -> list[list[float]]:
        lost = []
        while self._unanswered_s and self._unanswered_s[0] < until_s:
            time_s = heapq.heappop(self._unanswered_s)
            if time_s > self._last_seen_s + _SAME_TIME_S:
                lost.append([time_s, math.nan, math.nan, math.nan])
        return lost
