"""Work is shared between no more threads than the process has been given cores."""

import io
import os
import threading

import pytest
from joblib.externals.loky.backend import context

from ruleshift.analysis.computing.cores import SCHEDULER_VARIABLES, usable_cores
from ruleshift.analysis.computing.jobs import workers


@pytest.fixture(autouse=True)
def no_allocation(monkeypatch):
    for variable in [*SCHEDULER_VARIABLES, "LOKY_MAX_CPU_COUNT"]:
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def node(monkeypatch):
    """A stand-in for a node with 64 cores. Returns its cgroup files, by path, for a test to change."""
    files = {"/sys/fs/cgroup/cpu.max": "max 100000"}
    really_exists = os.path.exists
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: set(range(64)), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path in files or really_exists(path))
    monkeypatch.setattr(context, "open", lambda path: io.StringIO(files[path]), raising=False)
    return files


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux's affinity masks")
def test_an_affinity_mask_is_respected():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_a_containers_quota_is_respected(node):
    assert usable_cores() > 60  # Windows allows 61.
    node["/sys/fs/cgroup/cpu.max"] = "250000 100000"
    assert usable_cores() == 3


@pytest.mark.parametrize("variable", ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NCPUS", "NSLOTS"])
def test_a_schedulers_allocation_is_respected(node, monkeypatch, variable):
    monkeypatch.setenv(variable, "6")
    assert usable_cores() == 6


@pytest.mark.parametrize("allocation", ["", "0", "-2", "many", "4(x2)", "500"])
def test_an_allocation_that_is_unreadable_or_too_large_changes_nothing(node, monkeypatch, allocation):
    node["/sys/fs/cgroup/cpu.max"] = "800000 100000"
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", allocation)
    assert usable_cores() == 8


@pytest.mark.parametrize(("jobs", "expected"), [(None, 3), (5, 5)])
def test_the_allocation_sets_the_number_of_threads_unless_jobs_is_given(node, monkeypatch, jobs, expected):
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    all_submitted = threading.Event()
    threads_before = threading.active_count()
    with workers(jobs) as executor:
        for _ in range(20):
            executor.submit(all_submitted.wait)
        started = threading.active_count() - threads_before
        all_submitted.set()
    assert started == expected
