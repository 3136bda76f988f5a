"""Multiplies float16 matrices with ldmatrix and mma: the real instructions on a GPU, and their emulation on the CPU."""

import numpy as np

import lanewise as lw
from lanewise import cuda, float16, float32, ops
from lanewise.layout import Layout, Swizzle, composition

# A 16x16 tile. The swizzle spreads the eight rows that ldmatrix reads together over all the banks.
TILE = composition(Swizzle(1, 3, 3), Layout((16, 16), (16, 1)))
# From (lane, value) of mma's result to the row and the column of a 16x8 tile.
ROW = Layout(((4, 8), (2, 2)), ((0, 1), (0, 8)))
COLUMN = Layout(((4, 8), (2, 2)), ((2, 0), (1, 0)))


@cuda.jit("void(float16[:, ::1], float16[:, ::1], float32[:, ::1])")
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """Each block is one warp, and makes 16x16 elements of `a @ b`."""
    tile_a = cuda.shared.array(TILE.size, float16)
    tile_b = cuda.shared.array(TILE.size, float16)
    lane = cuda.threadIdx.x
    top, left = 16 * cuda.blockIdx.y, 16 * cuda.blockIdx.x
    zero = float32(0)
    first = second = (zero, zero, zero, zero)
    for k in range(0, a.shape[1], 16):
        row, column = lane // 2, lane % 2 * 8
        ops.store_vector(tile_a, TILE(row, column), ops.load_vector(a, (top + row, k + column)))
        ops.store_vector(tile_b, TILE(row, column), ops.load_vector(b, (k + row, left + column)))
        cuda.syncwarp()
        start = TILE(lane % 16, lane // 16 * 8)
        x = ops.ldmatrix(tile_a, start)
        y = ops.ldmatrix(tile_b, start, transpose=True)
        first = ops.mma(x, y[:4], first)
        second = ops.mma(x, y[4:], second)
        cuda.syncwarp()
    for v in range(0, 4, 2):
        row, column = top + ROW(lane, v), left + COLUMN(lane, v)
        ops.store_vector(out, (row, column), (first[v], first[v + 1]))
        ops.store_vector(out, (row, column + 8), (second[v], second[v + 1]))


def main() -> None:
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(64, 128)).astype(np.float16), rng.normal(size=(128, 48)).astype(np.float16)
    exact = a.astype(np.float64) @ b.astype(np.float64)
    results = []
    for device in lw.devices():
        if device.backend in ("cpu", "cuda"):
            results.append(np.zeros(exact.shape, np.float32))
            with device:
                multiply[(b.shape[1] // 16, a.shape[0] // 16), 32](a, b, results[-1])
            print(f"{device.filter}: largest error {abs(results[-1] - exact).max():.1e}")
    if len(results) > 1:
        same = all((result == results[0]).all() for result in results)
        print("the devices agree bit for bit" if same else "the devices round differently")


if __name__ == "__main__":
    main()
