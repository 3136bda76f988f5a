"""`pytest --lanewise` runs a suite that uses numba.cuda on lanewise. Without the option, lanewise is not imported."""

import os

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("lanewise").addoption
    add("--lanewise", action="store_true", help="run numba.cuda kernels on lanewise")
    add(
        "--lanewise-check", action="store_true", help="the same, on the CPU, and fail the tests whose kernels have bugs"
    )
    add(
        "--lanewise-nonfinite", action="store_true", help="with --lanewise-check, count making a NaN or an infinity too"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This is the last hook before a conftest.py can import numba."""
    options = early_config.known_args_namespace
    if options.lanewise_check:
        # Arrays that modules make when they are imported must be on the CPU too.
        os.environ["LANEWISE_DEVICE"] = "cpu"
    if options.lanewise or options.lanewise_check:
        from lanewise._children import install_everywhere

        install_everywhere()


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("lanewise_check"):
        return
    from lanewise.checker import processes

    # A check of each test would hide its launches from `lanewise check`, which has the baseline and writes the reports.
    outer = processes.of_the_command()
    if outer is None:
        config.pluginmanager.import_plugin("pytest_lanewise.checking")
    elif config.getoption("lanewise_nonfinite") and not outer.nonfinite:
        raise pytest.UsageError(
            "under `lanewise check`, give that command --nonfinite, in place of --lanewise-nonfinite"
        )


def pytest_report_header(config: pytest.Config) -> list[str]:
    is_checked = config.getoption("lanewise_check")
    if not (config.getoption("lanewise") or is_checked):
        return []
    import lanewise as lw

    device = lw.Device()
    return [f"lanewise {lw.__version__}: numba.cuda runs on {device.filter} ({device.name}){', checked' * is_checked}"]
