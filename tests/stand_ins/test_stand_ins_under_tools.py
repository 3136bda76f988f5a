"""The checker and the trace see through both stand-ins."""

import json

import pytest

pytestmark = pytest.mark.cpu

# The same few words for both libraries.
START = {
    "cupy": """
import cupy as xp
there, home, on = {}, xp.asnumpy, lambda stream: stream
away, side = xp.asarray, xp.cuda.Stream(non_blocking=True)
follow = lambda: side.wait_event(xp.cuda.get_current_stream().record())
push, pop = xp.cuda.nvtx.RangePush, xp.cuda.nvtx.RangePop
""",
    "torch": """
import torch as xp
there, home, on = {"device": "cuda"}, xp.Tensor.cpu, xp.cuda.stream
away, side = lambda a: xp.from_numpy(a).cuda(), xp.cuda.Stream()
follow = lambda: side.wait_stream(xp.cuda.current_stream())
push, pop = xp.cuda.nvtx.range_push, xp.cuda.nvtx.range_pop
""",
}
KERNEL = """
import json, lanewise as lw, numpy as np
from numba import cuda

@cuda.jit
def add_one(a):
    a[cuda.grid(1)] += 1
"""

# Each bug has a twin that must stay silent.
CHECKED = {
    "a = xp.empty(8, **there); add_one[1, 8](a)": ["uninitialized"],
    "a = xp.zeros(8, **there); add_one[1, 8](a)": [],
    "a = xp.empty_like(xp.ones(8, **there)); a[:7] = 0; add_one[1, 8](cuda.as_cuda_array(a))": ["uninitialized"],
    "a = xp.empty_like(xp.ones(8, **there)); a[:7] = 0; a[7] = 1; add_one[1, 8](a)": [],
    "a = xp.empty(8, **there); xp.sqrt(xp.ones(4, **there), out=a[::2]); add_one[1, 8](a)": ["uninitialized"],
    "a = xp.empty(8, **there); xp.sqrt(xp.ones(4, **there), out=a[::2]); add_one[1, 4](a[::2])": [],
    "a = xp.empty(8, **there); b = a * 2; add_one[1, 8](a)": ["uninitialized"],
    "d = cuda.device_array(8); xp.asarray(d, **there)[...] = 0; add_one[1, 8](d)": [],
    "with on(side): a = xp.ones(8, **there)\nadd_one[1, 8](a)": ["stream-race"],
    "with on(side): a = xp.ones(8, **there)\nside.synchronize(); add_one[1, 8](a)": [],
    "a = away(np.ones(8)); add_one[1, 8](a)\nwith on(side): a.sum()": ["stream-race"],
    "a = away(np.ones(8)); add_one[1, 8](a); follow()\nwith on(side): a.sum()": [],
    "a = away(np.ones(8)); add_one[1, 8](a)\nwith on(side): home(a)": ["stream-race"],
    "a = away(np.ones(8)); add_one[1, 8](a); home(a)\nwith on(side): a += 1": [],
    "a = away(np.ones(8)); cuda.synchronize(); add_one[1, 4](a)\nwith on(side): a[3:] = 0": ["stream-race"],
    "a = away(np.ones(8)); cuda.synchronize(); add_one[1, 4](a)\nwith on(side): a[4:] = 0": [],
    "for _ in range(9):\n xp.ones(8, **there) * 2\n with on(side): add_one[1, 8, side](xp.ones(8, **there))": [],
}


def run(python, library, variables, text):
    result = python("-m", "lanewise", "run", "a.py", files={"a.py": START[library] + KERNEL + text}, **variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("library", START)
def test_the_checker_finds_unwritten_memory_and_missing_waits(python, library, variables):
    text = f"""
found = {{}}
for program in {list(CHECKED)}:
    with lw.check() as report:
        exec(program)
    found[program] = report.findings
    cuda.synchronize()
print(json.dumps({{program: [[each.kind, str(each)] for each in findings] for program, findings in found.items()}}))
"""
    found = run(python, library, variables, text)
    assert {program: [kind for kind, _ in findings] for program, findings in found.items()} == CHECKED
    name = {"cupy": "cupy.ones", "torch": "torch's ones"}[library]
    assert f"{name} and kernel add_one use a[0] on two queues" in found[list(CHECKED)[8]][0][1]


@pytest.mark.parametrize("library", START)
def test_the_trace_shows_copies_and_nvtx_ranges(python, library, variables):
    text = """
seen = []
note = lambda record: seen.append([record.name, record.metadata.get("bytes")])
with lw.trace.subscribe(note, types=["task_begin", "region_begin"]):
    push("step")
    a = away(np.ones(8))
    add_one[1, 8](a)
    seen.append(home(a[::2] * 2).tolist())
    pop()
print(json.dumps(seen))
"""
    expected = [["step", None], ["copy to device", 64], ["add_one", None], ["copy to host", 32], [4, 4, 4, 4]]
    assert run(python, library, variables, text) == expected
