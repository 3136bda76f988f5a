import stat

import numpy as np
import pytest
import runtime_kernels

from lanewise import _core, cuda


def fresh(kernel, **options):
    return cuda.jit(**options)(kernel.py_func)


def variants(kernel):
    return sum(typed.variants for typed in kernel.overloads.values())


def test_many_sizes_share_one_variant():
    kernel = fresh(runtime_kernels.add_one)
    for size in range(1, 300):
        kernel[(size + 31) // 32, 32](np.zeros(size))
    assert variants(kernel) == 1


def test_rows_of_many_lengths_need_two_variants():
    kernel = fresh(runtime_kernels.copy_2d)
    for columns in range(2, 17):
        source, target = np.arange(3.0 * columns).reshape(3, columns), np.zeros((3, columns))
        kernel[1, (4, 16)](target, source)
        np.testing.assert_array_equal(target, source)
    assert variants(kernel) == 2


def test_many_block_shapes_end_in_one_variant_for_all():
    kernel = fresh(runtime_kernels.add_one)
    a = np.zeros(40)
    for threads in range(1, 41):
        kernel[1, threads](a)
    assert a.tolist() == list(range(40, 0, -1))
    assert variants(kernel) == 9


def test_a_variant_for_small_numbers_is_not_used_for_others():
    @cuda.jit
    def halve(out, n):
        out[0] = n // 2 + n % 3

    out = np.zeros(1, np.int64)
    for n in (7, 2**30, 2**31 - 1, -7, 2**40 + 1, -(2**63), 7):
        halve[1, 1](out, n)
        assert out[0] == n // 2 + n % 3
    assert variants(halve) == 3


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
