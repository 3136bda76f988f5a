"""Finds the bank conflict in a tiled transpose, and removes it in both ways that the inspector suggests."""

import numpy as np

import lanewise as lw
from lanewise import cuda, float32
from lanewise.inspector import Profile
from lanewise.layout import ComposedLayout, Layout, Swizzle, composition, tabulate

SIZE = 256


def make_transpose(place: Layout | ComposedLayout) -> lw.Kernel:
    """`place(row, column)` says where an element lies in the shared tile."""
    length = int(tabulate(place).max()) + 1

    @cuda.jit
    def transpose(a: np.ndarray, out: np.ndarray) -> None:
        tile = cuda.shared.array(length, float32)
        tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
        bx, by = cuda.blockIdx.x * 32, cuda.blockIdx.y * 32
        for j in range(0, 32, 8):
            tile[place(ty + j, tx)] = a[by + ty + j, bx + tx]
        cuda.syncthreads()
        for j in range(0, 32, 8):
            out[bx + ty + j, by + tx] = tile[place(tx, ty + j)]

    return transpose


def inspect(place: Layout | ComposedLayout) -> Profile:
    a = np.arange(SIZE * SIZE, dtype=np.float32).reshape(SIZE, SIZE)
    out = np.zeros_like(a)
    with lw.inspect() as profile:
        make_transpose(place)[(SIZE // 32, SIZE // 32), (32, 8)](a, out)
    assert (out == a.T).all()
    return profile


def main() -> None:
    rows = Layout((32, 32), (32, 1))
    inspect(rows).show()
    print()
    for place in rows, Layout((32, 32), (33, 1)), composition(Swizzle(5, 0, 5), rows):
        wavefronts = sum(access.wavefronts for access in inspect(place).accesses)
        print(f"{wavefronts:6} wavefronts with the tile as {place}")


if __name__ == "__main__":
    main()
