import math

import numpy as np

from checker.bugs import count, zeros
from lanewise import cuda, int32, uint8


def division_by_zero(fixed):
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        a[i] = 100 // a[i] if a[i] != 0 or not fixed else 0  # !

    k[1, 8](count(8))


def modulo_by_zero_in_a_loop_bound(fixed):
    @cuda.jit
    def k(out, n):
        for j in range(7 % n):  # !
            out[j] = j

    k[1, 1](zeros(8), 4 if fixed else 0)


def nan_to_an_integer(fixed):
    @cuda.jit
    def k(out, x):
        out[0] = int(math.sqrt(x))  # !

    k[1, 1](zeros(1), 4.0 if fixed else -4.0)


def float_just_past_int32(fixed):
    @cuda.jit
    def k(out, x):
        out[0] = int32(x) + int32(-x - 1)  # !

    k[1, 1](zeros(1), 2.0**31 - (0.5 if fixed else 0))


def store_that_converts(fixed):
    @cuda.jit
    def k(pixels, x):
        pixels[0] = x  # !
        pixels[1] = uint8(-0.5 * x / x)

    k[1, 1](zeros(2, dtype=np.uint8), np.float32(255.9 if fixed else 256))


def assertion_without_debug(fixed):
    @cuda.jit
    def k(n):
        assert cuda.grid(1) < n, "too many threads"  # !

    k[1, 32](32 if fixed else 31)


def exception_under_debug(fixed):
    @cuda.jit(debug=True, opt=False)
    def k(a, n):
        a[0] = 1 // n  # !

    k[1, 1](zeros(1), int(fixed))


def reshape_to_more_elements(fixed):
    @cuda.jit
    def k(a, rows):
        a.reshape(rows, 4)[rows - 1, cuda.grid(1)] = 1  # !

    k[1, 4](zeros(16), 4 if fixed else 5)


def index_past_the_end_of_a_tuple(fixed):
    @cuda.jit
    def k(out):
        t = cuda.threadIdx.x
        out[t] = (t, 2, 3)[t]  # !

    k[1, 3 if fixed else 4](zeros(4))


def none_as_a_number(fixed):
    @cuda.jit
    def k(out, n):
        found = None
        if n > 0:
            found = n
        out[0] = found + 1  # !

    k[1, 1](zeros(1), int(fixed))


def range_with_a_step_of_zero(fixed):
    @cuda.jit
    def k(out, step):
        for j in range(0, 4, step):  # !
            out[j] = j

    k[1, 1](zeros(4), int(fixed))


def slice_with_a_step_of_zero(fixed):
    @cuda.jit
    def k(out, step):
        out[::step] = 1  # !

    k[1, 1](zeros(4), int(fixed))


def hash_that_a_branch_turns_into_a_float(fixed):
    @cuda.jit
    def k(keys, out):
        i = cuda.grid(1)
        key = np.uint64(0) if fixed else 0
        if i < len(keys):  # !
            key = keys[i]
        out[i] = key

    k[1, 4](np.array([2**63, 5, 2**60 + 1], np.uint64), zeros(4, dtype=np.uint64))


def generator_whose_state_becomes_a_float(fixed):
    @cuda.jit
    def k(out):
        state = np.uint64(cuda.grid(1))
        for _ in range(len(out)):
            following = state * (np.uint64(69069) if fixed else 69069) + (np.uint64(1) if fixed else 1)
            state = following  # !
        out[cuda.grid(1)] = state

    k[1, 5](zeros(5, dtype=np.float64))


def choices_between_signed_and_unsigned(fixed):
    @cuda.jit(device=True)
    def or_missing(key):
        if key == 0:
            return -1
        return key  # !

    @cuda.jit
    def k(keys, out):
        out[0] = keys[0] if keys[1] else -1  # !
        out[1] = max(keys[0], 0)  # !
        out[2] = or_missing(keys[0])
        out[3] = float(keys[2]) + (keys[2] if keys[1] else 0.5)

    k[1, 1](np.array([2**62 if fixed else 2**62 + 1, 1, 2**64 - 1], np.uint64), zeros(4, dtype=np.float64))
