"""Random kernels that are often racy, each launched many times with other parts of it switched on.

`python -m checker.racy_kernels FIRST COUNT` compares the screen with ordered runs for those seeds.
"""

import hashlib
import os
import random
import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np

import lanewise as lw
from lanewise import cuda

BLOCKS = [(64,), (96,), (40,), (16, 4), (8, 8), (4, 16), (32, 2), (4, 4, 4)]
HEAD = """from lanewise import cuda, int16, int32

@cuda.jit
def kernel(a, b, r, on, flags):
    s = cuda.shared.array({cells}, int32)
    d = cuda.shared.array(0, int32)
    halves = cuda.shared.array(0, int16)
    own = cuda.local.array(4, int32)
    t = cuda.threadIdx.x + cuda.blockDim.x * (cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z)
    down = cuda.threadIdx.y + cuda.blockDim.y * (cuda.threadIdx.x + cuda.blockDim.x * cuda.threadIdx.z)
    first = cuda.blockIdx.x * {threads}
    v = int32(t)
    for _ in range(on[0]):
        s[t] = s[t + {threads}] = d[t] = d[t + {threads}] = own[0] = own[1] = v
    cuda.syncthreads()
"""
PARTS = 14


def place(rng, threads):
    inner = ["t", "t", "t", "down", "t ^ 1", "t ^ 32", "t + 1", "t - 1", "2 * t", "2 * t + 1", "t // 2", "t % 32", "5"]
    inner += [f"{threads - 1} - t", f"t + {threads}", "t * on[1]", "t + on[1]", "r[t]", "t + j"]
    array = rng.choice(["a", "a", "b", "b", "s", "s", "s", "d", "halves", "r", "own", "(a if t & 1 else b)"])
    if array == "own":
        return array, rng.choice(["0", "t & 1", "t & 3", "j"])
    index = rng.choice(inner)
    if array in ("s", "d", "halves"):
        return array, index
    return array, rng.choice([f"2 * first + ({index})"] * 4 + [f"first + ({index})", index])


def statement(rng, threads, uses_warps):
    array, index = place(rng, threads)
    kinds = [f"v += {array}[{index}]"] * 3
    if array != "r":
        kinds += [f"{array}[{index}] = v"] * 3 + [f"{array}[{index}] += 1", f"{array}[{index}] = 1"]
    if array not in ("r", "own", "halves"):
        kinds += [f"cuda.atomic.add({array}, {index}, 1)"] * 2
    others = ["cuda.syncthreads()"] * 4 + ["return", "v //= t - 70", "cuda.threadfence()"]
    if uses_warps:
        others += ["cuda.syncwarp()"] * 5 + ["cuda.syncwarp(0xFFFF)", "v = cuda.shfl_xor_sync(0xFFFFFFFF, int32(v), 1)"]
    return rng.choice(kinds if rng.random() < 0.75 else others)


def handing_statement(rng):
    """Blocks use a few elements in turn, with or without what it takes to hand them on."""
    thread = rng.choice(["t == 0"] * 5 + ["t == 33", "t < 2"])
    ticket = f"v += cuda.atomic.add(flags, {rng.choice([0] * 7 + [1])}, 1)"
    uses = ["b[t] += 1", "v += b[t]", "b[t] = 1", "cuda.atomic.add(b, t, 1)", "v += flags[0]"]
    loop = "while cuda.atomic.cas(flags, 1, 0, 1) != 0: pass"
    steps = rng.choice(
        [
            [ticket, rng.choice(uses), "cuda.threadfence()", "cuda.atomic.add(flags, 0, 1)"],
            [loop, rng.choice(uses), "cuda.threadfence()", "cuda.atomic.exch(flags, 1, 0)"],
            *([step] for step in [*uses, ticket, ticket, ticket, "cuda.threadfence()", "cuda.threadfence()"]),
            *([step] for step in ["cuda.threadfence_block()", "a[first + t] = v"]),
        ]
    )
    return [f"if {thread}:", *(f"    {step}" for step in steps)] if rng.random() < 0.8 else ["cuda.syncthreads()"]


