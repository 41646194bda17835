"""Reading a table while another process adds rows to it."""

from pathlib import Path

from ruleshift.participants.sessions.reading_back import Row, parse_rows


class Replaced(Exception):
    """A file is not the one that was being read, as after a resume that cut a torn line."""


class Tail:
    """The whole rows that are added to a file. A half-written one waits."""

    def __init__(self, path: Path, separator: str) -> None:
        self._path = path
        self._separator = separator
        self._header = b""
        self._offset = 0
        self._inode = 0
        self.modified = 0.0
        """When the file was last written, as a Unix time."""

    def take(self) -> list[Row]:
        try:
            stat = self._path.stat()
            if self._offset and (stat.st_ino != self._inode or stat.st_size < self._offset):
                raise Replaced
            self._inode = stat.st_ino
            self.modified = stat.st_mtime
            if stat.st_size == self._offset:
                return []
            with self._path.open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except OSError:  # not there yet, or being put back
            return []
        data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        rows = parse_rows(self._header + data, self._separator)
        if not self._header:
            self._header = data[: data.find(b"\n") + 1]
        return rows
