import os
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import runtime_programs

import lanewise as lw
from lanewise import _core, cuda


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "nested" / "cache"))
    return tmp_path / "nested" / "cache"


def run(value, **options):
    """Launches a new kernel that captures `value`, and returns its result and whether the disk cache served it."""

    @cuda.jit(**options)
    def captures(out):
        out[0] = value

    out, hits = np.zeros(1), _core.cache_statistics()["hits"]
    captures[1, 1](out)
    return out[0], _core.cache_statistics()["hits"] > hits


def test_the_cache_serves_only_the_same_code(folder):
    assert [run(1), run(1), run(2)] == [(1, False), (1, True), (2, False)]
    assert run(1, fastmath=True) == (1, False)
    assert run(1, cache=False) == (1, False)


def test_the_cache_is_private(folder):
    run(1)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())] == [0o700, 0o600]


def test_a_damaged_entry_is_replaced(folder):
    run(1)
    [entry] = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-1])
    assert [run(1), run(1)] == [(1, False), (1, True)]


@pytest.mark.parametrize("setting", ["", "/proc/nowhere"])
def test_kernels_run_without_a_usable_cache(setting, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_DIR", setting)
    assert [run(1), run(1)] == [(1, False), (1, False)]


def test_a_captured_arrays_address_is_not_in_the_cache(folder):
    def read(table):
        @cuda.jit
        def first(out):
            out[0] = table[0]

        out = np.zeros(1)
        first[1, 1](out)
        return out[0]

    tables = [cuda.to_device(np.full(2, value)) for value in (3, 4)]
    assert [read(table) for table in tables] == [3, 4]
    assert len(list(folder.iterdir())) == 1


def test_another_process_finds_the_code(python, tmp_path):
    script = """
        import numpy as np
        from lanewise import _core, cuda

        @cuda.jit
        def k(a):
            a[0] = 6

        a = np.zeros(1)
        k[1, 1](a)
        print(a[0], _core.cache_statistics()["hits"])
    """
    runs = [python("a.py", files={"a.py": script}, LANEWISE_CACHE_DIR=str(tmp_path / "c")).stdout for _ in range(2)]
    assert runs == ["6.0 0\n", "6.0 1\n"]


def bits_written(function):
    out = np.zeros(1)
    cuda.jit(function)[1, 1](out)
    return out.tobytes()


def test_values_that_compare_equal_or_print_alike_do_not_share_code(folder):
    quiet, loud = np.array([0x7FF8000000000000, 0x7FF8000000000001], np.uint64).view(np.float64)
    for value in (0.0, -0.0, 0.1, np.nextafter(0.1, 1), np.float32(0.1), quiet, loud):

        def store(out):
            out[0] = value

        assert bits_written(store) == np.float64(value).tobytes()


def test_a_change_anywhere_in_a_captured_host_array_is_other_code(folder):
    for value in (1.0, 2.0):
        table = np.zeros(5000)
        table[2500] = value

        def look_up(out):
            out[0] = table[int(out[0]) + 2500]

        assert bits_written(look_up) == np.float64(value).tobytes()


def test_a_captured_host_array_freezes_when_the_kernel_is_typed():
    table, out = np.ones(2), np.zeros(1)

    @cuda.jit
    def first(out):
        out[0] = table[0]

    first[1, 1](out)
    table[0] = 2
    first[1, 2](out)
    assert out[0] == 1


def test_an_edit_to_a_callee_in_another_file_is_other_code(python, folder):
    main = """
        import numpy as np
        from lanewise import cuda
        from helpers import outer

        @cuda.jit
        def k(a):
            a[0] = outer(a[0])

        a = np.full(1, 3.0)
        k[1, 1](a)
        print(a[0])
    """
    helpers = "SCALE = {}\ndef inner(x): return x {} SCALE\ndef outer(x): return inner(x)\n"
    results = [
        python("-B", "main.py", files={"main.py": main, "helpers.py": helpers.format(*edit)}).stdout
        for edit in [(2, "*"), (2, "+"), (4, "+")]
    ]
    assert results == ["6.0\n", "5.0\n", "7.0\n"]


@pytest.mark.cpu
def test_code_for_another_processor_is_not_served(folder, monkeypatch):
    monkeypatch.delenv("LANEWISE_CPU_ISA", raising=False)
    assert run(1) == (1, False)
    monkeypatch.setenv("LANEWISE_CPU_ISA", "sse2")
    assert [run(1), run(1)] == [(1, False), (1, True)]


STRANGERS = {
    "empty": lambda path: path.touch(0o600),
    "noise": lambda path: path.write_bytes(np.random.default_rng(0).bytes(9000)),
    "folder": lambda path: path.mkdir(),
    "pipe": os.mkfifo,
    "link": lambda path: path.symlink_to(path.with_name("notes.txt")),
}


@pytest.mark.parametrize("make", STRANGERS.values(), ids=STRANGERS)
def test_something_else_in_an_entrys_place_is_only_a_miss(folder, make):
    run(1)
    [entry] = folder.iterdir()
    entry.unlink()
    (folder / "notes.txt").write_text("mine")
    make(entry)
    assert run(1) == (1, False)
    assert (folder / "notes.txt").read_text() == "mine"


MANY_KERNELS = """
    for value in range({count}):
        a = np.zeros(1)
        adder(value)[1, 1](a)
        assert a[0] == value
    print(lw._core.cache_statistics()["hits"])
"""


@pytest.mark.cpu
def test_processes_share_a_folder_at_once(python, folder):
    runtime_programs.run(python, MANY_KERNELS.format(count=20), LANEWISE_CACHE_DIR="")
    with ThreadPoolExecutor(4) as pool:
        assert [result.stderr for result in pool.map(python, ["main.py"] * 4)] == [""] * 4
    assert len(list(folder.iterdir())) == 20
    assert python("main.py").stdout == "20\n"


LIMITED_FILES = """
    import resource
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGXFSZ, getattr(signal, os.environ["WHEN_FULL"]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.environ["ROOM"]:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
""" + MANY_KERNELS.format(count=1)


@pytest.mark.cpu  # The limit on files would hit an OpenCL driver's own.
def test_a_write_that_finds_no_room_leaves_nothing_behind(python, folder):
    runtime_programs.run(python, LIMITED_FILES, WHEN_FULL="SIG_IGN", ROOM="little")
    assert not list(folder.iterdir())


@pytest.mark.cpu
def test_what_a_killed_writer_left_is_never_read(python, folder):
    killed = runtime_programs.attempt(python, LIMITED_FILES, WHEN_FULL="SIG_DFL", ROOM="little")
    assert killed.returncode == -signal.SIGXFSZ
    assert [path.stat().st_size for path in folder.iterdir()] == [1000]
    assert [python("main.py", WHEN_FULL="SIG_DFL", ROOM="").stdout for _ in range(2)] == ["0\n", "1\n"]


@pytest.mark.cpu
def test_the_folder_stays_within_its_limit(folder, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_MB", "1")
    for value in range(30):
        table = np.full(5000, value)

        def look_up(out):
            out[0] = table[int(out[0])]

        bits_written(look_up)
    assert 2**19 < sum(path.stat().st_size for path in folder.iterdir()) <= 2**20


def test_a_limit_of_zero_turns_the_cache_off_and_a_bad_one_is_named(folder, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_MB", "0")
    run(1)
    assert not folder.exists()
    monkeypatch.setenv("LANEWISE_CACHE_MB", "1GB")
    with pytest.raises(lw.DeviceError, match="LANEWISE_CACHE_MB must be a number"):
        run(1)
