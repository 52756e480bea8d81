"""The kernels' cache on disk, tried on a copy of the package that has two small kernels of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import askless
from askless import compiled

CALLER = """
from askless.compiled import kernel
from askless.inner import callee

@kernel()
def outer():
    return callee.inner()
"""
CALLEE = """
from askless.compiled import kernel
from askless.constant import (
    ANSWER,
)

@kernel()
def inner():
    return ANSWER
"""
RUN = """
import numba
from askless.caller import outer
assert not numba.config.CACHE_LOCATOR_CLASSES
print(outer(), "loaded" if outer.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "askless"
    (package / "inner").mkdir(parents=True)
    shutil.copy(compiled.__file__, package)
    sources = {"__init__": "", "inner/__init__": "", "caller": CALLER, "inner/callee": CALLEE, "constant": "ANSWER = 1"}
    for name, text in sources.items():
        (package / f"{name}.py").write_text(text, encoding="utf-8")
    return package


def run(package, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")} | variables
    return subprocess.check_output([sys.executable, "-Bc", RUN], cwd=package.parent, env=environment, text=True).strip()


def test_a_kernel_is_compiled_again_when_a_file_behind_it_changes_and_only_then(package):
    assert run(package) == "1 compiled"
    (package / "unrelated.py").write_text("ANSWER = 3", encoding="utf-8")
    assert run(package) == "1 loaded"
    (package / "constant.py").write_text("ANSWER = 2", encoding="utf-8")
    assert run(package) == "2 compiled"


def test_compiling_is_announced_once_and_loading_is_not(package):
    command = [sys.executable, "-Bc", f"import logging; logging.basicConfig(level='INFO')\n{RUN}"]
    said = [subprocess.run(command, cwd=package.parent, capture_output=True, text=True).stderr for _ in range(2)]
    assert [text.count("Compiling for this machine") for text in said] == [1, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="the user's cache folder cannot be moved there")
def test_kernels_run_where_no_cache_can_be_written(package):
    for folder in (package, package / "inner"):
        (folder / "__pycache__").touch()  # A file in the way stops even root, as permissions would not.
    nowhere = str(package / "__pycache__")
    assert run(package, HOME=nowhere, XDG_CACHE_HOME=nowhere) == "1 compiled"
    assert not list(package.parent.rglob("*.nbi"))


def test_the_source_imports_itself_only_in_the_way_that_the_stamp_follows():
    for file in Path(askless.__file__).parent.rglob("*.py"):
        for line in file.read_text(encoding="utf-8").splitlines():
            assert not line.lstrip().startswith(("import askless", "from .")), file
