"""What a simulated participant must be able to do."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from ruleshift.stimuli.scene import Picture, Scene

__all__ = ["Agent", "Range", "figures"]

Kind = TypeVar("Kind")


def figures(scene: Scene, kind: type[Kind]) -> list[Kind]:
    """Find the figures of one kind in a scene.

    Parameters
    ----------
    scene : Scene
        What is on the screen.
    kind : type
        A class of figure from `ruleshift.stimuli`, such as ``Cue``.

    Returns
    -------
    list
        The figures of that class, in the order of the scene's items.
    """
    return [item.figure for item in scene.items if isinstance(item, Picture) and isinstance(item.figure, kind)]


class Range(NamedTuple):
    """The values that a parameter of an agent or a model may take.

    Parameters
    ----------
    low, high : float
        The limits, in the parameter's own unit. Both are allowed.
    usual : tuple of (float, float), optional
        The part that real participants cover; by default, all of it. `recover` draws from this part, and a
        parameter that is not given is in its middle.
    """

    low: float
    high: float
    usual: tuple[float, float] | None = None

    @property
    def middle(self) -> float:
        """The middle of the usual range."""
        return sum(self.usual or (self.low, self.high)) / 2


class Agent:
    """A simulated participant. Like a real one, it knows only what it is shown.

    A subclass defines `decide`, and `see` if it learns. A new agent is made for each session.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of all its randomness.

    Attributes
    ----------
    parameters : dict of str to Range
        What can be set after the agent's name, as in ``name:rate=0.3``. Each is passed to ``__init__`` as a keyword.
    tasks : tuple of str
        The names of the tasks that it can play. If there are none, it may be given any task.
    """

    parameters: ClassVar[Mapping[str, Range]] = {}
    tasks: tuple[str, ...] = ()

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def begin(self, part: str) -> None:
        """Get ready for a run of trials.

        Parameters
        ----------
        part : str
            The name that the script gives to the run, such as ``"practice"`` or ``"main"``.
        """

    def decide(self, scene: Scene) -> int | None:
        """Choose one of the options.

        Parameters
        ----------
        scene : Scene
            What is on the screen while the script waits for an answer.

        Returns
        -------
        int or None
            The index of the chosen option, from 0. None lets the time run out.
        """
        raise NotImplementedError

    def see(self, scene: Scene) -> None:
        """Look at a scene that asks for no answer.

        Parameters
        ----------
        scene : Scene
            What is on the screen. Feedback is named ``"correct"`` or ``"incorrect"``.
        """
