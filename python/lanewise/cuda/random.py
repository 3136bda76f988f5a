"""numba's random numbers for kernels: a xoroshiro128+ generator for each thread, with the same streams."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.cuda import _memory
from lanewise.types import float32, float64, from_dtype, uint64

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)
xoroshiro128p_type = from_dtype(xoroshiro128p_dtype)

# The polynomial that advances a generator by 2**64 steps, low word first.
_JUMP = (np.uint64(0xBEAC0467EBA5FACB), np.uint64(0xD86B048B86AA9922))
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))
_TURN = 2 * math.pi

# The functions for kernels are plain ones, so they also run on the host, on a NumPy array of states.


def _rotate_left(bits: Any, count: Any) -> Any:
    return (bits << uint64(count)) | (bits >> uint64(64 - count))


def _step(s0: Any, s1: Any) -> tuple[Any, Any]:
    mixed = s0 ^ s1
    return _rotate_left(s0, 55) ^ mixed ^ (mixed << uint64(14)), _rotate_left(mixed, 36)


def _jump(s0: Any, s1: Any) -> tuple[Any, Any]:
    t0, t1 = s0 ^ s0, s1 ^ s1
    for word in _JUMP:
        for bit in range(64):
            if (word >> uint64(bit)) & uint64(1):
                t0, t1 = t0 ^ s0, t1 ^ s1
            s0, s1 = _step(s0, s1)
    return t0, t1


def _split_mix(seed: Any) -> Any:
    z = np.add(uint64(seed), uint64(0x9E3779B97F4A7C15))
    z = np.multiply(z ^ (z >> uint64(30)), uint64(0xBF58476D1CE4E5B9))
    z = np.multiply(z ^ (z >> uint64(27)), uint64(0x94D049BB133111EB))
    return z ^ (z >> uint64(31))


def init_xoroshiro128p_state(states: Any, index: Any, seed: Any) -> None:
    """Seeds one generator."""
    state = states[int(index)]
    state["s0"] = state["s1"] = _split_mix(seed)


def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """64 random bits from generator `index`."""
    state = states[int(index)]
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = _step(s0, s1)
    return np.add(s0, s1)


def xoroshiro128p_jump(states: Any, index: Any) -> None:
    """Advances a generator by 2**64 steps."""
    state = states[int(index)]
    state["s0"], state["s1"] = _jump(state["s0"], state["s1"])


def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """A float64 from 0 up to 1."""
    return float64(xoroshiro128p_next(states, index) >> uint64(11)) * 2.0**-53


def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """A float32 from 0 up to 1: the generator's float64, rounded, but never up to 1."""
    return min(float32(xoroshiro128p_uniform_float64(states, index)), _BELOW_ONE)


def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """A float32 of mean 0 and deviation 1, by the Box-Muller transform. It takes two steps."""
    radius = math.sqrt(float32(-2) * math.log(xoroshiro128p_uniform_float32(states, index)))
    return radius * math.cos(float32(_TURN) * xoroshiro128p_uniform_float32(states, index))


def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """A float64 of mean 0 and deviation 1. As in numba, it starts from float32 uniform numbers."""
    radius = math.sqrt(-2.0 * math.log(xoroshiro128p_uniform_float32(states, index)))
    return radius * math.cos(_TURN * xoroshiro128p_uniform_float32(states, index))


def _apply(matrix: NDArray[np.uint64], states: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A linear map over bits, given as the images of the 128 single bits, applied to each row of `states`."""
    result = np.zeros_like(states)
    for position, byte in enumerate(states.view(np.uint8).T):
        images = np.zeros((1, 2), np.uint64)
        for image in matrix[8 * position : 8 * position + 8]:
            images = np.concatenate([images, images ^ image])
        result ^= images.take(byte, axis=0)
    return result


@functools.cache
def _jumps(level: int) -> NDArray[np.uint64]:
    """The map that makes 2**level jumps."""
    if level:
        return _apply(_jumps(level - 1), _jumps(level - 1))
    single_bits = np.packbits(np.eye(128, dtype=np.uint8), axis=1, bitorder="little").view(np.uint64)
    return np.stack(_jump(*single_bits.T), axis=1)


def init_xoroshiro128p_states(states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    """Seeds a device array of generators: number k is `subsequence_start + k` jumps into the seed's sequence."""
    words = np.full((1, 2), _split_mix(seed))
    for level in range(int(subsequence_start).bit_length()):
        if subsequence_start >> level & 1:
            words = _apply(_jumps(level), words)
    # Each round doubles the generators, where a chain of single jumps would take one step for each.
    while len(words) < states.size:
        words = np.concatenate([words, _apply(_jumps(len(words).bit_length() - 1), words[: states.size - len(words)])])
    states.copy_to_device(words[: states.size].view(xoroshiro128p_dtype).reshape(states.shape), stream=stream)


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> Any:
    """A device array of `n` generators whose sequences do not overlap."""
    states = _memory.device_array(n, dtype=xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
