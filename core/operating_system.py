"""What a process has to arrange when it starts, so that it behaves on Windows as it does elsewhere."""

import ctypes
import os
import sys

_PER_MONITOR_DPI_AWARE = 2


def take_standard_input() -> int:
    """Move standard input to a new file descriptor, and return that. Descriptor 0 becomes the null device.

    Call this before a thread waits for input. On Windows, a library with a C runtime of its own, such as scipy's
    OpenBLAS, examines descriptor 0 as it loads, and hangs for as long as another thread is reading from it.
    """
    descriptor = os.dup(0)
    null_device = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null_device, 0)
    os.close(null_device)
    return descriptor


def use_fine_timer() -> None:
    """Make a sleep of 1 ms take about that long, until this process ends.

    On Windows, Python 3.10 otherwise wakes only at the system's next tick, and the ticks are 15.6 ms apart.
    """
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)


def use_real_pixels() -> None:
    """Have Windows give this process each screen's own pixels, whatever scale the display settings have.

    At a scale of 150%, Windows otherwise reports two thirds of the pixels, and stretches what is drawn. It takes
    this declaration only once, and it must come before the process has a window.
    """
    if sys.platform == "win32":
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)


def has_real_pixels() -> bool:
    """False if something has overruled `use_real_pixels`, such as a compatibility setting of python.exe."""
    if sys.platform == "win32":
        awareness = ctypes.c_int()
        ctypes.windll.shcore.GetProcessDpiAwareness(None, ctypes.byref(awareness))
        return awareness.value == _PER_MONITOR_DPI_AWARE
    return True
