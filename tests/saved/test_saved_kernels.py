import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, pyccel
from saved import samples
from saved.fuzz import HEADER_BYTES, sealed, text

# Never write this again: it stands for the files that users have.
VERSION_1 = Path(__file__).with_name("version1.lwk")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "kernels.lwk"


@pytest.fixture(params=["version 1", "saved now"])
def kernels(request, file):
    if request.param == "version 1":
        return lw.load_kernels(VERSION_1)
    lw.save_kernels(file, samples.ALL)
    return lw.load_kernels(file)


def test_a_launch_takes_the_signature_that_fits_and_converts_numbers(kernels):
    for a in (np.ones(3, np.float32), np.ones(3), np.ones((3, 4))[:, ::2]):
        kernels["scale"].forall(3)(a, 2)
        assert (a == 2).all()
    with pytest.raises(lw.LaunchError, match=r"declared for \(float32\[::1\], float32\) and"):
        kernels["scale"][1, 3](np.ones(3, np.int32), 2)
    with pytest.raises(lw.LaunchError, match=r"scale\(a, factor\) takes 2 arguments, but got 1"):
        kernels["scale"][1, 3](np.ones(3))


def test_control_flow_calls_and_private_memory_survive(kernels):
    def expected(i):
        total = 7 * i // 2
        while total >= 10:
            total //= 2
        return abs(math.factorial(i) - total) + 32

    out = np.zeros(9, np.int64)
    kernels["control"][1, 9](out, 2**64 - 1)
    assert out.tolist() == [0 if i == 7 else expected(i) for i in range(9)]
    with pytest.raises(lw.LaunchError, match="launch_bounds"):
        kernels["control"][1, 65](out, 0)


def test_shared_memory_warps_and_atomics_survive(kernels):
    total, votes = np.zeros(1, np.float32), np.zeros(2, np.uint32)
    kernels["cooperate"][1, 64, 0, 60_000](np.arange(64, dtype=np.float32), total, votes)
    assert (total[0], votes.tolist()) == (2016, [7, 7])


def test_records_tuples_complex_numbers_and_none_survive(kernels):
    arguments = samples.mixed_arguments()
    kernels["mixed"][1, 2](*arguments)
    assert arguments[-1].tolist() == [10j, 22.5j]


def test_hardware_copies_stay_instructions(kernels):
    a, out = np.arange(64, dtype=np.float16), np.zeros((32, 2), np.float16)
    kernels["fragments"][1, 32](a, out)
    assert (out.reshape(8, 8) == a.reshape(8, 8).T).all()
    assert "ldmatrix.sync" in kernels["fragments"].source("cuda", a, out)


@pytest.mark.cpu
def test_prints_and_built_in_exceptions_survive_with_their_lines(kernels, capsys):
    with pytest.raises(ValueError, match=r'(?s)samples.py:\d+ in complain.*raise ValueError\("negative"\)'):
        kernels["complain"][1, 1](-4)
    assert capsys.readouterr().out == "got -4 0.500000\n"


def test_the_checker_and_the_inspector_see_a_saved_kernels_source(kernels):
    with lw.check() as report:
        kernels["control"][1, 9](np.zeros(8, np.int64), 0)
    assert [(finding.kind, finding.array) for finding in report.findings] == [("out-of-bounds", "out")]
    with lw.inspect() as profile:
        kernels["scale"][1, 32](np.ones(32, np.float32), 2)
    assert [(access.array, access.sectors) for access in profile.accesses] == [("a", 4), ("a", 4)]


def test_a_debugger_gets_the_lines_however_the_file_was_saved(file, monkeypatch):
    for saving in ("0", "1"):
        monkeypatch.setenv("LANEWISE_DEBUG", saving)
        lw.save_kernels(file, cuda.jit("void(float64[:], float64)")(samples.scale))
        for loading in ("0", "1"):
            monkeypatch.setenv("LANEWISE_DEBUG", loading)
            assert ("line()" in lw.load_kernels(file)["scale"].source("ir", np.ones(1), 1)) == (loading == "1")


