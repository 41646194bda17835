"""Stand-ins for Pupil Capture and Gazepoint Control, on free loopback ports. `stop` ends their measurements."""

import re
import socket
import threading
import time
from contextlib import suppress

from support.trackers.true_gaze import PUPIL_MM, gaze_at, measure


class Capture:
    """Publishes gaze at 120 Hz, with confidence 0 for a shut eye, and maps it to the screen 30 times a second."""

    LEAD_S = 9000

    def __init__(self):
        import zmq

        self._context = zmq.Context()
        self._remote, self._publisher = self._context.socket(zmq.REP), self._context.socket(zmq.PUB)
        self.port = self._remote.bind_to_random_port("tcp://127.0.0.1")
        self._data_port = self._publisher.bind_to_random_port("tcp://127.0.0.1")
        self._unmapped = []
        self._stopped, self._closed = threading.Event(), threading.Event()
        self.stop = self._stopped.set
        self._threads = [measure(120, self._publish, self._stopped), threading.Thread(target=self._answer)]
        self._threads[1].start()

    def close(self):
        self.stop()
        self._closed.set()
        for thread in self._threads:
            thread.join()
        self._context.destroy(linger=0)

    def _answer(self):
        while not self._closed.is_set():
            if self._remote.poll(20):
                asks_the_time = self._remote.recv_string() == "t"
                self._remote.send_string(str(time.perf_counter() + self.LEAD_S if asks_the_time else self._data_port))

    def _publish(self, time_s):
        place, stamp = gaze_at(time_s), time_s + self.LEAD_S
        pupil = {"sphere": {"center": [0, 0, 0]}, "phi": 0, "theta": 0, "norm_pos": [0, 0]}
        pupil |= {"diameter": 40, "diameter_3d": PUPIL_MM}
        eyes = [0, 1] if place else [0]
        topic = "gaze.3d.01." if place else "gaze.3d.0."
        self._send(topic, {"timestamp": stamp, "base_data": [pupil | {"id": eye} for eye in eyes]})
        x, y = place or (0.5, 0.5)
        mapped = {"norm_pos": [x, 1 - y], "on_surf": True, "confidence": 1.0 if place else 0.0}
        self._unmapped.append(mapped | {"base_data": [topic, stamp]})
        if len(self._unmapped) == 4:
            self._send("surfaces.psychopy_iohub_surface", {"gaze_on_surfaces": self._unmapped})
            self._unmapped = []

    def _send(self, topic, payload):
        import msgpack

        self._publisher.send_multipart([topic.encode(), msgpack.packb(payload)])


class GazepointControl:
    """Acknowledges every request, and sends 60 records a second once it is asked to.

    The plugin takes any address but 127.0.0.1 for another computer, and then times samples by their arrival. Its
    other way needs Windows' own counter.
    """

    ADDRESS = "127.0.0.2"

    def __init__(self):
        self._server = socket.create_server((self.ADDRESS, 0))
        self.port = self._server.getsockname()[1]
        self._stopped = threading.Event()
        self.stop = self._stopped.set
        threading.Thread(target=self._answer, daemon=True).start()

    def close(self):
        self.stop()
        self._server.close()

    def _answer(self):
        with suppress(OSError):
            self._client, _ = self._server.accept()
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._client, self._client.makefile() as requests:
                for request in requests:
                    name = re.search(r'ID="(\w+)"', request)[1]
                    self._client.sendall(f'<ACK ID="{name}" FREQ="1000" />\r\n'.encode())
                    if 'ENABLE_SEND_DATA" STATE="1"' in request:
                        measure(60, self._send, self._stopped)

    def _send(self, time_s):
        place = gaze_at(time_s)
        x, y = place or (0, 0)
        fields = [
            f'{eye}POGX="{x:.5f}" {eye}POGY="{y:.5f}" {eye}POGV="{int(bool(place))}" {eye}PD="40.0"' for eye in "LR"
        ]
        with suppress(OSError):
            self._client.sendall(f"<REC {' '.join(fields)} />\r\n".encode())
