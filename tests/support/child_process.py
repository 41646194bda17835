"""Calls a function in a process of its own, in which it can die without any clean-up."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import cloudpickle
import platformdirs


def call_in_child(function):
    """Returns the exit code: 0 if `function` returned, and 1 if it raised."""
    if sys.platform == "win32":
        return _call_in_new_python(function)
    child = os.fork()
    if child == 0:
        _call_and_exit(function)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _call_and_exit(function):
    try:
        function()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _call_in_new_python(function):
    """Windows cannot fork, so the child is also told the folders that the fixture `rescue_folder` has set."""
    job = cloudpickle.dumps((function, platformdirs.user_data_dir("ruleshift"), tempfile.gettempdir()))
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # so that it finds the test's own module
    return subprocess.run([sys.executable, Path(__file__)], input=job, env=env, timeout=120).returncode


if __name__ == "__main__":
    function, data_folder, tempfile.tempdir = cloudpickle.loads(sys.stdin.buffer.read())
    platformdirs.user_data_dir = lambda name: data_folder
    _call_and_exit(function)
