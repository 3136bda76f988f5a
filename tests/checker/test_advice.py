"""The barriers that a race's help asks for are put in, and the kernel must then be silent."""

import re
import runpy
import textwrap

import pytest

import lanewise as lw

pytestmark = pytest.mark.cpu

PROGRAM = """import numpy as np
from lanewise import cuda

@cuda.jit(device=True)
def put(s, t, value):
    s[t] = value

@cuda.jit
def kernel(a, n):
    s = cuda.shared.array(256, np.int64)
    t = cuda.threadIdx.x
    s[t] = a[t]
    cuda.syncthreads()
{}
    cuda.syncthreads_count(1)

kernel[1, 256](np.arange(256), 3)
"""
RACES = {
    "a tree reduction": """
        half = 128
        while half > 0:
            if t < half:
                s[t] += s[t + half]
            half //= 2
        a[t] = s[0]""",
    "a tree reduction with its branch on one line": """
        for level in range(8):
            if t < 128 >> level: s[t] += s[t + (128 >> level)]""",
    "an interleaved reduction": """
        for level in range(8):
            step = 1 << level
            if t % (2 * step) == 0:
                s[t] = s[t] + s[t + step]""",
    "a neighbour in the same warp, and in the next": """
        s[t] = t + 1
        if t > 0:
            a[t] = s[t - 1]""",
    "a write by one thread": """
        if t == 0:
            s[0] = 7
        else:
            a[t] = 0
        a[t] = s[0]""",
    "a write in a device function": """
        put(s, t, 9)
        a[t] = s[255 - t]""",
    "a tile that is refilled": """
        for j in range(n):
            s[t] = j + 1
            for k in range(t % 4 + 1):
                a[t] += s[k]""",
    "a tile with its first barrier only": """
        for j in range(n):
            s[t] = j + 1
            cuda.syncthreads()
            if t % 2 == 0:
                a[t] += s[t + 1]""",
    "a branch that the whole block takes": """
        if n > 0:
            s[t] = (t +
                    1)
            a[t] = s[255 - t]""",
}


def findings_of(source, path):
    path.write_text(source)
    with lw.check() as report:
        runpy.run_path(str(path))
    return report.findings


def program_with(body):
    return PROGRAM.format(textwrap.indent(textwrap.dedent(body), "    "))


def with_barriers(source, advice):
    lines = source.splitlines()
    places = re.findall(r"after line (\d+)(?: \(indented like line (\d+)\))?", advice)
    for after, like in sorted({(int(after), int(like or after)) for after, like in places}, reverse=True):
        lines.insert(after, re.match(" *", lines[like - 1])[0] + "cuda.syncthreads()")
    return "\n".join(lines)


@pytest.mark.parametrize("race", RACES)
def test_the_advised_barriers_end_the_race_and_do_not_diverge(race, tmp_path):
    source = program_with(RACES[race])
    advice = [finding.help for finding in findings_of(source, tmp_path / "racy.py")]
    assert advice
    assert all(text.startswith("add cuda.syncthreads() after line") for text in advice), advice
    assert not findings_of(with_barriers(source, " ".join(advice)), tmp_path / "mended.py"), advice


@pytest.mark.parametrize(
    ("racy", "advice", "mended"),
    [
        (
            """
            for level in range(8):
                if t >= 1 << level:
                    s[t] += s[t - (1 << level)]""",
            "then write and call it again, with no barrier inside the branch of line 16",
            """
            for level in range(8):
                if t >= 1 << level:
                    other = s[t - (1 << level)]
                cuda.syncthreads()
                if t >= 1 << level:
                    s[t] += other
                cuda.syncthreads()""",
        ),
        (
            """
            if t < 100:
                s[t] = -1
                a[t] = s[99 - t]""",
            "split the branch of line 15 in two after line 16",
            """
            if t < 100:
                s[t] = -1
            cuda.syncthreads()
            if t < 100:
                a[t] = s[99 - t]""",
        ),
    ],
    ids=["a scan", "a guard around both"],
)
def test_no_barrier_is_advised_where_some_threads_would_miss_it(racy, advice, mended, tmp_path):
    [finding] = findings_of(program_with(racy), tmp_path / "racy.py")
    assert advice in finding.help
    assert not findings_of(program_with(mended), tmp_path / "mended.py")


def with_advised_mask(source, finding):
    lines = source.splitlines()
    if widened := re.search(r"widen the mask to (\w+)", finding.help):
        lines[finding.line - 1] = re.sub(r"0x\w+", widened[1], lines[finding.line - 1])
        return "\n".join(lines)
    branch, ballot = re.search(r"branch of line (\d+), or take the mask from (.*\)) before", finding.help).groups()
    indent, condition = re.fullmatch(r"( *)if (.*):", lines[int(branch) - 1]).groups()
    lines[finding.line - 1] = lines[finding.line - 1].replace("0xFFFFFFFF", "mask")
    lines.insert(int(branch) - 1, f"{indent}mask = {ballot.replace('condition', f'({condition})')}")
    return "\n".join(lines)


MASKS = {
    "a vote in a guard": """
        if t < 100:
            a[t] = cuda.any_sync(0xFFFFFFFF, t == 3)""",
    "a syncwarp in the other arm": """
        if a[t] % 3 == 0:
            a[t] = 0
        else:
            cuda.syncwarp(0xFFFFFFFF)""",
    "a shuffle in a loop that all lanes share": """
        for j in range(n):
            if t % 32 < 16:
                a[t] += cuda.shfl_xor_sync(0xFFFFFFFF, t, 1 << j)""",
    "a guard after some lanes have returned": """
        if t >= 200:
            return
        if t % 2 == 0:
            a[t] = cuda.popc(cuda.ballot_sync(0xFFFFFFFF, True))""",
    "a mask that is too narrow": """
        a[t] = cuda.ballot_sync(0xFF, True)""",
}


@pytest.mark.parametrize("bug", MASKS)
def test_the_advised_mask_ends_the_finding(bug, tmp_path):
    source = program_with(MASKS[bug])
    finding = findings_of(source, tmp_path / "wrong.py")[0]
    assert finding.kind == "warp-mask"
    assert not findings_of(with_advised_mask(source, finding), tmp_path / "mended.py"), finding.help


@pytest.mark.parametrize(
    ("wrong", "advice", "mended"),
    [
        (
            """
            if t < 100:
                if t % 2 == 0:
                    a[t] = cuda.shfl_sync(0xFFFFFFFF, t, 0)""",
            "move the call out of the branch of line 15",
            """
            first = cuda.shfl_sync(0xFFFFFFFF, t, 0)
            if t < 100:
                if t % 2 == 0:
                    a[t] = first""",
        ),
        (
            """
            for j in range(t % 4):
                a[t] += cuda.any_sync(0xFFFFFFFF, j == 2)""",
            "lanes go round the loop of line 15 differently: give all the same iterations, and make the call in each, "
            "outside any test",
            """
            for j in range(3):
                is_last = cuda.any_sync(0xFFFFFFFF, j == 2)
                if j < t % 4:
                    a[t] += is_last""",
        ),
    ],
    ids=["two branches", "a loop"],
)
def test_no_ballot_is_advised_where_some_lanes_would_miss_it(wrong, advice, mended, tmp_path):
    [finding] = findings_of(program_with(wrong), tmp_path / "wrong.py")
    assert finding.help == advice
    assert not findings_of(program_with(mended), tmp_path / "mended.py")