def handing_source_of(rng, threads):
    lines = [HEAD.format(cells=2 * threads, threads=threads)]
    for part in range(PARTS):
        lines += [f"    if on[{2 + part}]:", *(f"        {line}" for line in handing_statement(rng))]
    return "\n".join(lines) + "\n"


def source_of(rng, threads):
    lines, uses_warps = [HEAD.format(cells=2 * threads, threads=threads), "    j = 0"], rng.random() < 0.4
    for part in range(PARTS):
        indent = "    "
        heads = [f"if on[{2 + part}]:"]
        heads += rng.choices(
            [[], ["for j in range(2):"], ["if t < 16:"], ["if t < 32:"], ["if t == 3:"], ["if t % 3:"]],
            [8, 1, 1, 1, 1, 1],
        )[0]
        for head in heads:
            lines.append(indent + head)
            indent += "    "
        lines.append(indent + statement(rng, threads, uses_warps))
        if rng.random() < 0.2:
            lines.append("    cuda.syncwarp()" if uses_warps and rng.random() < 0.7 else "    cuda.syncthreads()")
    return "\n".join(lines) + "\n"


def outcome(kernel, block, seed, repeats):
    """The report and the memory after two launches, and how many of them passed the screen."""
    rng, threads = random.Random(seed), int(np.prod(block))
    blocks = rng.choice([1, 2, 5, 40])
    size = 2 * threads * blocks + rng.choice([0, 70, 70])
    stream = rng.choice([0, 0, 1])
    with lw.check() as report:
        a, r = (
            cuda.to_device(np.arange(size, dtype=np.int32)),
            cuda.to_device(np.arange(size, dtype=np.int32)[::-1] % threads),
        )
        b = rng.choice([np.zeros(size, np.int32), a, a[1:], cuda.to_device(np.zeros(size, np.int32)), None])
        is_fresh = b is None
        b = cuda.device_array(size, np.int32) if is_fresh else b
        switches = [[1, rng.choice([0, 1, 2]), *(rng.random() < 0.22 for _ in range(PARTS))] for _ in range(2)]
        flags = cuda.to_device(np.zeros(2, np.int32))
        for on in [cuda.to_device(np.array(on, np.int32)) for on in switches]:
            kernel[blocks, block, stream and cuda.stream(), 8 * threads](a, b, r, on, flags)
        memory = [a.copy_to_host(), b if isinstance(b, np.ndarray) else b.copy_to_host()]
    # What a thread reads from fresh memory differs from run to run, and may reach anything.
    if unwritten := [finding for finding in report.findings if finding.kind == "uninitialized"]:
        return [unwritten[0].line], report.screened
    if is_fresh or stream:
        # Of a screened launch that touched an element twice, a later report names the first access and not the last.
        return sorted(
            {(finding.kind, 0 if stream and repeats else finding.line) for finding in report.findings}
        ), report.screened
    digest = "" if report.findings else hashlib.sha256(b"".join(memory)).hexdigest()
    return [*map(str, report.findings + report.notes), digest], report.screened


def outcomes(seed, folder, screening, trials=40):
    rng = random.Random(seed)
    block = rng.choice(BLOCKS)
    path = Path(folder) / f"racy_{seed}.py"
    hands_on = seed % 4 == 1
    path.write_text((handing_source_of if hands_on else source_of)(rng, int(np.prod(block))))
    kernel = runpy.run_path(str(path))["kernel"]
    before = os.environ.get("LANEWISE_CHECK_SCREEN", "")
    os.environ["LANEWISE_CHECK_SCREEN"] = screening
    try:
        results = [outcome(kernel, block, seed * trials + trial, hands_on) for trial in range(trials)]
    finally:
        os.environ["LANEWISE_CHECK_SCREEN"] = before
    return [result for result, _ in results], sum(screened for _, screened in results)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            (quick, screened), (plain, _) = (outcomes(seed, folder, mode, 150) for mode in ("always", "never"))
            differing = [(ours, theirs) for ours, theirs in zip(quick, plain) if ours != theirs]
            print(f"seed {seed}: {screened} of 300 launches passed the screen", flush=True)
            if differing:
                sys.exit(f"{Path(folder, f'racy_{seed}.py').read_text()}\n{differing[0]}")
