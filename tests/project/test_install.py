"""The README's install line, resolved for each system and Python that it names. This needs the package index."""

import configparser
import re
import subprocess

import pytest
from uv import find_uv_bin

from support.places import ROOT

README = (ROOT / "README.md").read_text("utf-8")
PLATFORMS = {
    "Windows": ["x86_64-pc-windows-msvc"],
    "macOS": ["aarch64-apple-darwin", "x86_64-apple-darwin"],
    "Linux": ["x86_64-manylinux_2_36"],
}
# PsychoPy needs it, and it has no wheel. It is pure Python, so pip builds it without a compiler.
SOURCE_ONLY = "esprima"


def promises():
    """Each platform and Python in the README's table, with the extra that it is promised."""
    for system, platforms in PLATFORMS.items():
        row = re.search(rf"^\| {system}[^|]*\| 3\.(\d+) to 3\.(\d+) \| 3\.\d+ to 3\.(\d+) \|", README, re.MULTILINE)
        oldest, newest_with_lab, newest = map(int, row.groups())
        for platform in platforms:
            for minor in range(oldest, newest + 1):
                yield platform, f"3.{minor}", "lab" if minor <= newest_with_lab else None


def resolve(platform, python, extra):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg", "utf-8")
    requirements = setup["options"]["install_requires"]
    if extra:
        requirements += setup["options.extras_require"][extra]
    command = [find_uv_bin(), "pip", "compile", "-", "--python-platform", platform, "--python-version", python]
    command += ["--only-binary", ":all:", "--no-binary", SOURCE_ONLY, "--prerelease", "disallow"]
    command.append("--no-python-downloads")
    result = subprocess.run(command, input=requirements, capture_output=True, text=True, timeout=600)
    if result.returncode and ("Failed to fetch" in result.stderr or "Failed to download" in result.stderr):
        pytest.skip(f"the package index cannot be reached: {result.stderr}")
    return result


def test_the_install_line_prefers_wheels():
    """Without that, pip takes the newest numba on an Intel Mac, and has to compile LLVM's bindings."""
    assert 'pip install ".[lab]" --prefer-binary' in README


@pytest.mark.slow
@pytest.mark.parametrize(("platform", "python", "extra"), list(promises()))
def test_the_install_line_needs_no_compiler(platform, python, extra):
    result = resolve(platform, python, extra)
    assert result.returncode == 0, result.stderr
    assert ("\npsychopy==" in result.stdout) == (extra == "lab")


@pytest.mark.slow
def test_sessions_on_windows_with_python_3_12_lack_a_wheel_as_the_manual_says():
    result = resolve("x86_64-pc-windows-msvc", "3.12", "lab")
    if result.returncode == 0:
        pytest.skip("pywinhook now has a wheel, so the README can promise Python 3.12")
    assert "pywinhook" in result.stderr
