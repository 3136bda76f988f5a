"""The suite runs on the default device: a GPU if there is one. Without one, NVRTC still compiles every kernel."""

import functools
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import weakref

import pytest

import lanewise as lw


class CudaAudit:
    """Compiles the CUDA source of each kernel that has run on the CPU, and sees that it could be saved."""

    def __init__(self):
        self.recent = []  # kept alive until they are audited, since most are a test's local variables
        self.audited = weakref.WeakKeyDictionary()  # kernel: the signatures that are done
        self.sources = set()

    def watch_new_kernels(self):
        initialise = lw.Kernel.__init__

        @functools.wraps(initialise)
        def initialise_and_remember(kernel, *arguments, **keywords):
            initialise(kernel, *arguments, **keywords)
            self.recent.append(kernel)

        lw.Kernel.__init__ = initialise_and_remember

    def compile_what_has_run(self):
        recent, self.recent = self.recent, []
        self.audited.update({kernel: set() for kernel in recent})
        for kernel, done in list(self.audited.items()):
            fresh = [typed for typed in kernel._overloads() if typed.variants and typed.signature not in done]
            for overload in fresh:
                done.add(overload.signature)
                self.compile(overload)
            if fresh:
                self.save_and_load(kernel)

    def save_and_load(self, kernel):
        try:
            loaded = lw._core.decode_kernels(lw._core.encode_kernels([("kernel", kernel)]))["kernel"]
        except lw.Error as error:
            if "captures the device array" in str(error) or "their enumerations" in str(error):
                return
            raise
        for before, after in zip(kernel.overloads.values(), loaded._overloads(), strict=True):
            # What LANEWISE_DEBUG made is loaded in its ordinary form once the variable is gone.
            if not before.source("ir").startswith("options debuggable"):
                # A file does not keep the calls that were inlined in linked C++.
                assert after.source("ir") == re.sub(r" caller=\d+$", "", before.source("ir"), flags=re.MULTILINE)

    def compile(self, overload):
        source = tuple(line for line in overload.source("cuda").splitlines() if not line.startswith("#line"))
        if source not in self.sources:
            self.sources.add(source)
            assert ".entry" in overload.source("ptx")


audit = CudaAudit()


def has_device(backend):
    return backend == "cpu" or any(device.backend == backend for device in lw.devices())


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that take minutes")
    parser.addoption("--no-nvrtc", action="store_true", help="do not compile the CUDA source of kernels run on the CPU")


def pytest_configure(config):
    cache = tempfile.TemporaryDirectory(prefix="lanewise-cache-")
    config.add_cleanup(cache.cleanup)
    os.environ["LANEWISE_CACHE_DIR"] = cache.name
    os.environ["LANEWISE_VERIFY_PASSES"] = "1"
    os.environ.setdefault("POCL_CACHE_DIR", f"{cache.name}/pocl")
    if not config.getoption("no_nvrtc") and lw.Device().backend != "cuda":
        audit.watch_new_kernels()


def pytest_report_header():
    return f"lanewise {lw.__version__} on {lw.Device().filter}: {lw.Device().name}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    result = yield
    audit.compile_what_has_run()
    return result


@pytest.fixture(autouse=True)
def marked_device(request):
    """Makes the device that a `cpu`, `gpu` or `opencl` mark asks for the default, in child processes too."""
    backends = {"cpu": "cpu", "gpu": "cuda", "opencl": "opencl"}
    wanted = [name for mark, name in backends.items() if request.node.get_closest_marker(mark)]
    if wanted and not has_device(wanted[0]):
        pytest.skip(f"needs a {wanted[0]} device")
    with pytest.MonkeyPatch.context() as patch, lw.Device(*wanted[:1]):
        if wanted:
            patch.setenv("LANEWISE_DEVICE", wanted[0])
        yield


@pytest.fixture
def python(tmp_path):
    """`python(*arguments, files={name: text}, **environment)` runs a new interpreter in an empty folder."""

    def run(*arguments, files=None, **environment):
        for name, text in (files or {}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(textwrap.dedent(text).lstrip("\n"))
        path = [environment.pop("PYTHONPATH", None), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(entry) for entry in path if entry)  # noqa: PTH100
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=120
        )

    return run
