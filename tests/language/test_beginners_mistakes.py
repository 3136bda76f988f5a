"""Each mistake is told at its line, with what is wrong and what to write, and doing that mends it."""

import warnings

import pytest

import lanewise as lw

PROGRAM = """\
import math, random, time
import numpy as np
from lanewise import cuda, float32, types
a, b, m = np.zeros(8), np.ones(8), np.zeros((8, 8))
@cuda.jit
def k(a, b, m, n):
    i = cuda.grid(1)
    {}
{}
"""
TYPE_IT = "k.source('ir', a, b, m, 4)"

# The mistake | what is wrong | the help | what the help leads to.
IN_KERNELS = """
a[math.ceil(i / 2)] = 1 | not float64 | int(math.ceil(...)) | a[int(math.ceil(i / 2))] = 1
a[i / 2] = 1 | not float64 | '//' | a[i // 2] = 1
a[b[i]] = 1 | not float64 | int() | a[int(b[i])] = 1
n += 1 | the host never sees this | cuda.atomic.add | cuda.atomic.add(a, 0, 1)
a = b[i] | the host never sees this | a[i] = ... | a[i] = b[i]
a[i] == 1 | thrown away | write '=' | a[i] = 1
a[i] + 1 | thrown away | write '+=' | a[i] += 1
if i > 0 & i < n: a[i] = 1 | before the comparisons | write 'and' | if 0 < (i & 3) < n and i > 0: a[i] = 1
a[i] = a + b | cannot apply '+' | index the array | a[i] = a[i] + b[i]
a[i] = m[i] | cannot store float64[::1] | index the array | a[i] = m[i][0]
a[i] = m | cannot store float64[:, ::1] | with 2 indices | a[i] = m[i, 0]
a[i, 0] = 1 | 'a' has 1 dimension | write 1 index | a[i] = 1
a[i][0] = 1 | cannot index float64 | single number | m[i][0] = 1
b[i] = a(i) | cannot be called | [ ] | b[i] = a[i]
return a[i] | cannot return a value | store the result | b[i] = a[i]
t = np.zeros(4) | numpy.zeros cannot be called | cuda.local.array | t = cuda.local.array(4, float32)
t = cuda.device_array(4) | cuda.device_array cannot be called | cuda.local.array | t = cuda.local.array(4, float32)
t = []; t.append(1) | no attribute 'append' | cuda.local.array | t = cuda.local.array(4, float32); t[0] = 1
t = [0] * 4; t[0] = 1 | cannot assign to an item | cuda.local.array | t = cuda.local.array(4, float32); t[0] = 1
t = cuda.shared.array(n, float32) | expects a constant | use shape 0 | t = cuda.shared.array(0, float32)
t = cuda.shared.array(8) | missing its argument 'dtype' | (shape, dtype | t = cuda.shared.array(8, float32)
t = cuda.shared.array(8, str) | expects a type | np.int64 | t = cuda.shared.array(8, np.int64)
t = cuda.shared(8, float32) | cannot be called | cuda.shared.array( | t = cuda.shared.array(8, float32)
cuda.synchronize() | cannot be called | cuda.syncthreads() | cuda.syncthreads()
cuda.syncthreads | not called | parentheses | cuda.syncthreads()
__syncthreads() | not defined | write cuda.syncthreads | cuda.syncthreads()
a[threadIdx.x] = 1 | not defined | write cuda.threadIdx | a[cuda.threadIdx.x] = 1
a[cuda.threadIdx] = 1 | must be an integer | cuda.threadIdx.x | a[cuda.threadIdx.x] = 1
a[cuda.threadidx.x] = 1 | no attribute 'threadidx' | 'threadIdx' | a[cuda.threadIdx.x] = 1
a[cuda.threadIdx.x()] = 1 | cannot be called | leave the parentheses out | a[cuda.threadIdx.x] = 1
a[cuda.grid] = 1 | not the function cuda.grid | call it | a[cuda.grid(1)] = 1
x, y = cuda.grid(1) | cannot unpack | cuda.grid(2) | x, y = cuda.grid(2)
cuda.atomic.add(a[i], 0, 1) | expects an array | the array itself | cuda.atomic.add(a, i, 1)
cuda.atomic.add(m, i, 1) | a tuple of 2 integers | (i, j) | cuda.atomic.add(m, (i, 0), 1)
cuda.atomicAdd(a, 0, 1) | no attribute 'atomicAdd' | cuda.atomic.add(array | cuda.atomic.add(a, 0, 1)
a[i] = random.random() | cannot be called | cuda.random | f = cuda.random.xoroshiro128p_uniform_float32
a[i] = np.dot(a, b) | numpy.dot cannot be called | a loop | for j in range(n): a[i] += a[j] * b[j]
a[i] = b[i] ^ 2 | cannot apply '^' | '**' | a[i] = b[i] ** 2
a[i] = sqrt(b[i]) | not defined | write math.sqrt | a[i] = math.sqrt(b[i])
a[i] = math.sqrt(b) | expects a number | index the array | a[i] = math.sqrt(b[i])
a[i] = a.shape(0) | cannot be called | a.shape[0] | a[i] = a.shape[0]
a[i] = a.shape[1] | out of range | one item for each dimension | a[i] = m.shape[1]
a[i] = a.length | no attribute 'length' | len(a) | a[i] = len(a)
a[i] = len(n) | expects an array | has no length | a[i] = n
a[i] = b[i].astype(np.int32) | no attribute 'astype' | np.int32(x) | a[i] = np.int32(b[i])
a[:] = m.sum(axis=1) | as 'axis' | a[i].sum() | a[i] = m[i].sum()
a[i] = time.time() | cannot be called | cuda.event() | pass
a.copy_to_host() | no attribute 'copy_to_host' | only the host | pass
print("%d" % i) | cannot apply '%' | f"i = {i}" | print(f"i = {i}")
print("{}".format(i)) | no attribute 'format' | f"i = {i}" | print(f"i = {i}")
print("i = " + str(i)) | str cannot be called | print("i =", i) | print("i =", i)
print(a) | cannot print | one element | print(a[i])
if i < a.shape: a[i] = 1 | cannot apply '<' | a.shape[0] | if i < a.shape[0]: a[i] = 1
for j in n: a[j] = 1 | got int64 | range(n) | for j in range(n): a[j] = 1
for j in range(a): a[j] = 1 | expects a number | range(len(a)) | for j in range(len(a)): a[j] = 1
total += b[i] | before anything is assigned | total = 0 | total = 0; total += b[i]
"""
ON_THE_HOST = """
k[1, 8] | never launched | k[blocks, threads](...) | launch = k[1, 8]; del launch; k[1, 8](a, b, m, 4)
k(a, b, m, 4) | no launch configuration | k[blocks, threads](...) | pass
k[8](a, b, m, 4) | but got 8 | kernel[blocks, threads](...) | pass
k[1, 8][a, b, m, 4] | round brackets | kernel[blocks, threads](...) | pass
k[8 / 4, 4] | must be an integer | // threads | x = k[(8 + 3) // 4, 4]
k[8 // 32, 32] | positive number of blocks | round up | x = k[(8 + 31) // 32, 32]
k[1, 2048] | at most 1024 threads | more blocks | x = k[2, 1024]
k[1, 8, 1024] | third item | come fourth | x = k[1, 8, 0, 1024]
k[1, 8](a, b, m, n=4) | by position | leave the names out | k[1, 8](a, b, m, 4)
k[1, 8]([1.0] * 8, b, m, 4) | got list | numpy.asarray | k[1, 8](np.asarray([1.0] * 8), b, m, 4)
cuda.to_device(a) + 1 | no arithmetic | copy_to_host() | cuda.to_device(a).copy_to_host() + 1
cuda.to_device(a).sum() | no attribute 'sum' | copy_to_host().sum | cuda.to_device(a).copy_to_host().sum()
cuda.to_device(a).get() | no attribute 'get' | copy_to_host() | cuda.to_device(a).copy_to_host()
cuda.device_array(8 / 2) | the float 4.0 | n // 2 | cuda.device_array(8 // 2)
cuda.device_array(4, 4) | expected a dtype | (4, 4) | cuda.device_array((4, 4))
cuda.zeros(4) | does not exist | cuda.to_device(numpy.zeros | cuda.to_device(np.zeros(4))
cuda.to_devise(a) | does not exist | 'to_device' | cuda.to_device(a)
types.List(float32) | no type List | an array | float32[:]
types.float | no type float | float64 | types.float64
cuda.jit("void(float[:])")(lambda a: None) | is not a type | its size | cuda.jit("void(float64[:])")(lambda a: None)
cuda.jit("(f4[:],)")(lambda a: None)[1, 1](a) | No matching | astype | cuda.jit(lambda a: None)[1, 1](a)
"""


