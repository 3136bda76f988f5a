import importlib
import inspect
import pkgutil

import pytest

import lanewise as lw
from checker import bugs

pytestmark = pytest.mark.cpu

MODULES = [importlib.import_module(f"checker.bugs.{module.name}") for module in pkgutil.iter_modules(bugs.__path__)]
BUGS = [
    pytest.param(module.__name__.rpartition(".")[2].replace("_", "-"), function, id=name)
    for module in MODULES
    for name, function in inspect.getmembers(module, inspect.isfunction)
    if function.__module__ == module.__name__
]


@pytest.mark.parametrize(("kind", "run"), BUGS)
def test_a_bug_is_reported_at_its_lines_and_its_twin_is_silent(kind, run, monkeypatch):
    # A bug that the screen let through would be missed. The other tests of small launches run without it.
    monkeypatch.setenv("LANEWISE_CHECK_SCREEN", "always")
    lines, first = inspect.getsourcelines(run)
    with lw.check() as report:
        run(fixed=False)
    assert {finding.kind for finding in report.findings} == {kind}, report
    named = {line for finding in report.findings for line in (finding.line, finding.other_line) if line}
    assert named == {number for number, text in enumerate(lines, first) if text.endswith("# !\n")}, report

    with lw.check() as report:
        run(fixed=True)
    assert not report.findings, report