@pytest.mark.parametrize("source", [True, False])
def test_a_file_holds_no_folder_and_may_hold_no_source(file, source):
    @cuda.jit("void(float64[:])")
    def secret(a):
        """The trick."""
        a[0] = cuda.grid(1)  # and its reason

    lw.save_kernels(file, [secret, *samples.ALL], source=source)
    contents = file.read_bytes()
    assert bytes(Path(__file__).parents[1]) not in contents
    assert [text in contents for text in (b"The trick", b"its reason", b"a[0] =")] == [source] * 3
    with lw.check() as report:
        lw.load_kernels(file)["secret"][1, 2](np.zeros(1))
    assert [(found.file, found.line) for found in report.findings] == [
        ("saved/test_saved_kernels.py", secret.py_func.__code__.co_firstlineno + 3)
    ]


def test_a_mapping_names_kernels_and_a_name_may_have_several(file):
    narrow, wide = (cuda.jit(f"void({dtype}[:], {dtype})")(samples.scale) for dtype in ("int8", "int64"))
    lw.save_kernels(file, {"either": [narrow, wide], "größe": wide})
    loaded = lw.load_kernels(file)
    assert {name: len(kernel.overloads) for name, kernel in loaded.items()} == {"either": 2, "größe": 1}


def test_a_pyccel_kernel_is_saved_for_its_annotations(file):
    @pyccel.kernel
    def fill(a: "float64[:]"):  # noqa: F821
        a[pyccel.cuda.threadIdx(0)] = 1

    lw.save_kernels(file, fill)
    a = np.zeros(2)
    lw.load_kernels(file)["fill"][1, 2](a)
    assert a.tolist() == [1, 1]


def test_a_loaded_kernel_can_be_pickled(kernels):
    a = np.ones(2)
    pickle.loads(pickle.dumps(kernels["scale"]))[1, 2](a, 3)
    assert a.tolist() == [3, 3]


def test_what_cannot_be_saved_is_refused_and_the_old_file_stays(file):
    table = cuda.to_device(np.ones(1))

    @cuda.jit("void(float64[:])")
    def captures(a):
        a[0] = table[0]

    file.write_text("old")
    for kernels, error, message in [
        (cuda.jit(samples.scale), lw.Error, "kernel scale has no types"),
        (captures, lw.Error, "captures the device array `table`"),
        (samples.factorial, lw.Error, "factorial is a device function"),
        ([samples.scale, samples.scale], lw.Error, r"two kernels named scale take \(float32"),
        ("scale", TypeError, "expected a kernel, but got 'scale'"),
        ({1: samples.scale}, TypeError, "must be a string"),
    ]:
        with pytest.raises(error, match=message):
            lw.save_kernels(file, kernels)
    assert [path.read_text() for path in file.parent.iterdir()] == ["old"]


GOOD = VERSION_1.read_bytes()
BAD_FILES = {
    "is empty": b"",
    "is not a file of saved kernels": b"\x7fELF" + bytes(100),
    "is cut short": GOOD[:10],
    "is cut short: 7 bytes are missing": GOOD[:-7],
    "is damaged: 1 bytes follow its end": GOOD + b"\n",
    "is damaged: its checksum does not match": GOOD[:500] + b"?" + GOOD[501:],
    "has version 2 of the format": sealed(GOOD[HEADER_BYTES:], version=2),
    "is damaged, or is from a later release: the name 'cube' is unknown": sealed(
        GOOD[HEADER_BYTES:].replace(text(b"hypot"), text(b"cube"))
    ),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_an_error_that_names_it_and_the_cause(file, message):
    file.write_bytes(BAD_FILES[message])
    with pytest.raises(lw.Error, match=re.escape(f"{file} {message}")):
        lw.load_kernels(file)


def test_a_file_whose_kernel_writes_constant_memory_is_refused(file):
    table = np.ones(1)

    @cuda.jit("void(float64[:])")
    def copy(a):
        a[0] = table[0]

    lw.save_kernels(file, copy, source=False)
    payload, errors = file.read_bytes()[HEADER_BYTES:], []
    # One of the zeros is the number of the buffer that the store goes to, and the next number is the table's.
    for zero in re.finditer(b"\0", payload):
        file.write_bytes(sealed(payload[: zero.start()] + b"\2" + payload[zero.end() :]))
        try:
            lw.load_kernels(file)
        except lw.Error as error:
            errors.append(str(error))
    assert any(error.startswith(f"{file} is damaged") and "a constant array is written" in error for error in errors)


def test_a_path_that_cannot_be_read_gets_an_error(file):
    with pytest.raises(lw.Error, match=r"cannot read .*No such file"):
        lw.load_kernels(file)
    with pytest.raises(lw.Error, match=r"cannot read .*Is a directory"):
        lw.load_kernels(file.parent)
