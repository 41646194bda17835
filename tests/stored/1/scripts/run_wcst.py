"""The card-sorting task, from the instructions to the last trial.

`ruleshift run` and `ruleshift simulate` play this script. To change the task itself, copy it and run the copy:

    python run_wcst.py STUDY --participant p01 --pilot

`session.display.window.win` is the PsychoPy window.
"""

from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.settings import WcstSettings, WcstTiming
from ruleshift.experiments.wcst.rules import CardSort
from ruleshift.experiments.wcst.screens import WcstScreens
from ruleshift.stimuli.cards import DIMENSIONS

CHOSEN = [f"chosen_{dimension}" for dimension in DIMENSIONS]
LAYOUT = [f"card{card}_{dimension}" for card in (1, 2, 3, 4) for dimension in DIMENSIONS]


def attempt(session: Session, timing: WcstTiming, screens: WcstScreens, task: CardSort, trial: int | None) -> bool:
    """Try one trial. Return whether it took place."""
    layout = dict(zip(LAYOUT, (feature for card in task.cards for feature in card), strict=True))
    with session.attempt(trial, block=task.block, rule=task.rule, criterion=task.criterion, **layout):
        # Fixation
        if failure := session.responder.fixate(screens.fixation, timing.fixation_s):
            session.abort(failure)
            session.display.show(screens.blank, timing.iti_s)
            return False

        # Decision and response
        choice = session.responder.choose(screens.cards(task.cards), timing.decision_s)
        if isinstance(choice, str):  # the tracker was lost
            session.abort(choice)
            return False
        card = choice.option if choice else None
        chosen = {} if card is None else dict(zip(CHOSEN, task.cards[card], strict=True), choice=card + 1)
        correct = task.is_correct(card)
        outcome = session.save(choice, correct, **chosen)

        # Feedback. The pump, if there is one, starts with the scene named "correct".
        session.display.show(screens.feedback[outcome], timing.feedback_s if correct else timing.error_s)

        # Between trials
        task.answer(card)
        session.display.show(screens.blank, timing.iti_s)
    return True


def play(session: Session, settings: WcstSettings, screens: WcstScreens) -> None:
    for page in screens.instructions:
        session.display.page(page)

    for part, trials, opening in (
        ("practice", settings.practice_trials, screens.practice),
        ("main", settings.trials, screens.start),
    ):
        if trials:
            session.display.page(opening)
            session.responder.begin(part)
        task = CardSort(settings.criterion.rule, settings.next_rule, session.rng(part))
        for trial in range(1, trials + 1):
            if settings.break_before(trial):
                session.display.page(screens.rest)
            while not attempt(session, settings.timing, screens, task, trial if part == "main" else None):
                pass


SCRIPT = Script(["rule", *CHOSEN, "choice", *LAYOUT, "criterion"], WcstScreens, play)

if __name__ == "__main__":
    from ruleshift.cli import run_script

    run_script(SCRIPT)
