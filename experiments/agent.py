"""What a simulated participant must be able to do."""

from typing import TypeVar

import numpy as np

from ruleshift.stimuli.scene import Picture, Scene

Kind = TypeVar("Kind")


def figures(scene: Scene, kind: type[Kind]) -> list[Kind]:
    """The scene's figures of one kind, in order."""
    return [item.figure for item in scene.items if isinstance(item, Picture) and isinstance(item.figure, kind)]


class Agent:
    """A simulated participant. Like a real one, it knows only what it is shown."""

    tasks: tuple[str, ...] = ("wcst", "wpt")
    """Those that it can play."""
    declares = False
    """Whether it would state the weather task's rule when asked."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def begin(self, part: str) -> None:
        """A run of trials starts: 'practice', 'main', or a weather task's name."""

    def decide(self, scene: Scene) -> int:
        """The index of the card, or of the weather, that it chooses."""
        raise NotImplementedError

    def see(self, scene: Scene) -> None:
        """Look at any other scene. Feedback is named 'correct' or 'incorrect'."""
