"""An edit to anything that a kernel was compiled from renews its machine code, and no other edit does."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

FILES = {
    "__init__": "",
    "constants": "OFFSET = 100\n",
    "records": """
from typing import NamedTuple

class Pair(NamedTuple):
    left: int
    right: int
""",
    "vectors": """
from numba import types
from numba.extending import intrinsic

def _combine(builder, first, second):
    return builder.add(first, second)

@intrinsic
def combine(_, first, second):
    return types.int64(types.int64, types.int64), lambda context, builder, signature, args: _combine(builder, *args)
""",
    "inner": '''
from ruleshift.analysis.computing.compiled import compiled
from tiny.vectors import combine

@compiled
def scale(x):
    """Some words."""
    return combine(2 * x, 1)

def step(x):
    return scale(x)

def unrelated():
    return "one"
''',
    "outer": """
from numba.extending import register_jitable
from ruleshift.analysis.computing.compiled import compiled
from tiny import inner
from tiny.constants import OFFSET

@compiled
def total(pair):
    return inner.scale(pair.left) + OFFSET

@compiled
def alone(x):
    return -x

def with_step(step):
    register_jitable(step)  # A card model's functions reach their kernels in this way.

    def stepped(x):
        return step(x)

    return compiled(stepped)
""",
}
SCRIPT = """
import json
from pathlib import Path
from tiny import inner, outer, records
{after_import}
kernels = {{"total": outer.total, "alone": outer.alone, "stepped": outer.with_step(inner.step)}}
total = outer.total(records.Pair(left=10, right=30))
outer.alone(1)
stepped = kernels["stepped"](10)
print(json.dumps([total, stepped, sorted(name for name, kernel in kernels.items() if kernel.stats.cache_misses)]))
"""


class TinyPackage:
    """A package of kernels that call each other across files."""

    def __init__(self, root):
        self.root = root
        self.folder = root / "tiny"
        self.folder.mkdir()
        for name, text in FILES.items():
            (self.folder / f"{name}.py").write_text(text)

    def edit(self, module, old, new):
        file = self.folder / f"{module}.py"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def run(self, after_import="", **variables):
        """In a new process: the results of `total` and `stepped`, and the names of the kernels that were compiled."""
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | variables
        # Python's own cache would miss an edit that keeps the file's size and comes within a second.
        command = [sys.executable, "-B", "-c", SCRIPT.format(after_import=after_import)]
        result = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def cache_files(self):
        return sorted(self.root.rglob("*.nb[ci]"))


@pytest.fixture
def tiny(tmp_path):
    return TinyPackage(tmp_path)


def test_each_edit_recompiles_the_kernels_that_it_reaches_and_leaves_no_old_files(tiny):
    assert tiny.run() == [121, 21, ["alone", "stepped", "total"]]
    files_at_first = len(tiny.cache_files())
    assert tiny.run() == [121, 21, []]

    tiny.edit("inner", "2 * x", "3 * x")
    assert tiny.run() == [131, 31, ["stepped", "total"]]
    tiny.edit("vectors", "builder.add", "builder.sub")
    assert tiny.run() == [129, 29, ["stepped", "total"]]
    tiny.edit("constants", "100", "200")
    assert tiny.run() == [229, 29, ["total"]]

    tiny.edit("inner", '"one"', '"two"')
    tiny.edit("inner", "Some words", "Other words")
    tiny.edit("inner", "@compiled", "# A comment moves every line down.\n@compiled")
    assert tiny.run() == [229, 29, []]
    assert len(tiny.cache_files()) == files_at_first


def test_reordering_the_fields_of_an_argument_is_noticed(tiny):
    tiny.run()
    tiny.edit("records", "left: int\n    right: int", "right: int\n    left: int")
    assert tiny.run() == [121, 21, ["total"]]


def test_an_edit_made_while_a_program_runs_does_not_inherit_its_machine_code(tiny):
    edit = "file = Path(inner.__file__); file.write_text(file.read_text().replace('2 * x', '5 * x'))"
    assert tiny.run(after_import=edit)[:2] == [121, 21]
    assert tiny.run()[:2] == [151, 51]


def test_the_users_cache_folder_is_used_and_other_files_in_it_are_left_alone(tiny, tmp_path):
    chosen = tmp_path / "chosen"
    tiny.run(NUMBA_CACHE_DIR=str(chosen))
    assert all(chosen in file.parents for file in tiny.cache_files())
    folder = tiny.cache_files()[0].parent
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    others = [folder / f"outer.totals-1.{python}.nbi", folder / "outer.total@0.0-1.py27.nbi"]
    without_fingerprint = folder / f"outer.total-1.{python}.nbi"
    for file in [*others, without_fingerprint]:
        file.touch()

    tiny.edit("constants", "100", "200")
    assert tiny.run(NUMBA_CACHE_DIR=str(chosen)) == [221, 21, ["total"]]
    assert all(file.exists() for file in others)
    assert not without_fingerprint.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the user's cache folder only on Linux")
def test_kernels_run_where_no_cache_can_be_written(tiny):
    # A file where each cache folder would go blocks root too, as permissions would not.
    blocker = tiny.folder / "__pycache__"
    blocker.touch()
    assert tiny.run(XDG_CACHE_HOME=str(blocker)) == [121, 21, ["alone", "stepped", "total"]]
    assert tiny.cache_files() == []


def test_the_packages_own_kernels_are_not_compiled_again_in_a_second_run(simulated):
    study = simulated("wcst-human", "bayes", trials=150)
    script = f"from ruleshift.analysis import rivals; rivals.compare_models({str(study)!r})"
    for hash_seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
    assert "Compiling" not in result.stderr
