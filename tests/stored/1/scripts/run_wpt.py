"""The weather prediction task, from the instructions to the last question.

`ruleshift run` and `ruleshift simulate` play this script. To change the task itself, copy it and run the copy:

    python run_wpt.py STUDY --participant p01 --pilot

`session.display.window.win` is the PsychoPy window.
"""

from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.settings import WptSettings, WptTiming
from ruleshift.experiments.wpt.rules import WEATHER, Forecast, draw_patterns, forecasts, practice_forecasts
from ruleshift.experiments.wpt.screens import WptScreens


def attempt(
    session: Session, timing: WptTiming, screens: WptScreens, day: Forecast, trial: int | None, **known: object
) -> bool:
    """Try one trial. Return whether it took place."""
    with session.attempt(trial, p_sun=f"{day.p_sun:.6g}", weather=day.weather, **known):
        # Fixation
        if failure := session.responder.fixate(screens.fixation, timing.fixation_s):
            session.abort(failure)
            return False

        # Decision and response
        choice = session.responder.choose(screens.shapes(day), timing.decision_s)
        if isinstance(choice, str):  # the tracker was lost
            session.abort(choice)
            return False
        response = WEATHER[choice.option] if choice else None
        outcome = session.save(choice, response == day.weather, response=response)

        # The answer, then the weather
        if response:
            session.display.show(screens.answer(day, response), timing.answer_s)
        session.display.show(screens.feedback(day, outcome), timing.feedback_s)
    return True


def play_task(session: Session, settings: WptSettings, screens: WptScreens, task: str, order: int) -> None:
    schedule, rng = session.conditions["schedule"], session.rng(task)
    patterns = draw_patterns(schedule, settings.trials, rng, **settings.schedule.model_dump())
    session.responder.begin(task)
    block = 1
    for trial, day in enumerate(forecasts(task, settings.weather, patterns, rng), start=1):
        if settings.break_before(trial):
            session.display.page(screens.rest)
            block += 1
        known = {
            "task": task,
            "task_order": order,
            "schedule": schedule,
            "weather_map": settings.weather,
            "block": block,
        }
        while not attempt(
            session, settings.timing, screens, day, trial, left_sides=day.left, right_sides=day.right, **known
        ):
            pass

    # A resumed session may have this task's reply already, whole or half typed.
    replies, done = session.log.record.get("declarations", {}), session.log.record.get("tasks_done", [])
    if task not in done:
        begun = replies.get(task, "")
        session.display.ask(
            screens.question, lambda reply: session.log.note(declarations=replies | {task: reply}), begun
        )
        session.log.note(tasks_done=[*done, task])


def play(session: Session, settings: WptSettings, screens: WptScreens) -> None:
    for page in screens.instructions:
        session.display.page(page)

    if settings.practice_trials:
        session.display.page(screens.practice)
        session.responder.begin("practice")
    for day in practice_forecasts(settings.practice_trials, session.rng("practice")):
        while not attempt(session, settings.timing, screens, day, None):
            pass

    for order, task in enumerate(session.conditions["tasks"].split(), start=1):
        session.display.page(screens.start if order == 1 else screens.next_task)
        play_task(session, settings, screens, task, order)


SCRIPT = Script(
    ["task", "task_order", "schedule", "weather_map", "left_sides", "right_sides", "p_sun", "weather", "response"],
    WptScreens,
    play,
)

if __name__ == "__main__":
    from ruleshift.cli import run_script

    run_script(SCRIPT)
