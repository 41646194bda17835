"""Answering a session in the Windows Python."""

import time

from support.virtual_screen import is_colored


def press_on(screen, looks_right, key):
    """Wait for a screen that `looks_right`, press `key`, and wait for that screen to go. Returns its screenshot."""
    screen.see(looks_right, "the screen to answer")
    time.sleep(0.5)  # a key that comes before the onset's flip has returned does not count
    picture = screen.grab()
    screen.xdotool("key", key)
    screen.see(lambda later: not looks_right(later), "that screen to go")
    return picture


def answer(screen, key):
    return press_on(screen, is_colored, key)
