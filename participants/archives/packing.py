"""A gzip file (RFC 1952) compressed on two cores, since compressing gaze takes most of an export's time.

It is one gzip member, which every reader takes, made of deflate blocks that were compressed apart.
"""

import struct
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"  # deflate, with no file name, date or operating system
_RAW_DEFLATE = -15  # zlib's wbits for blocks with no header of their own
_BATCH_BYTES = 2**20
_THREADS = 2
_MOST_WAITING = 32  # batches


def write_gzip(texts: Iterable[bytes], path: Path) -> None:
    checksum = 0
    size = 0
    waiting: deque[Future[bytes]] = deque()
    with path.open("wb") as file, ThreadPoolExecutor(_THREADS) as threads:
        file.write(_HEADER)
        for batch in _batches(texts):
            waiting.append(threads.submit(_deflate, batch))
            checksum = zlib.crc32(batch, checksum)
            size += len(batch)
            if len(waiting) > _MOST_WAITING:
                file.write(waiting.popleft().result())
        for blocks in waiting:
            file.write(blocks.result())
        file.write(zlib.compressobj(wbits=_RAW_DEFLATE).flush())  # an empty block, marked as the last
        file.write(struct.pack("<II", checksum, size % 2**32))


def _batches(texts: Iterable[bytes]) -> Iterator[memoryview]:
    """Short texts are joined, since they would compress badly, and long ones are cut for the threads to share."""
    gathered: list[bytes] = []
    size = 0
    for text in texts:
        gathered.append(text)
        size += len(text)
        if size >= _BATCH_BYTES:
            joined = memoryview(b"".join(gathered))
            for start in range(0, size, _BATCH_BYTES):
                yield joined[start : start + _BATCH_BYTES]
            gathered = []
            size = 0
    yield memoryview(b"".join(gathered))


def _deflate(batch: memoryview) -> bytes:
    compressor = zlib.compressobj(level=1, wbits=_RAW_DEFLATE)
    return compressor.compress(batch) + compressor.flush(zlib.Z_SYNC_FLUSH)
