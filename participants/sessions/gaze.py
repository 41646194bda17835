"""A session's gaze file: a row a sample, on the clock of the trial log."""

import io
import math
import mmap
import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd

_WRITE_EVERY_S = 0.04
_PIECE_BYTES = 2**24


class Sample(NamedTuple):
    """Degrees from the screen's centre, with y pointing up. Lost gaze is NaN. `pupil` is in the tracker's unit."""

    time_s: float
    x_deg: float
    y_deg: float
    pupil: float

    @property
    def seen(self) -> bool:
        return not math.isnan(self.x_deg)


class GazeWriter:
    """Appends from a thread, so that the disk never delays a flip. What the disk refuses waits in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("ab", buffering=0)
        self._waiting: deque[str] = deque()
        self._unwritten = bytearray()
        if self._file.tell():
            self._drop_torn_line()
        if not path.stat().st_size:
            self._waiting.append("\t".join(Sample._fields) + "\n")
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def write(self, samples: Iterable[Sample]) -> None:
        lines = "".join([f"{time_s:.4f}\t{x:.3f}\t{y:.3f}\t{pupil:.5g}\n" for time_s, x, y, pupil in samples])
        self._waiting.append(lines.replace("nan", ""))

    def close(self) -> bytes:
        """Write what is waiting, and return whatever the disk still refuses."""
        self._closing.set()
        self._thread.join()
        self._flush()
        with suppress(OSError):
            self._file.close()
        return bytes(self._unwritten)

    def _drop_torn_line(self) -> None:
        """A session that was killed may have left half a line."""
        with _mapped(self.path) as content:
            end_of_whole_lines = content.rfind(b"\n") + 1
        self._file.truncate(end_of_whole_lines)

    def _run(self) -> None:
        while not self._closing.wait(_WRITE_EVERY_S):
            self._flush()

    def _flush(self) -> None:
        while self._waiting:
            self._unwritten += self._waiting.popleft().encode()
        with suppress(OSError):
            while self._unwritten:
                bytes_written = self._file.write(self._unwritten)
                del self._unwritten[:bytes_written]


def gaze_lines(path: Path) -> Iterator[bytes]:
    """The samples as text, in pieces, since a session has millions. A torn last line is left out."""
    with path.open("rb") as file:
        file.readline()  # the header
        while piece := file.read(_PIECE_BYTES) + file.readline():
            whole_lines = piece[: piece.rfind(b"\n") + 1]
            if whole_lines:
                yield whole_lines


def read_gaze(path: Path) -> Iterator[pd.DataFrame]:
    """The samples in pieces, each with the columns of `Sample`."""
    for lines in gaze_lines(path):
        yield pd.read_csv(io.BytesIO(lines), sep="\t", names=list(Sample._fields), dtype=float)


def latest_gaze(path: Path, seconds: float, until_s: float = math.inf) -> list[Sample]:
    """The last `seconds` of samples before `until_s`. A binary search finds them without reading the rest."""
    if not path.exists() or not path.stat().st_size:
        return []
    with _mapped(path) as content:
        end_of_header = content.find(b"\n") + 1
        end_of_whole_lines = content.rfind(b"\n") + 1

        def time_at(offset: int) -> float:
            """The time of the sample whose line holds the byte at this offset."""
            line_start = content.rfind(b"\n", 0, offset) + 1
            return float(content[line_start : content.find(b"\t", line_start)])

        offsets = range(end_of_whole_lines)
        end = bisect_left(offsets, until_s, lo=end_of_header, key=time_at)
        if end == end_of_header:
            return []
        start = bisect_left(offsets, time_at(end - 1) - seconds, lo=end_of_header, hi=end, key=time_at)
        lines = content[start:end].splitlines()
    return [_parse_sample(line) for line in lines]


def _parse_sample(line: bytes) -> Sample:
    return Sample(*(float(cell or "nan") for cell in line.split(b"\t")))


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