def rows(table):
    return [pytest.param(*line.split(" | "), id=line.split(" | ")[0]) for line in table.strip().splitlines()]


def outcome(in_kernel, on_host):
    """The message and the line of the first error or warning."""
    with warnings.catch_warnings(record=True, action="always") as heard:
        try:
            exec(compile(PROGRAM.format(in_kernel, on_host), "program.py", "exec"), {"__name__": "program"})
        except lw.CompileError as error:
            return str(error), error.line
        except (lw.Error, AttributeError, TypeError) as error:
            return str(error), error.__traceback__.tb_next.tb_lineno
    return (str(heard[0].message), heard[0].lineno) if heard else None


@pytest.mark.parametrize(("mistake", "wrong", "advice", "mended"), rows(IN_KERNELS))
def test_a_mistake_in_a_kernel(mistake, wrong, advice, mended):
    message, line = outcome(mistake, TYPE_IT)
    said, _, help_ = message.partition("\nhelp: ")
    assert (line, wrong in said, advice in help_) == (8, True, True), message
    assert outcome(mended, TYPE_IT) is None


@pytest.mark.parametrize(("mistake", "wrong", "advice", "mended"), rows(ON_THE_HOST))
def test_a_mistake_on_the_host(mistake, wrong, advice, mended):
    message, line = outcome("a[i] = 1", mistake)
    said, _, help_ = message.partition("\nhelp: ")
    assert (line, wrong in said, advice in help_) == (9, True, True), message
    assert outcome("a[i] = 1", mended) is None


@pytest.mark.parametrize("line", ["n += 1; a[i] = n", "a += b", "a = m[i]; a[0] = 1", "n = 2; a[i] = (lambda: n)()"])
def test_a_change_to_a_parameter_that_counts_gets_no_warning(line):
    assert outcome(line, TYPE_IT) is None
