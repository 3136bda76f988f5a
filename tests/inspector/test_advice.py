"""The verdict: each mistake is named at its line, and the advice works when it is followed."""

import re
import runpy
import sys
from pathlib import Path

import mistakes
import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda, float32

pytestmark = pytest.mark.cpu

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from pairs import PAIRS  # noqa: E402

SOURCE = Path(mistakes.__file__).read_text(encoding="utf-8")
MISTAKES = re.findall(r"^def (\w+)\(launch=", SOURCE, re.MULTILINE)
THREADS_OF_MULTIPROCESSOR = 2048


def inspected(work, *arguments, **options):
    with lw.inspect(**options) as profile:
        result = work(*arguments)
    return result, profile


def measure(profile, unit):
    """What the advice counts, from a profile. Atomics are counted by their updates of the busiest element."""
    (kernel,) = profile.kernels
    return {
        "sectors": sum(access.sectors for access in profile.accesses),
        "wavefronts": sum(access.wavefronts for access in profile.accesses),
        "atomic updates": max(access.contention * (access.space == "global") for access in profile.accesses),
        "float64 operations": len(profile.float64),
        "threads on a multiprocessor": round(kernel.occupancy * THREADS_OF_MULTIPROCESSOR * (1 - kernel.past_block)),
        "blocks": kernel.blocks,
    }[unit]


@pytest.mark.parametrize("name", MISTAKES)
def test_following_the_advice_keeps_the_result_costs_what_it_said_and_leaves_nothing_to_say(name, tmp_path):
    result, profile = inspected(getattr(mistakes, name))
    (advice,) = profile.advice
    assert SOURCE.splitlines()[advice.line - 1].endswith(f"# {advice.kind}")
    assert advice.edits or advice.launch
    assert advice.speedup > 1

    (tmp_path / "edited.py").write_text(advice.apply(SOURCE), encoding="utf-8")
    edited = runpy.run_path(str(tmp_path / "edited.py"))[name]
    arguments = [tuple(advice.launch)] if advice.launch else []
    new_result, new_profile = inspected(edited, *arguments)
    np.testing.assert_allclose(new_result, result, rtol=1e-5 if advice.kind in ("float64", "contended-atomic") else 0)
    elements = result.size if advice.kind == "contended-atomic" else 1
    assert measure(new_profile, advice.unit) * elements == advice.after
    assert new_profile.advice == []
    with lw.check() as report:
        edited(*arguments)
    assert report.findings == []


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("untiled transpose", "stage-in-shared"),
        ("too much shared memory", "occupancy"),
        ("array of records", "transpose-array"),
        ("a row for each thread", "transpose-array"),
        ("a piece for each thread", "interleave"),
        ("alternating branch", "divergence"),
        ("atomic sum", "contended-atomic"),
        ("global histogram", "contended-atomic"),
    ],
)
def test_a_change_that_takes_judgement_is_named_and_the_improved_kernel_is_silent(name, kind):
    before, after = (inspected(run.launcher, *run.arguments)[1] for run in PAIRS[name](128))
    assert [advice.kind for advice in before.advice] == [kind]
    assert after.advice == []
    if before.advice[0].unit == "sectors":
        saved = measure(before, "sectors") - measure(after, "sectors")
        assert saved == before.advice[0].before - before.advice[0].after


def test_the_verdict_is_the_three_best_changes_and_opens_the_report():
    with lw.inspect() as profile:
        for mistake in (mistakes.float_literal, mistakes.square_tile, mistakes.atomic_sum, mistakes.swapped_grid):
            mistake()
    assert [advice.kind for advice in profile.all_advice] == ["contended-atomic", "swap-axes", "pad-shared", "float64"]
    assert profile.advice == profile.all_advice[:3]
    assert str(profile).startswith("Verdict for the H100: 3 changes worth making\n\n1. ")
    assert all(advice.text in str(profile) for advice in profile.all_advice)


def test_a_contended_atomic_is_not_called_ideal():
    _, profile = inspected(mistakes.atomic_sum)
    atomic = profile.accesses[0]
    assert (atomic.kind, atomic.contention, atomic.waits, atomic.cost) == ("atomic", 900, 900 - 29, 900)
    assert "(ideal)" not in next(line for line in str(profile).splitlines() if "global atomic" in line)


def test_a_tile_whose_shape_is_read_gets_advice_but_no_blind_edit():
    @cuda.jit
    def kernel(out):
        tile = cuda.shared.array((32, 32), float32)
        for j in range(tile.shape[1]):
            tile[cuda.threadIdx.x, j] = 1
        out[cuda.threadIdx.x] = tile[cuda.threadIdx.x, 0]

    (advice,) = inspected(kernel[1, 32], np.zeros(32, np.float32))[1].advice
    assert (advice.kind, advice.edits) == ("pad-shared", [])


