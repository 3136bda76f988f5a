"""The shape of the CUDA C++ that kernels become. None of this needs a GPU."""

import math
import re
import textwrap

import numpy as np
import pytest

from lanewise import cuda, float32, int32

VECTOR = np.zeros(1000, np.float32)


def printed(kernel, *arguments, threads=256):
    """The kernel's CUDA C++, once NVRTC has compiled it without a warning."""
    assert "warning" not in kernel.source("ptx", *arguments, blocks=4, threads=threads)
    return kernel.source("cuda", *arguments, blocks=4, threads=threads)


def vectors(count):
    return [VECTOR.copy() for _ in range(count)]


def test_a_simple_kernel_is_what_a_person_would_write():
    @cuda.jit
    def saxpy(a, x, y):
        """Add a multiple of x to y."""
        i = cuda.grid(1)
        if i < y.size:
            y[i] += a * x[i]

    assert printed(saxpy, np.float32(2), *vectors(2)) == textwrap.dedent("""\
        // Add a multiple of x to y.
        extern "C" __global__ void __launch_bounds__(256) saxpy(
            float a, const float* __restrict__ x, float* __restrict__ y, int y_shape0) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i < y_shape0) {
            y[i] += a * x[i];
          }
        }
        """)


def test_a_guarded_stencil_has_32_bit_indices_and_no_wraparound():
    @cuda.jit
    def stencil(a, out, n):
        x, y = cuda.grid(2)
        if 0 < x < n - 1 and 0 < y < n - 1:
            out[y, x] = a[y, x - 1] + a[y, x + 1] + a[y - 1, x] + a[y + 1, x]

    grid = np.zeros((100, 100), np.float32)
    source = printed(stencil, grid, grid.copy(), 100, threads=(16, 16))
    assert "long long" not in source
    assert "wrap" not in source


def test_an_index_that_may_be_negative_wraps():
    @cuda.jit
    def rotate(a, out):
        i = cuda.grid(1)
        out[i] = a[i - 1]

    assert "a[wrap_first_index_i32(i - 1, a_shape0)]" in printed(rotate, *vectors(2))


def test_control_flow_stays_structured():
    @cuda.jit
    def classify(a):
        for k in range(10, 0, -2):
            if a[k] < 0:
                continue
            elif a[k] > 9:
                break
            else:
                a[k] *= float32(2)

    source = printed(classify, VECTOR)
    assert "for (int k = 10; k > 0; k -= 2) {" in source
    assert "} else if (" in source
    assert "a[k] *= 2.0f;" in source
    assert "goto" not in source


def test_a_variable_is_declared_in_the_narrowest_scope():
    @cuda.jit
    def scopes(a, flag):
        if flag:
            inner = a[0] * a[1]
            both = inner + inner
        else:
            both = a[2]
        a[3] = both

    source = printed(scopes, VECTOR, True)
    assert "  float both;\n  if (flag) {\n    float inner = a[0] * a[1];" in source


def test_device_functions_stay_functions():
    @cuda.jit(device=True)
    def polar(x, y):
        return math.hypot(x, y), math.atan2(y, x)

    @cuda.jit(device=True)
    def factorial(n):
        return 1 if n < 2 else n * factorial(n - 1)

    @cuda.jit
    def convert(a, n):
        a[0], a[1] = polar(a[0], a[1])
        a[2] = factorial(n)

    source = printed(convert, VECTOR, 5)
    assert "static __device__ polar_result polar(float x, float y) {" in source
    assert re.search(r"static __device__ long long factorial\(.* n\);", source)


def test_arrays_that_overlap_are_not_restricted():
    @cuda.jit
    def shift(a, b):
        b[cuda.grid(1)] = a[cuda.grid(1)]

    assert printed(shift, VECTOR[:500], VECTOR[500:]).count("__restrict__") == 2
    assert "__restrict__" not in printed(shift, VECTOR, VECTOR[1:])


def test_a_kernel_with_a_barrier_restricts_only_what_it_never_writes():
    @cuda.jit
    def exchange(a, b):
        t = cuda.threadIdx.x
        b[t] = a[t]
        cuda.syncthreads()
        b[t + 256] = b[255 - t]

    assert "(const float* __restrict__ a, float* b)" in printed(exchange, *vectors(2))


def test_names_that_c_has_taken_are_changed():
    @cuda.jit
    def norm(double, threadIdx, __shared__):  # noqa: N803
        expf = math.exp(double[0])
        α = expf * threadIdx  # noqa: PLC2401
        atomicAdd = y1 = α + __shared__  # noqa: N806
        cuda.atomic.add(double, cuda.threadIdx.x, atomicAdd * y1)

    source = printed(norm, VECTOR, np.float32(1), np.float32(2))
    assert "norm_2(float* double_2, float threadIdx_2, float _shared__)" in source
    assert "float u03b1 = expf_2 * threadIdx_2;" in source
    assert "float y1 = " in source


def test_the_users_text_stays_text():
    @cuda.jit
    def talk(a):
        """Ends a comment */ and a line \\"""
        print('100% "sure"\\ ??/ é', a[0])

    assert r'printf("100%% \"sure\"\\ ?\?/ \303\251 %f\n", (double)a[0]);' in printed(talk, VECTOR)


@pytest.mark.parametrize("option", ["debug", "lineinfo"])
def test_line_directives_lead_to_the_python_source(option):
    def fill(a):
        a[0] = 1

    line = fill.__code__.co_firstlineno + 1
    assert "#line" not in printed(cuda.jit(fill), VECTOR)
    ptx = cuda.jit(**{option: True})(fill).source("ptx", VECTOR)
    number = re.search(rf'\.file\s+(\d+) "{re.escape(__file__)}"', ptx)[1]
    assert re.search(rf"\.loc\s+{number} {line} ", ptx)


