"""What a trial loop is given: a display that keeps the time, and a device that answers.

The modules of this package drive the screen, the keyboard, the pump and the event codes.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ruleshift.stimuli.scene import Item, Scene

TRIAL_OUTCOMES = ("correct", "incorrect", "no_choice")
"""The outcomes of an attempt that counts as a trial. Any other outcome says why an attempt was aborted."""


class Stopped(Exception):
    """The session was told to end early. The message is the reason, as the record gives it."""


@dataclass
class Epoch:
    """One showing of a scene: the scene's name, the time of its first flip, and the frames that came late."""

    name: str
    onset_s: float
    dropped_frames: int = 0


class Choice(NamedTuple):
    """A participant's answer.

    Parameters
    ----------
    option : int
        Which option was chosen, counted from 0 in the order of the settings' keys and of `Screens.places`.
    rt_s : float
        The response time in seconds, from the first flip of the options.
    """

    option: int
    rt_s: float


class Display(Protocol):  # numpydoc ignore=PR01
    """The screen, which also keeps the session's time. A script finds it as ``session.display``.

    Attributes
    ----------
    epochs : list of Epoch
        What has been shown, with onsets on the session's clock. The session removes them as it logs them.
    now_s : float
        The time of the latest flip, in seconds on the session's clock.
    """

    epochs: list[Epoch]
    now_s: float

    def time_s(self) -> float:
        """Read the session's clock at this moment, which may lie between flips.

        Returns
        -------
        float
            Seconds since the session began.
        """

    def move_clock(self, seconds: float) -> None:
        """Put the session's clock forward, as a resumed session does.

        Parameters
        ----------
        seconds : float
            By how much.
        """

    def clear(self) -> None:
        """End the last scene with a blank epoch, even if the session has been told to stop."""

    def prepare(self, items: Iterable[Item]) -> object:
        """Build what will be shown. Nothing else can be shown, and `Screens.items` are built already.

        Parameters
        ----------
        items : iterable of Picture or Text
            What to build.

        Returns
        -------
        object
            On a real screen, a list of the items that do not fit on it.
        """

    def show(self, scene: Scene, seconds: float) -> None:
        """Show a scene for a fixed time.

        Parameters
        ----------
        scene : Scene
            What to show. Its name becomes that of the epoch, and decides the event code.
        seconds : float
            For how long. It is rounded to whole frames.
        """

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        """Show a scene until the space bar is pressed.

        Parameters
        ----------
        scene : Scene
            What to show. An empty scene is skipped.
        limit_s : float, optional
            Go on after so many seconds without a press. Without a limit, an hour on one page stops the session.
        """

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        """Take a typed reply, which Enter ends.

        Parameters
        ----------
        scene : Scene
            The question. An empty scene is skipped.
        keep : callable
            Is given the whole reply after each key, and again at the end.
        reply : str
            What has been typed already, in a session that was broken off.
        """


class Responder(Protocol):  # numpydoc ignore=PR01
    """A keyboard, an eye tracker or a simulated agent. A script finds it as ``session.responder``."""

    def begin(self, part: str) -> None:
        """Say that a run of trials starts. A simulated agent may then start afresh.

        Parameters
        ----------
        part : str
            The run's name, such as "practice" or "main".
        """

    def fixate(self, scene: Scene, seconds: float) -> str | None:
        """Show the cross. If answers are by gaze, it must be looked at.

        Parameters
        ----------
        scene : Scene
            The scene with the cross, named "fixation".
        seconds : float
            For how long it is shown, or gaze must stay on it.

        Returns
        -------
        str or None
            None if the attempt goes on. Otherwise the outcome to give to `Session.abort`.
        """

    def choose(self, scene: Scene, limit_s: float) -> Choice | str | None:
        """Show the options until one is chosen, or the time is up.

        Parameters
        ----------
        scene : Scene
            The scene with the options, named "stimulus".
        limit_s : float
            The longest wait for an answer, in seconds.

        Returns
        -------
        Choice, str or None
            The answer, or None if there was none in time. Text is an outcome to give to `Session.abort`.
        """
