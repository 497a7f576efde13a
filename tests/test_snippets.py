"""Every snippet of the docstrings, the README and the manual runs."""

import doctest
import importlib
import pkgutil
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import mne_gpccm

ROOT = Path(__file__).parents[1]
MODULES = [
    importlib.import_module(m.name) for m in pkgutil.walk_packages(mne_gpccm.__path__, "mne_gpccm.")
]


@pytest.mark.parametrize(
    "module", [m for m in MODULES if ">>>" in Path(m.__file__).read_text("utf-8")]
)
def test_docstrings(module):
    failed, tried = doctest.testmod(module)
    assert (failed, tried > 0) == (0, True)


@pytest.mark.parametrize(
    "page", [p for p in sorted(ROOT.glob("doc/*.rst")) if ">>>" in p.read_text("utf-8")]
)
def test_manual(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed == 0


def test_readme(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, page = {}, (ROOT / "README.md").read_text("utf-8")
    for snippet in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(snippet, names)
    found = [
        f"| {row.target} | {row.band} | forward | {1e6 * row.gain:.1f} | {row.delay:.1f} |"
        for row in names["table"].query("verdict == 'forward'").itertuples()
    ]
    assert found == re.findall(r".*\| forward \|.*", page) != []


@pytest.mark.filterwarnings("ignore:.*non-interactive")
def test_the_quick_start_finds_the_truth():
    shown = runpy.run_path(str(ROOT / "examples/plot_quickstart.py"))["shown"]
    assert list(shown.verdict) == list(shown.truth) == ["forward"] * 4


def test_importing_loads_nothing_heavy():
    script = "import sys, mne_gpccm; sys.exit(bool({'numba', 'pandas'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