def test_fastmath_picks_the_fast_intrinsics():
    def wave(a):
        a[0] = math.sin(a[1]) / a[2]

    assert "sinf(a[1]) / a[2]" in printed(cuda.jit(wave), VECTOR)
    assert "__fdividef(__sinf(a[1]), a[2])" in printed(cuda.jit(fastmath=True)(wave), VECTOR)


def test_the_users_limits_take_the_place_of_the_blocks_size():
    def fill(a):
        a[0] = 1

    assert "__launch_bounds__(512, 2)" in printed(cuda.jit(launch_bounds=(512, 2))(fill), VECTOR)
    assert ".maxntid" not in cuda.jit(max_registers=32)(fill).source("ptx", VECTOR, threads=256)


@pytest.mark.parametrize("length", [3, 20_000])
def test_a_constant_array_may_hold_anything_at_any_size(length):
    table = np.resize(np.float32([1, np.nan, -np.inf]), length)

    @cuda.jit
    def look_up(a):
        a[cuda.grid(1)] = cuda.const.array_like(table)[cuda.grid(1)]

    assert ("__constant__" in printed(look_up, VECTOR)) == (length == 3)


def test_helpers_for_the_grid_and_for_faults_compile():
    @cuda.jit(device=True)
    def meet(n):
        assert n > 0, "no work"
        cuda.cg.this_grid().sync()

    @cuda.jit(debug=True)
    def together(a, n):
        dynamic = cuda.shared.array(0, int32)
        dynamic[cuda.laneid] = dynamic.size
        meet(n)
        a[0] = dynamic[0]

    assert "meet(n, grid, fault);" in printed(together, VECTOR, 1)


def test_division_takes_the_cheapest_form_that_the_signs_allow():
    @cuda.jit
    def divide(out, n):
        i = cuda.grid(1)
        out[0], out[1], out[2], out[3] = i % 3, i // n, (i - 1) % n, (i - 1) % (n - 1)

    source = printed(divide, np.zeros(4, np.int32), 0)
    for form in ("(unsigned)i % 3", "floordiv_u32(i, n)", "mod_by_natural_i32(i - 1, n)", "mod_i32(i - 1, n - 1)"):
        assert form in source


def test_a_coordinate_in_a_device_function_has_a_version_in_32_bits():
    @cuda.jit(device=True)
    def sample(a, u):
        j = int(math.floor(u))
        return a[j] + (u - float32(j)) * a[j + 1]

    @cuda.jit
    def resample(a, places, out):
        out[cuda.grid(1)] = sample(a, places[cuda.grid(1)])

    source = printed(resample, *vectors(3))
    assert "__float2int_rz" in source
    assert "__float2ll_rz" in source


def test_bytes_stay_narrow_through_a_local_array():
    @cuda.jit
    def nearest(image, out):
        i, levels = cuda.grid(1), cuda.local.array(4, int32)
        for k in range(4):
            levels[k] = image[i + k]
        least = 1 << 30
        for k in range(4):
            least = min(least, (levels[k] - image[i]) ** 2 + k)
        out[i] = least

    assert "long long" not in printed(nearest, np.zeros(2000, np.uint8), VECTOR)


def test_a_loop_that_may_wait_is_not_unrolled():
    @cuda.jit(device=True)
    def is_taken(lock):
        return cuda.atomic.cas(lock, 0, 0, 1) == 0

    @cuda.jit
    def take(lock):
        for _ in range(10**7):
            if is_taken(lock):
                break

    assert "#pragma unroll 1\n  for" in printed(take, np.zeros(1, np.int32))


@pytest.mark.parametrize(("is_regular", "pragmas"), [(True, 2), (False, 0)])
def test_loops_are_unrolled_if_that_keeps_a_local_array_in_registers(is_regular, pragmas):
    @cuda.jit
    def expand(a):
        words = cuda.local.array(80, float32)
        for t in range(16):
            words[t] = a[t]
        for t in range(16, 80):
            back = t - 16
            words[t] = words[back] * words[t - 3]
        a[0] = words[79 if is_regular else cuda.threadIdx.x]

    assert printed(expand, VECTOR).count("#pragma unroll\n") == pragmas


def test_a_large_launch_has_its_sizes_as_constants_but_not_its_step():
    @cuda.jit
    def advance(a, width, step):
        i = cuda.grid(1)
        if i < a.size:
            a[i] += i // width + step

    text = printed(advance, np.zeros(300_000, np.float32), 600, 7)
    assert "i < 300000" in text
    assert "/ 600" in text
    assert "int step" in text


def test_a_call_that_only_computes_leaves_a_row_of_a_sparse_matrix_its_fast_version():
    @cuda.jit(device=True)
    def squared(x):
        return x * x

    @cuda.jit
    def norms(starts, values, out):
        row, total = cuda.grid(1), float32(0)
        for k in range(starts[row], starts[row + 1]):
            total += squared(values[k])
        out[row] = total

    assert "squared(values[k])" in printed(norms, np.zeros(9, np.int32), *vectors(2))


def test_a_few_threads_that_each_visit_all_the_others_are_a_large_launch():
    @cuda.jit
    def pairs(x, out):
        i = cuda.grid(1)
        if i < x.size:
            for j in range(x.size):
                if j != i:
                    out[i, 0] += x[j] - x[i]

    assert "end = opaque_i32(2000)" in printed(pairs, np.zeros(2000), np.zeros((2000, 9)))
    assert "j < x_shape0" in printed(pairs, np.zeros(200), np.zeros((200, 9)))
