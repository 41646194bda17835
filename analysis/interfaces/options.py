"""What `analyze` was asked to do, as it is handed to each task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruleshift.core.progress import Progress, silent


@dataclass(frozen=True)
class Options:
    """The options of one analysis.

    Parameters
    ----------
    fit : bool
        Whether models are fitted. Without it, a task computes only what needs no model.
    rivals : sequence of type
        The lab's own models that belong to this task.
    seed : int
        Fixes every random start, resampling and simulation.
    jobs : int, optional
        The number of processes.
    cluster : object, optional
        A Dask client or the address of a scheduler.
    progress : callable
        Shows the progress of each stage.
    specific : dict of str to object
        The options of `analyze` that only some task understands, by name. One that was not given may be absent, so
        a task reads them with ``get`` and its own default.
    """

    fit: bool = True
    rivals: Sequence[Any] = ()
    seed: int = 0
    jobs: int | None = None
    cluster: Any = None
    progress: Progress = field(default_factory=lambda: silent)
    specific: Mapping[str, Any] = field(default_factory=dict)
