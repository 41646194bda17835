"""Writing files so that nothing is lost to a crash, a full disk, or another program that saves over them."""

import os
import platform
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import platformdirs

from ruleshift.core.errors import RuleshiftError

RESERVE_BYTES = 2_000_000  # the log and events of about 4,000 trials
RESCUE_PREFIX = "ruleshift-rescued-"
_REPLACE_RETRIES = 10


class UnsavedError(RuleshiftError):
    """No disk took the data."""


def sync_to_disk(descriptor: int) -> None:
    """Wait until what was written to this file would outlive a power cut."""
    os.fsync(descriptor)
    _empty_drive_cache(descriptor)


def _empty_drive_cache(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache. On Linux and Windows it has done this already."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a network drive may not know the request
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _empty_drive_cache_and_close(descriptor: int) -> None:
    _empty_drive_cache(descriptor)
    os.close(descriptor)


def replace_file(path: Path, content: bytes, *, sync: bool = True) -> None:
    """Give `path` new content, and keep its permissions. A crash or a full disk leaves the old content whole."""
    if path.is_symlink():
        path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            with suppress(OSError):  # the file is new, or its disk has no permissions
                shutil.copymode(path, draft)
            file.write(content)
            if sync:
                file.flush()
                sync_to_disk(file.fileno())
        for _ in range(_REPLACE_RETRIES):
            with suppress(PermissionError):  # Windows refuses while the live page is reading the file
                draft.replace(path)
                return
            time.sleep(0.01)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_aside(path: Path) -> None:
    """Copy a file that another program has changed to a .bak file beside it, before we write our version."""
    shutil.copy2(path, _backup_path(path))


def _backup_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.{time.time_ns()}.bak")


def rescue_places() -> list[Path]:
    """Where a session makes its rescue folder, in order of preference."""
    return [Path(platformdirs.user_data_dir("ruleshift")), Path(tempfile.gettempdir())]


def rescue_sign(log: Path) -> Path:
    """A file that lies beside a log while part of its session is in a rescue folder.

    It holds the name of the computer that has the folder, or nothing if the disk was too full for that.
    """
    return log.with_suffix(".rescued")


class Safeguard:
    """What a session falls back on when a write fails.

    First it gives up disk space that it reserved at the start. If the write still fails, the whole file goes
    to a rescue folder instead, until a later write succeeds in the right place. Meanwhile `rescued` has the path
    of the copy, by the path of the file.
    """

    def __init__(self, log: Path, session_id: str) -> None:
        self.rescued: dict[Path, Path] = {}
        self._reserve = log.with_name(f".{log.stem}.reserve")
        self._sign = rescue_sign(log)
        self._folder_name = f"{RESCUE_PREFIX}{time.time_ns()}-{session_id}"
        replace_file(self._reserve, os.urandom(RESERVE_BYTES))  # random, so that no file system compresses it

    def save(self, path: Path, content: bytes | bytearray, write: Callable[[], None]) -> None:
        """Call `write`, which puts `content` at `path`. Raise only if the content is on no disk."""
        for _ in range(2):  # the second try has the reserved space
            try:
                write()
            except OSError as error:
                cause = error.strerror
                self.release()
            else:
                self._remove_copy(path)
                return
        for place in rescue_places():
            with suppress(OSError):
                self._save_copy(path, content, place / self._folder_name)
                return
        raise UnsavedError(f"Cannot write {path} ({cause}), nor a copy anywhere else.")

    def release(self) -> None:
        """Give up the reserved disk space."""
        _remove(self._reserve)

    def _save_copy(self, path: Path, content: bytes | bytearray, rescue_folder: Path) -> None:
        rescue_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy = rescue_folder / path.name
        replace_file(copy, bytes(content))
        if not self.rescued:
            with suppress(OSError):
                self._sign.write_text(platform.node(), encoding="utf-8")
        self.rescued[path] = copy

    def _remove_copy(self, path: Path) -> None:
        if path not in self.rescued:
            return
        _remove(self.rescued.pop(path))
        if not self.rescued:
            _remove(self._sign)


class AppendOnlyFile:
    """A file that only grows: a new one, or one whose `earlier` content is to be continued.

    Add bytes to `content`, which holds the whole file, and then call `flush` or `sync`.

    The file stays open, which on Windows keeps spreadsheets from writing to it. Elsewhere a program can still save
    over it. That version is then moved aside, and ours is written again.
    """

    def __init__(self, path: Path, earlier: bytes | None = None) -> None:
        self.path = path
        self.content = bytearray(earlier or b"")
        if earlier is None:
            self._open("xb")
            return
        on_disk = path.read_bytes()
        if not on_disk.startswith(earlier):  # more differs than a torn last line
            keep_aside(path)
        if on_disk != earlier:
            replace_file(path, earlier)
        self._open("ab")

    def flush(self) -> None:
        """Hand all of `content` to the system, where it outlives this process."""
        # If the study's folder has been renamed, only the file that is already open still leads to the log.
        if self._ends_as_we_left_it():
            with suppress(OSError):  # the last step meets the error again, unless writing the file anew cures it
                self._write_rest()
        if not (self._ends_as_we_left_it() and self._is_at_its_path()):
            self._start_anew()
        self._write_rest()

    def sync(self) -> None:
        """Like `flush`, and wait for the disk, where it outlives a power cut.

        On macOS the drive's cache is emptied in the background: that can take several frames, and feedback is due.
        """
        self.flush()
        os.fsync(self._file.fileno())
        if sys.platform == "darwin":
            duplicate = os.dup(self._file.fileno())  # the file may be closed meanwhile
            threading.Thread(target=_empty_drive_cache_and_close, args=(duplicate,)).start()

    def verify(self) -> None:
        """Like `sync`, and write the file anew if it does not read back as `content`."""
        self.sync()
        if self.path.read_bytes() != self.content:
            self._start_anew()
            self.sync()

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()

    def _open(self, mode: Literal["xb", "ab"]) -> None:
        self._file = self.path.open(mode, buffering=0)
        self._bytes_written = self._file.tell()

    def _write_rest(self) -> None:
        while self._bytes_written < len(self.content):
            self._bytes_written += self._file.write(self.content[self._bytes_written :])

    def _ends_as_we_left_it(self) -> bool:
        return not self._file.closed and os.fstat(self._file.fileno()).st_size == self._bytes_written

    def _is_at_its_path(self) -> bool:
        return self.path.exists() and os.path.samestat(os.fstat(self._file.fileno()), self.path.stat())

    def _start_anew(self) -> None:
        """Open an empty file at the path, after moving aside whatever is there."""
        self.path.parent.mkdir(exist_ok=True)
        self.close()
        if self.path.exists():
            self.path.rename(_backup_path(self.path))
        self._open("xb")


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
