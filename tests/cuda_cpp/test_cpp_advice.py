"""The barriers that a race's help asks for are put into CUDA C++, and the kernel must then be silent."""

import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda

pytestmark = pytest.mark.cpu

KERNEL = """__global__ void NAME(int* a, int n) {
  __shared__ int s[128];
  int t = threadIdx.x;
  s[t] = t;
  __syncthreads();
  BODY
  __syncthreads();
  a[t] += s[0];
}
"""
LOOP = "for (int d = 64; d > 0; d /= 2)"
STEP = "s[t] += s[t + d];"
RACES = {
    "braces": f"{LOOP} {{\n if (t < d) {{\n {STEP}\n }}\n }}",
    "no_braces": f"{LOOP} {{\n if (t < d)\n {STEP}\n }}",
    "one_line": f"{LOOP} {{\n if (t < d) {STEP}\n }}",
    "all_on_one_line": f"{LOOP} {{ if (t < d) {{ {STEP} }} }}",
    "a_loop_without_braces": f"{LOOP}\n if (t < d)\n {STEP}",
    "an_else_follows": f"{LOOP} {{\n if (t < d) {{\n {STEP}\n }}\n else\n {{\n }}\n }}",
    "in_the_else": f"{LOOP} {{\n if (t >= d) {{\n a[t] = 1;\n }} else if (n > 0) {{\n {STEP}\n }}\n }}",
    "nested": f"{LOOP} {{\n if (t < 100) {{\n if (t < d) {{\n {STEP}\n }}\n }}\n }}",
    "in_a_shared_branch": f"{LOOP} {{\n if (n > 0) {{\n if (t < d) {{\n {STEP}\n }}\n }}\n }}",
    "comments": f"{LOOP} {{\n if (t < d) {{ // }}\n {STEP} /* }}\n */ a[t] = '}}';\n }} // done\n }}",
    "a_long_statement": f"{LOOP} {{\n if (t < d)\n s[t] +=\n s[t + d]\n ;\n }}",
    "one_writer": "if (t == 0) {\n s[5] = 7;\n }\n a[t] = s[5];",
    "a_loop_that_writes": "for (int k = t; k < 128; k += 128) {\n s[k] = 1;\n }\n a[t] = s[127 - t];",
    "two_on_one_line": "s[t] = n; a[t] = s[127 - t];",
}
PLACE = r"after (?:the `(.)` in column (\d+) of )?line (\d+)(?: \(inside new braces around the body that line (\d+))?"


def findings_of(source):
    kernels = lw.compile_cuda(source)
    found = {}
    for name in kernels:
        with lw.check() as report:
            kernels[name][1, 128](np.zeros(128, np.int32), 1)
        found[name] = report.findings
    return found


def with_barriers(source, advice):
    lines = source.splitlines()
    for sign, column, number, head in set(re.findall(PLACE, advice)):
        line = lines[int(number) - 1]
        assert not sign or line[int(column) - 1] == sign
        at = int(column or len(line))
        lines[int(number) - 1] = f"{line[:at]}\n__syncthreads();{'}' * bool(head)}{line[at:]}"
        if head:
            lines[int(head) - 1] += "{"
    return "\n".join(lines)


@pytest.fixture(scope="module")
def before_and_after():
    source = "".join(KERNEL.replace("NAME", name).replace("BODY", body) for name, body in RACES.items())
    before = findings_of(source)
    return before, findings_of(
        with_barriers(source, " ".join(each.help for found in before.values() for each in found))
    )


@pytest.mark.parametrize("race", RACES)
def test_the_advised_barrier_ends_the_race_and_does_not_diverge(race, before_and_after):
    before, after = (findings[race] for findings in before_and_after)
    assert before
    assert all(each.help.startswith("add __syncthreads() after ") for each in before), [each.help for each in before]
    assert not after, [each.help for each in before]


def test_a_scan_on_one_line_needs_more_than_one_barrier():
    body = "for (int d = 1; d < 128; d *= 2) {\n if (t >= d) s[t] += s[t - d];\n }"
    [finding] = findings_of(KERNEL.replace("BODY", body))["NAME"]
    assert "then write and call it again, with no barrier inside the branch of line 7" in finding.help


def test_an_atomic_is_named_by_the_element_that_it_updates():
    source = "__global__ void k(int* a) {\n atomicAdd(a, 1);\n atomicAdd(&a[min(1, 2)], 1);\n atomicMax(a + 2, 1);\n}"
    with lw.check() as report:
        lw.compile_cuda(source)["k"][1, 1](cuda.device_array(3, np.int32))
    names = sorted(each.message.partition(" is updated")[0] for each in report.findings)
    assert names == ["`*(a + 2)`", "`*a`", "`a[min(1, 2)]`"]
