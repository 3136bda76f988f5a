"""What a user is told when the driver or NVRTC is missing, unfit or fails. Both are mocks that do next to nothing."""

import re
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).parents[2] / "src/backends/cuda"

# The bodies of C functions. One that is not named succeeds, and one that is None is missing.
DRIVER = {
    "cuGetErrorName": "return 1;",
    "cuDriverGetVersion": "*out = 13000;",
    "cuDeviceGetCount": "*out = 1;",
    "cuDeviceGetAttribute": "*out = (int)second == 75 ? 9 : 0;",
    "cuFuncGetAttribute": "*out = 1024;",
    "cuMemAlloc_v2": "*(long*)out = 4096;",
}
NVRTC = {
    "nvrtcVersion": "*out = 13; *(int*)second = 0;",
    "nvrtcGetErrorString": 'return (long)"a mock\'s error";',
    "nvrtcGetNumSupportedArchs": "*out = 1;",
    "nvrtcGetSupportedArchs": "*out = 90;",
}
PROGRAM = """
    import numpy as np
    import lanewise as lw

    @lw.kernel
    def fill(a):
        a[0] = 1

    try:
        with lw.Device("cuda"):
            fill[1, 1](lw.cuda.device_array(1))
            lw.cuda.synchronize()
    except lw.DeviceError as error:
        print(error)
    a = np.zeros(1)
    with lw.Device("cpu"):
        fill[1, 1](a)
    assert a[0] == 1
"""


def build_mock(path, table, bodies):
    functions = dict.fromkeys(re.findall(r'"((?:cu|nvrtc)[A-Z]\w+)"', (SOURCES / table).read_text()), "") | bodies
    source = [
        f"long {name}(int* out, long second) {{ {body} return 0; }}\n"
        for name, body in functions.items()
        if body is not None
    ]
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path], input="".join(source), text=True, check=True)


@pytest.fixture
def complaint(tmp_path, python):
    """The error of a program that launches on a GPU, and then goes on with the CPU."""

    def run(bodies, **environment):
        driver, nvrtc = tmp_path / "libcuda.so.1", tmp_path / "nvrtc.so"
        if not driver.exists():
            build_mock(driver, "api.def", DRIVER | bodies)
        build_mock(nvrtc, "nvrtc.cpp", NVRTC | bodies)
        settings = {"LD_LIBRARY_PATH": str(tmp_path), "LANEWISE_NVRTC": str(nvrtc), "LANEWISE_CACHE_DIR": ""}
        result = python("main.py", files={"main.py": PROGRAM}, **settings | environment)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


def test_the_mocks_pass_for_a_working_gpu(complaint):
    assert complaint({}) == ""


def test_a_driver_that_cannot_be_opened_is_not_installed(complaint, tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    assert re.search(r"driver is not installed.*\nhelp: install NVIDIA's driver", complaint({}))


FAILURES = [
    ({"cuLaunchHostFunc": None}, "too old: it lacks cuLaunchHostFunc", "driver 525"),
    ({"cuDriverGetVersion": "*out = 11080;"}, "too old: it is for CUDA 11.8", "driver 525"),
    ({"cuInit": "return 100;"}, "finds no GPU (error 100 from cuInit)", "CUDA_VISIBLE_DEVICES"),
    ({"cuInit": "return 3;"}, "a process forked", "spawn"),
    ({"cuInit": "return 999;"}, "error 999 from cuInit", "nvidia-smi"),
    ({"cuDevicePrimaryCtxRetain": "return 2;"}, "the GPU is out of memory", "nvidia-smi"),
    ({"cuMemAlloc_v2": "return 2;"}, "out of memory on cuda:0: 1 MiB were asked for", "delete arrays"),
    ({"cuModuleLoadData": "return 222;"}, "cannot load what NVRTC compiled", "update the driver"),
    ({"cuStreamQuery": "return 700;"}, "the last launch was kernel fill, launched at", "LANEWISE_DEVICE=cpu"),
    ({"nvrtcGetCUBIN": None}, "nvrtc.so', which is not NVRTC", "pip install 'lanewise[cuda]'"),
    ({"nvrtcVersion": "*out = 11; *(int*)second = 8;"}, "NVRTC 11.8 is too old", "pip install"),
    ({"cuDriverGetVersion": "*out = 12040;"}, "13.0 is too new for a driver of CUDA 12", "nvidia-cuda-nvrtc-cu12"),
    ({"nvrtcGetSupportedArchs": "*out = 100;"}, "cannot compile for a GPU of compute capability 9.0", "another"),
    ({"nvrtcCompileProgram": "return 7;"}, "NVRTC failed: a mock's error", "libnvrtc-builtins"),
]


@pytest.mark.parametrize(("bodies", "cause", "remedy"), FAILURES, ids=[cause for _, cause, _ in FAILURES])
def test_a_failure_names_its_cause_and_what_to_do(complaint, bodies, cause, remedy):
    before_help, _, help_ = complaint(bodies).partition("\nhelp: ")
    assert cause in before_help
    assert remedy in help_


def test_a_search_that_finds_no_nvrtc_says_what_to_install(complaint):
    # Whichever this machine has, none compiles for so old a GPU.
    message = complaint({"cuDeviceGetAttribute": "*out = (int)second == 75 ? 3 : 0;"}, LANEWISE_NVRTC="")
    assert re.search(r"NVRTC.* was not found.*\nhelp: pip install nvidia-cuda-nvrtc-cu12", message)


def test_using_the_second_gpu_leaves_a_thread_with_no_context_as_it_was(complaint, python, tmp_path):
    two_gpus = {
        "cuDeviceGetCount": "*out = 2;",
        "cuDeviceGet": "*out = second;",
        "cuDevicePrimaryCtxRetain": "*(long*)out = 100 + (int)second;",
        # The mock has no variables outside its functions, so this one tells where it keeps the context.
        "cuCtxGetCurrent": "static long now; if (!out) return (long)&now; *(long*)out = now;",
        "cuCtxSetCurrent": "*(long*)cuCtxGetCurrent(0, 0) = (long)out;",
    }
    program = """
        import ctypes
        import lanewise as lw

        with lw.Device("cuda:1"):
            lw.cuda.device_array(1)
        current = ctypes.c_long(-1)
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(current))
        print(current.value)
    """
    assert complaint(two_gpus) == ""
    assert python("main.py", files={"main.py": program}, LD_LIBRARY_PATH=str(tmp_path)).stdout == "0\n"
