"""`pytest --lanewise` runs a suite that uses numba.cuda on lanewise. Without the option, lanewise is not imported."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("lanewise").addoption("--lanewise", action="store_true", help="run numba.cuda kernels on lanewise")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This is the last hook before a conftest.py can import numba."""
    if early_config.known_args_namespace.lanewise:
        from lanewise._install import install, install_in_spawned_processes

        install()
        install_in_spawned_processes()


def pytest_report_header(config: pytest.Config) -> list[str]:
    if not config.getoption("lanewise"):
        return []
    import lanewise as lw

    device = lw.Device()
    return [f"lanewise {lw.__version__}: numba.cuda runs on {device.filter} ({device.name})"]