@pytest.mark.parametrize("shape", [(1024,), (32, 32), (16, 64), (8, 128), (4, 8, 32), (32, 96)])
def test_the_formula_of_a_swizzle_compiles_and_costs_what_it_said(tmp_path, shape):
    indices = "ijk"[: len(shape)]

    def profile_with(element):
        place = ", ".join(f"flat // {int(np.prod(shape[axis + 1 :]))} % {size}" for axis, size in enumerate(shape))
        (tmp_path / f"{len(element)}.py").write_text(
            "from lanewise import cuda, float32\n@cuda.jit\ndef kernel(out):\n"
            f"    tile, t = cuda.shared.array({shape}, float32), cuda.threadIdx.x\n"
            f"    for flat in (t, t % 32 * 32 + t // 32):\n        {', '.join(indices)} = {place}\n"
            f"        out[t] = {element}\n        cuda.syncthreads()\n"
            f"        {element} = t\n        cuda.syncthreads()\n"
        )
        out = np.zeros(1024, np.float32)
        return out, inspected(runpy.run_path(str(tmp_path / f"{len(element)}.py"))["kernel"][1, 1024], out)[1]

    out, profile = profile_with(f"tile[{', '.join(indices)}]")
    (remedy,) = (remedy for remedy in profile.accesses[0].remedies if remedy.kind == "swizzle")
    new_out, new_profile = profile_with(re.search(r"write (tile\[.*\]),", remedy.text)[1])
    assert (new_out == out).all()
    assert {access.wavefronts for access in new_profile.accesses if access.space == "shared"} == {remedy.after}


EXPRESSIONS = """x * 0.5; x * 2; x / 3.0; 1.0 / x; -(x * 0.5); (x + y) * 0.25; max(x, 0.0); x * 0.5 if y > 0 else 0.0
    x * half; x * 0.1; x * 0.5 + y; x * 0.5 * 0.5; abs(x * 2.0); math.sqrt(x * 2.0); x * out.size"""


@pytest.mark.parametrize("expression", re.split(r"[;\n] *", EXPRESSIONS))
def test_float64_is_reported_just_where_the_gpus_code_has_it(tmp_path, expression):
    start = (
        "import math\nfrom lanewise import cuda\n@cuda.jit\ndef kernel(out):\n    x, y, half = out[0], out[1], 0.5\n"
    )
    # The last line always has it, so that the others are judged one by one.
    for name, end in (("alone", ""), ("mixed", "    out[3] = x * 0.3\n")):
        (tmp_path / f"{name}.py").write_text(f"{start}    out[2] = {expression}\n{end}")
    alone, mixed = (runpy.run_path(str(tmp_path / f"{name}.py"))["kernel"] for name in ("alone", "mixed"))
    out = np.ones(4, np.float32)
    lines = [place.line for place in inspected(mixed[1, 1], out)[1].float64]
    assert lines == ([6, 7] if ".f64" in alone.source("ptx", out) else [7])


@pytest.mark.parametrize(
    ("gpu", "threads", "shared_bytes", "share", "limit"),
    [
        ("H100", 256, 0, 1, None),
        ("H100", 32, 0, 0.5, "block size"),
        ("H100", 768, 0, 0.75, "block size"),
        ("H100", 128, 40_000, 0.3125, "shared memory"),
        ("t4", 128, 40_000, 0.125, "shared memory"),
        ("RTX 4090", 1024, 0, 2 / 3, "block size"),
    ],
)
def test_occupancy_follows_the_block_and_the_gpu(gpu, threads, shared_bytes, share, limit):
    @cuda.jit
    def kernel(out):
        tile = cuda.shared.array(0, float32)
        out[0] = tile.size

    (runs,) = inspected(kernel[2, threads, 0, shared_bytes], np.zeros(1, np.float32), gpu=gpu)[1].kernels
    assert (runs.occupancy, runs.occupancy_limit, runs.shared_bytes) == (share, limit, shared_bytes)


def test_registers_come_from_nvrtc_and_can_limit_occupancy(tmp_path):
    names = [f"v{k}" for k in range(150)]
    (tmp_path / "wide.py").write_text(
        "from lanewise import cuda\ndef wide(a, n):\n    t = cuda.grid(1)\n"
        + "".join(f"    {name} = a[{k}, t]\n" for k, name in enumerate(names))
        + "    for _ in range(n):\n"
        + "".join(f"        {name} += {other} * {name}\n" for name, other in zip(names, names[1:] + names))
        + f"    a[0, t] = {' + '.join(names)}\n"
    )
    wide = runpy.run_path(str(tmp_path / "wide.py"))["wide"]
    free, capped = (
        inspected(cuda.jit(wide, max_registers=most)[2, 128], np.zeros((150, 256), np.float32), 1)[1]
        for most in (None, 64)
    )
    assert (free.kernels[0].registers > 150, free.kernels[0].occupancy_limit) == (True, "registers")
    assert "max_registers=64" in free.advice[0].text
    assert (measure(capped, free.advice[0].unit), capped.advice) == (free.advice[0].after, [])


def test_idle_lanes_bytes_and_flops_are_counted_and_a_sample_is_scaled_up():
    @cuda.jit
    def saxpy(x, y):
        i = cuda.grid(1)
        if i < x.size:
            y[i] += float32(3) * x[i]

    x, y = np.ones((2, 400), np.float32)
    (runs,) = inspected(saxpy[10, 48], x, y)[1].kernels
    assert (runs.past_block, runs.unused, runs.bytes, runs.flops) == (0.25, 80 / 640, 3 * 1600, 800)
    assert runs.roofline_seconds == pytest.approx(4800 / 3352e9)
    (sampled,) = inspected(saxpy[25, 16], x, y, sample=5)[1].kernels
    assert (sampled.bytes, sampled.flops) == (3 * 1600, 800)


def test_an_unknown_gpu_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match="expected one of H100"), lw.inspect(gpu="Voodoo"):
        pass
