"""Running many independent jobs, on this machine's cores or a Dask cluster, so that an interruption loses little."""

import hashlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from importlib import metadata
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.participants.outputs import replacing
from ruleshift.participants.storage.spreadsheets import write_table

MAX_JOBS = 1024


class Job(Protocol):
    """Its result is fixed by its `key`, whoever runs it and when, and can be written as JSON."""

    @property
    def key(self) -> str: ...

    def __call__(self) -> Any: ...


@contextmanager
def workers(jobs: int | None = None, cluster: Any = None) -> Iterator[Executor]:
    """`jobs` threads (by default, one a core), or a Dask `cluster`: the object, its address or its scheduler file.

    Threads suffice, since the kernels release the interpreter's lock.
    """
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise RuleshiftError(f"jobs is {jobs}; expected 1 to {MAX_JOBS}.")
    if cluster is None:
        with ThreadPoolExecutor(jobs or os.cpu_count()) as threads:
            yield threads
        return
    if find_spec("distributed") is None:
        raise RuleshiftError('A cluster needs Dask. Run in ruleshift\'s folder: pip install ".[cluster]"')
    from distributed import Client

    is_file = isinstance(cluster, str | Path) and Path(cluster).is_file()
    try:
        client = Client(**{"scheduler_file": str(cluster)} if is_file else {"address": cluster}, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RuleshiftError(f"Cannot reach the Dask cluster {cluster}: {error}") from error
    with client:
        yield client.get_executor(pure=False)


def run_jobs(
    jobs: Sequence[Job], executor: Executor, journal: Path | None = None, progress: Progress = silent
) -> list[Any]:
    """Each job's result, in order. Results go to `journal` as they come, and those found there are not redone."""
    version = metadata.version("ruleshift")
    keys = [f"{version}:{job.key}" for job in jobs]
    results = _read_journal(journal) if journal and journal.exists() else {}
    with ExitStack() as stack:
        file = stack.enter_context(journal.open("a", encoding="utf-8")) if journal else None
        futures = {executor.submit(job): key for job, key in zip(jobs, keys, strict=True) if key not in results}
        for future in futures:
            stack.callback(future.cancel)  # after Ctrl-C or an error, start nothing more
        finished = as_completed(futures)
        for _ in progress("Fitting")(range(len(futures))):
            future = next(finished)
            results[futures[future]] = future.result()
            if file:  # each entry starts a line, so that one torn by a kill spoils no other
                print("\n" + json.dumps([futures[future], future.result()]), end="", file=file, flush=True)
    return [results[key] for key in keys]


def fingerprint(*parts: object) -> str:
    """For a job's key. It changes with any of the parts."""
    with np.printoptions(threshold=sys.maxsize, precision=17):
        return hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()


class Batch:
    """A command's jobs and files. The files reach `out` together if the block ends well. Until then a journal does."""

    def __init__(
        self, out: str | PathLike[str] | None, name: str, jobs: int | None, cluster: Any, progress: Progress
    ) -> None:
        self._name = name
        self._journal = None if out is None else Path(out, f".{name}.jsonl")
        self._jobs, self._cluster, self._progress = jobs, cluster, progress
        self._stack = ExitStack()

    def __enter__(self) -> "Batch":
        if self._journal:
            self._draft = self._stack.enter_context(replacing(self._journal.parent, self._name))
            (self._draft / "figures").mkdir()
        return self

    def run(self, jobs: Sequence[Job]) -> list[Any]:
        with workers(self._jobs, self._cluster) as executor:
            return run_jobs(jobs, executor, self._journal, self._progress)

    def write(self, name: str, table: pd.DataFrame, figure: Any) -> None:
        from ruleshift.analysis.figures.style import save  # matplotlib takes a while to load

        write_table(table, self._draft / f"{name}.csv")
        save(figure, self._draft / "figures" / name)

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
        if self._journal and not error[0]:
            self._journal.unlink()


def _read_journal(journal: Path) -> dict[str, Any]:
    results = {}
    for line in journal.read_bytes().splitlines():
        with suppress(ValueError):
            key, result = json.loads(line)
            results[key] = result
    return results
