"""`lanewise.ops` and `observe`. fragments.json holds what an H100 gave."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from rich.console import Console

import lanewise as lw
from lanewise import cuda, float16, float32, ops
from lanewise.cli import main
from lanewise.layout import Layout, copies, observe

RECORDED = json.loads(Path(__file__).with_name("fragments.json").read_text())


@cuda.jit
def multiply(a, b, c, d):
    i = cuda.grid(1)
    d[i] = ops.mma(ops.load_vector(a, (i, 0)), ops.load_vector(b, (i, 0), 4), c[i])


def product(a, b, c):
    d = np.zeros(np.shape(c), np.float32)
    multiply[len(d) // 32, 32](np.array(a, np.float16), np.array(b, np.float16), np.array(c, np.float32), d)
    return d


@pytest.mark.parametrize("operation", ["ldmatrix", "stmatrix"])
@pytest.mark.parametrize("entry", RECORDED["ldmatrix"], ids=lambda entry: f"x{entry['count']}-{entry['transpose']}")
def test_matrix_copies_move_what_a_gpu_was_seen_to(operation, entry):
    name = f"{operation}.x{entry['count']}" + ".trans" * entry["transpose"]
    assert observe(name).table.tolist() == entry["lanes"]


def test_the_matrix_product_gives_what_a_gpu_was_seen_to():
    for entry in RECORDED["mma"]:
        assert product(entry["a"], entry["b"], entry["c"]).tolist() == entry["d"]


def test_the_matrix_product_rounds_toward_zero_and_keeps_infinities():
    a, b, c = np.zeros((32, 8)), np.zeros((32, 4)), np.ones((32, 4))
    a[0, 0], b[0, 0] = 7 * 2.0**-13, 2.0**-12
    c[5] = np.inf, -np.inf, np.nan, 0
    expected = c.copy()
    expected[0, 0] = 1 + 2.0**-23  # the sum is 1.75 units above 1
    np.testing.assert_array_equal(product(a, b, c), expected)


@pytest.mark.gpu
@pytest.mark.parametrize("spread", [0, 3, 12])
def test_the_emulated_product_equals_the_instruction(spread):
    if "H100" not in lw.Device().name and "H200" not in lw.Device().name:
        pytest.skip("other generations of tensor cores round differently")
    rng = np.random.default_rng(spread)
    fragments = [
        rng.normal(size=(8192, n)) * 2.0 ** rng.integers(-2 * spread, spread + 1, (8192, n)) for n in (8, 4, 4)
    ]
    for fragment in fragments:
        fragment[rng.random(fragment.shape) < 0.1] = 0
    on_gpu = product(*fragments)
    with lw.Device("cpu"):
        np.testing.assert_array_equal(product(*fragments), on_gpu)


@pytest.mark.gpu
@pytest.mark.parametrize("name", [name for name in copies() if not name.startswith("XE")])
def test_an_emulated_copy_equals_the_instruction(name):
    real, emulated = (observe(name, shape=(24, 32), origin=(8, 8), device=device) for device in ("cuda", "cpu"))
    assert (real.emulated, emulated.emulated) == (False, True)
    assert real.table.tolist() == emulated.table.tolist()


def test_cuda_gets_the_real_instructions():
    @cuda.jit
    def kernel(a, out):
        tile = cuda.shared.array((32, 8), float16)
        ops.store_vector(tile, (cuda.laneid, 0), ops.load_vector(a, 8 * cuda.laneid))
        x = ops.ldmatrix(tile, (cuda.laneid, 0), transpose=True)
        ops.stmatrix(tile, (cuda.laneid, 0), x[:4])
        ops.store_vector(out, 4 * cuda.laneid, ops.mma(x, x[4:], (0, 0, 0, 0)))

    ptx = kernel.source("ptx", np.zeros(256, np.float16), np.zeros(128, np.float32))
    for instruction in (
        "ld.global.v4.b32",
        "st.shared.v4.b32",
        "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16",
        "stmatrix.sync.aligned.m8n8.x2.shared.b16",
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32",
    ):
        assert instruction in ptx
    assert "shfl" not in ptx


@pytest.mark.parametrize(
    ("name", "dtype"), [("load_vector.b128", "int8"), ("store_vector.b16", "uint8"), ("store_vector.b128", "float64")]
)
def test_a_vector_is_consecutive_elements(name, dtype):
    table = observe(name, dtype=dtype).table
    assert table.shape == (32, int(name.partition(".b")[2]) // 8 // np.dtype(dtype).itemsize)
    assert table.ravel().tolist() == list(range(table.size))


@pytest.mark.parametrize(
    ("name", "values", "element"),
    [
        ("XE_2D_U16x32x32_LD_V", 64, lambda lane, v: (v % 32, 16 * (v // 32) + lane)),
        ("XE_2D_U8x32x16_LD_V", 32, lambda lane, v: (v, lane)),
        ("XE_2D_U8x2x64_LD_N", 8, lambda lane, v: (v // 2 % 2, 32 * (v // 4) + 2 * lane + v % 2)),
        ("XE_2D_U32x4x8_LD_N", 2, lambda lane, v: (2 * v + lane // 8, lane % 8)),
        ("XE_2D_U32x2x16_LD_N", 2, lambda lane, v: (v, lane)),
        ("XE_2D_TF32x2x16_LD_N", 2, lambda lane, v: (lane // 8, 8 * v + lane % 8)),
        ("XE_2D_U32x16x8_LD_T", 8, lambda lane, v: (lane, v)),
        ("XE_2D_U32x32x8_LD_T", 16, lambda lane, v: (2 * lane + v % 2, v // 2)),
        ("XE_2D_U16x8x16_ST_N", 8, lambda lane, v: (v, lane)),
    ],
)
def test_block_copies_follow_the_extension(name, values, element):
    row, column = element(*np.indices((16, values)))
    seen = observe(name, shape=(256, 256), origin=(3, 64))
    assert seen.emulated
    assert seen.table.tolist() == ((row + 3) * 256 + column + 64).tolist()


@pytest.mark.parametrize("name", ["XE_2D_U16x8x16_LD_N", "XE_2D_U16x8x16_ST_N"])
def test_a_block_copy_leaves_out_what_is_off_the_array(name):
    column, row = np.indices((16, 8)) + np.array([24, -2])[:, None, None]
    seen = observe(name, shape=(4, 32), origin=(-2, 24))
    assert seen.table.tolist() == np.where((row >= 0) & (row < 4) & (column < 32), row * 32 + column, -1).tolist()
    assert seen.layout is None


def test_the_layout_is_recovered_from_the_observation():
    assert observe("ldmatrix.x4", shape=(16, 16)).layout == Layout(((4, 8), (2, 2, 2)), ((2, 16), (1, 128, 8)))


@pytest.mark.cpu
@pytest.mark.parametrize("debug", [False, True])
def test_a_misaligned_address_is_an_error_at_its_line(debug):
    @cuda.jit(debug=debug)
    def kernel(a, start):
        a[0] = ops.load_vector(a, start)[1]

    a = np.arange(16, dtype=np.float32)
    kernel[1, 1](a, 4)
    with pytest.raises(lw.DeviceError, match=r"(?s)misaligned address.*multiple of 16 bytes.*load_vector\(a, start\)"):
        kernel[1, 1](a, 2)
    assert a[0] == 5


def test_a_narrow_array_is_an_error_for_a_block_copy():
    with pytest.raises(lw.DeviceError, match="at least 64 bytes wide"):
        observe("XE_2D_U16x8x16_LD_N", shape=(8, 16))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: ops.ldmatrix(a, (0, 0)), "a shared array"),
        (lambda a: ops.ldmatrix(cuda.shared.array(64, float32), 0), "16-bit elements"),
        (lambda a: ops.ldmatrix(cuda.shared.array(64, float16), 0, 3), "1, 2 or 4"),
        (lambda a: ops.load_vector(a, (0, 0), 3), "2, 4, 8 or 16 bytes"),
        (lambda a: ops.load_vector(a, 0), "an integer for each dimension"),
        (lambda a: ops.load_vector(a[:, 0], 0), "C-contiguous"),
        (lambda a: ops.mma((1, 2), (1, 2), (1, 2)), "8 values"),
        (lambda a: ops.block_load_2d(a, (0, 0), (3, 8)), r"it has \(1, 8\), \(1, 16\)"),
        (lambda a: ops.block_load_2d(a, (0, 0), (16, 16), pack=True), "no such copy of 32-bit"),
    ],
)
def test_what_the_hardware_lacks_is_a_compile_error(call, message):
    with pytest.raises(lw.CompileError, match=message):
        cuda.jit(lambda a: call(a)[0])[1, 32](np.zeros((16, 16), np.float32))


@pytest.mark.cpu
def test_the_command_prints_values_then_owners_then_the_layout(capsys, tmp_path):
    assert main(["copy", "XE_2D_U16x8x16_LD_N", "--shape", "8x256", "--svg", str(tmp_path / "copy.svg")]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert "emulated" in lines[0]
    assert lines[6].startswith("V1 256 257 258")
    assert lines[17].startswith("1 T0 V1 T1 V1")
    assert lines[-1].endswith("(16,8):(1,256)")
    assert ">T3 V1<" in (tmp_path / "copy.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["xe_2d_u16x32x32_ld_x"], "XE_2D_U16x32x32_LD_V"),
        (["ldmatrix.x1", "--dtype", "float32"], "of 16 bits, not float32"),
        (["ldmatrix.x4", "--shape", "8x8"], "do not fit"),
        (["ldmatrix.x1", "--origin", "0,3"], "misaligned"),
    ],
)
def test_the_command_says_what_is_wrong(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["copy", *arguments])
    assert message in capsys.readouterr().err


def test_the_example_multiplies_matrices_alike_on_every_device(python):
    result = python(Path(__file__).parents[2] / "examples" / "tensor_cores.py")
    errors = [float(line.split()[-1]) for line in result.stdout.splitlines() if "largest error" in line]
    assert errors, result.stderr
    assert max(errors) < 1e-4
    if "H100" in lw.Device().name or "H200" in lw.Device().name:
        assert "agree bit for bit" in result.stdout


@pytest.mark.cpu
@pytest.mark.parametrize(("waits", "kinds"), [(False, ["race"]), (True, [])])
def test_the_checker_sees_the_accesses_of_a_matrix_load(waits, kinds):
    @cuda.jit
    def kernel(out):
        tile = cuda.shared.array((32, 8), float16)
        tile[31 - cuda.laneid] = 1
        if waits:
            cuda.syncwarp()
        out[cuda.laneid] = ops.ldmatrix(tile, (cuda.laneid, 0))

    with lw.check() as report:
        kernel[1, 32](np.zeros((32, 8), np.float16))
    assert [finding.kind for finding in report.findings] == kinds


def test_a_terminal_gets_colours_and_tables_cut_to_its_width():
    console = Console(width=60, force_terminal=True, color_system="truecolor", record=True, file=io.StringIO())
    console.print(observe("ldmatrix.x1").picture())
    assert "48;2;" in console.file.getvalue()
    assert [line.split()[0] for line in console.export_text().splitlines()[4:10]] == [
        "T0",
        "V0",
        "V1",
        "T8",
        "V0",
        "V1",
    ]
