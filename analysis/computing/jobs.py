"""Running many independent jobs, on this machine's cores or a Dask cluster, so that an interruption loses little."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ruleshift import __version__
from ruleshift.analysis.computing.cores import usable_cores
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.participants.outputs import replacing
from ruleshift.participants.storage.spreadsheets import write_table

MAX_JOBS = 1024


class Job(Protocol):
    """A piece of work whose result can be written as JSON. Its `key` fixes that result, whoever runs it and when."""

    @property
    def key(self) -> str: ...

    def __call__(self) -> Any: ...


def fingerprint(*parts: object) -> str:
    """A text for a job's key, which changes with any of the parts."""
    with np.printoptions(threshold=sys.maxsize, precision=17):
        return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


@contextmanager
def workers(jobs: int | None = None, cluster: Any = None) -> Iterator[Executor]:
    """Start `jobs` threads, or connect to a Dask `cluster`: the object, its address or its scheduler file.

    By default there is a thread for each core that this process may use. Threads suffice, since the kernels release
    the interpreter's lock.
    """
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise RuleshiftError(f"jobs is {jobs}; expected 1 to {MAX_JOBS}.")
    if cluster is None:
        with ThreadPoolExecutor(jobs or usable_cores()) as threads:
            yield threads
    else:
        with _connect(cluster) as client:
            yield client.get_executor(pure=False)


def _connect(cluster: Any) -> Any:
    if find_spec("distributed") is None:
        raise RuleshiftError('A cluster needs Dask. Run in ruleshift\'s folder: pip install ".[cluster]"')
    from distributed import Client

    try:
        if isinstance(cluster, str | Path) and Path(cluster).is_file():
            return Client(scheduler_file=str(cluster), set_as_default=False)
        return Client(address=cluster, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RuleshiftError(f"Cannot reach the Dask cluster {cluster}: {error}") from error


def run_jobs(
    jobs: Sequence[Job], executor: Executor, journal: Path | None = None, progress: Progress = silent
) -> list[Any]:
    """Each job's result, in order. Results go to `journal` as they come, and those found there are not redone."""
    keys = [f"{__version__}:{job.key}" for job in jobs]
    results = _read_journal(journal) if journal and journal.exists() else {}
    with ExitStack() as stack:
        journal_file = stack.enter_context(journal.open("a", encoding="utf-8")) if journal else None
        key_of_future = {}
        for job, key in zip(jobs, keys, strict=True):
            if key not in results:
                future = executor.submit(job)
                key_of_future[future] = key
                stack.callback(future.cancel)  # After Ctrl-C or an error, no further job starts.

        finished = as_completed(key_of_future)
        for _ in progress("Fitting")(range(len(key_of_future))):
            future = next(finished)
            key = key_of_future[future]
            results[key] = future.result()
            if journal_file:
                # Each entry starts with a line break, so that one that a kill cuts short spoils no other.
                journal_file.write("\n" + json.dumps([key, results[key]]))
                journal_file.flush()
    return [results[key] for key in keys]


def _read_journal(journal: Path) -> dict[str, Any]:
    results = {}
    for line in journal.read_bytes().splitlines():
        with suppress(ValueError):  # The line is empty, or a kill cut it short.
            key, result = json.loads(line)
            results[key] = result
    return results


class Batch:
    """The jobs and the output files of the command `name`, as a context manager.

    The files reach the folder `out` together, if the ``with`` block ends without an error. Until then that folder
    holds a journal of finished jobs, from which an interrupted command goes on. Without `out`, nothing is written.
    """

    def __init__(
        self, out: str | PathLike[str] | None, name: str, jobs: int | None, cluster: Any, progress: Progress
    ) -> None:
        self._name = name
        self._journal = None if out is None else Path(out, f".{name}.jsonl")
        self._jobs = jobs
        self._cluster = cluster
        self._progress = progress
        self._stack = ExitStack()

    def __enter__(self) -> "Batch":
        if self._journal:
            self._draft = self._stack.enter_context(replacing(self._journal.parent, self._name))
            (self._draft / "figures").mkdir()
        return self

    def __exit__(self, error_type: Any, error: Any, traceback: Any) -> None:
        self._stack.__exit__(error_type, error, traceback)
        if self._journal and error_type is None:
            self._journal.unlink()

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        """Each job's result, in order."""
        with workers(self._jobs, self._cluster) as executor:
            return run_jobs(jobs, executor, self._journal, self._progress)

    def write(self, name: str, table: pd.DataFrame, figure: Any) -> None:
        """Add a table and its matplotlib figure to the output."""
        from ruleshift.analysis.figures.style import save  # matplotlib takes a while to load.

        write_table(table, self._draft / f"{name}.csv")
        save(figure, self._draft / "figures" / name)
