"""A monkey's session on a stand-in clock, and the experimenter's keys in it."""

from support.stand_ins import BY_GAZE, Animal, StandIn, play

UP, LEFT, AWAY = (0, 9), (-9, 0), (14, 12)


def monkey(folder, animal=None, window=None, **options):
    return play(
        folder, window or StandIn(), "wcst-monkey", animal=animal or Animal(), **(BY_GAZE | {"trials": 1} | options)
    )


def pressing(keys):
    """A window whose experimenter presses each of `keys`, given as (epoch, seconds into it, key), in turn."""

    def on_flip(items):
        epoch = window.display.epochs[-1] if hasattr(window, "display") and window.display.epochs else None
        if keys and epoch and epoch.name == keys[0][0] and window.display.now_s >= epoch.onset_s + keys[0][1]:
            window.press(keys.pop(0)[2])

    window = StandIn(on_flip=on_flip)
    return window
