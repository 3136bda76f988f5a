"""The inner kernels of ten applications, as their authors would first write them.

They are laid out as in the everyday suite, and also have twins in workloads.ispc.
"""

import math

import numpy as np

from lanewise import cuda, float32, int32, uint32


@cuda.jit(device=True)
def brightness(image, y, x):
    return (77 * image[y, x, 0] + 150 * image[y, x, 1] + 29 * image[y, x, 2]) >> 8


@cuda.jit
def edges(image, out, n):
    """Imaging: Sobel's operator, on pixels of three bytes."""
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        a, b, c = brightness(image, y - 1, x - 1), brightness(image, y - 1, x), brightness(image, y - 1, x + 1)
        d, e = brightness(image, y, x - 1), brightness(image, y, x + 1)
        f, g, h = brightness(image, y + 1, x - 1), brightness(image, y + 1, x), brightness(image, y + 1, x + 1)
        out[y, x] = min(abs(c + 2 * e + h - a - 2 * d - f) + abs(f + 2 * g + h - a - 2 * b - c), 255)


@cuda.jit
def advect(field, flow, out, n):
    """Fluids: each cell samples the place that its contents came from."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        u, v = float32(x) - flow[y, x, 0], float32(y) - flow[y, x, 1]
        j, i = min(max(int(u), 0), n - 2), min(max(int(v), 0), n - 2)
        s, t = u - float32(j), v - float32(i)
        above = field[i, j] + s * (field[i, j + 1] - field[i, j])
        below = field[i + 1, j] + s * (field[i + 1, j + 1] - field[i + 1, j])
        out[y, x] = above + t * (below - above)


@cuda.jit
def forest(samples, features, values, children, out, n):
    """Machine learning: each sample walks down every tree. A node's two children are neighbours."""
    i = cuda.grid(1)
    if i < n:
        total = float32(0)
        for tree in range(features.shape[0]):
            node = 0
            while features[tree, node] >= 0:
                if samples[i, features[tree, node]] < values[tree, node]:
                    node = children[tree, node]
                else:
                    node = children[tree, node] + 1
            total += values[tree, node]
        out[i] = total


@cuda.jit
def shortest_paths(starts, sources, lengths, distances, out, n):
    """Graphs: one round of Bellman and Ford's, where a few vertices have most of the edges."""
    vertex = cuda.grid(1)
    if vertex < n:
        best = distances[vertex]
        for edge in range(starts[vertex], starts[vertex + 1]):
            best = min(best, distances[sources[edge]] + lengths[edge])
        out[vertex] = best


STEP_X = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1], np.int32)
STEP_Y = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1], np.int32)
WEIGHTS = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4, np.float32)


@cuda.jit
def boltzmann(cells, out, n):
    """Lattices: streaming and collision in nine directions, on a torus."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        f = cuda.local.array(9, float32)
        density = ux = uy = float32(0)
        for q in range(9):
            f[q] = cells[q, (y - STEP_Y[q]) % n, (x - STEP_X[q]) % n]
            density += f[q]
            ux += float32(STEP_X[q]) * f[q]
            uy += float32(STEP_Y[q]) * f[q]
        ux, uy = ux / density, uy / density
        rest = float32(1) - float32(1.5) * (ux * ux + uy * uy)
        for q in range(9):
            along = float32(STEP_X[q]) * ux + float32(STEP_Y[q]) * uy
            settled = WEIGHTS[q] * density * (rest + along * (float32(3) + float32(4.5) * along))
            out[q, y, x] = f[q] + float32(1.2) * (settled - f[q])


@cuda.jit
def distances(a, b, out, n):
    """Search: the distance between every pair of rows."""
    j, i = cuda.grid(2)
    if i < n and j < n:
        total = float32(0)
        for k in range(a.shape[1]):
            difference = a[i, k] - b[j, k]
            total += difference * difference
        out[i, j] = math.sqrt(total)


@cuda.jit
def smooth(signals, out, n):
    """Signals: a recursive filter along each thread's own row."""
    i = cuda.grid(1)
    if i < n:
        level = float32(0)
        for k in range(signals.shape[1]):
            level += float32(0.1) * (signals[i, k] - level)
            out[i, k] = level


@cuda.jit
def forces(positions, neighbours, out, n):
    """Particles: Lennard-Jones forces over lists of neighbours, with a cut-off."""
    i = cuda.grid(1)
    if i < n:
        fx = fy = fz = float32(0)
        for k in range(neighbours.shape[1]):
            j = neighbours[i, k]
            dx = positions[i, 0] - positions[j, 0]
            dy = positions[i, 1] - positions[j, 1]
            dz = positions[i, 2] - positions[j, 2]
            squared = dx * dx + dy * dy + dz * dz + float32(0.8)
            if squared < float32(6.25):
                inverse = float32(1) / squared
                sixth = inverse * inverse * inverse
                push = inverse * sixth * (float32(48) * sixth - float32(24))
                fx += push * dx
                fy += push * dy
                fz += push * dz
        out[i, 0], out[i, 1], out[i, 2] = fx, fy, fz


@cuda.jit
def align(reads, reference, out, n):
    """Dynamic programming: Smith and Waterman's best local score for each read."""
    i = cuda.grid(1)
    if i < n:
        row = cuda.local.array(49, int32)
        for q in range(49):
            row[q] = 0
        best = 0
        for p in range(len(reference)):
            diagonal = left = 0
            for q in range(48):
                above = row[q + 1]
                left = max(0, diagonal + (2 if reads[i, q] == reference[p] else -1), above - 1, left - 1)
                row[q + 1], diagonal, best = left, above, max(best, left)
        out[i] = best


@cuda.jit
def photons(out, n):
    """Monte Carlo: each photon scatters in a slab until it leaves or is absorbed."""
    i = cuda.grid(1)
    if i < n:
        state = uint32(i * 2654435761 + 1)
        depth, direction, bounces = float32(0), float32(1), 0
        while bounces < 200:
            state = uint32(state * 1664525 + 1013904223)
            depth -= direction * math.log(float32((state >> 8) + 1) * float32(2**-24))
            state = uint32(state * 1664525 + 1013904223)
            if depth < 0 or depth > 8 or state >> 24 < 4:
                break
            direction = float32((state >> 8) & 0xFFFF) * float32(2**-15) - float32(1)
            bounces += 1
        out[i] = bounces


def trees(rng, count, nodes):
    """Each grows by splitting leaves at random."""
    features, children = np.full((count, nodes), -1, np.int32), np.zeros((count, nodes), np.int32)
    for tree in range(count):
        leaves = [0]
        for first in range(1, nodes - 1, 2):
            node = leaves.pop(rng.integers((len(leaves) + 1) // 2))
            features[tree, node], children[tree, node] = rng.integers(16), first
            leaves += [first, first + 1]
    return [features, rng.random((count, nodes), np.float32), children]


def workloads(scale):
    rng = np.random.default_rng(0)

    def random(*shape):
        return rng.random(shape, np.float32)

    def one_thread_each(kernel, n, inputs, dtype=np.float32, row=()):
        return kernel, (-(-n // 128),), (128,), inputs, np.zeros((n, *row), dtype), n

    def one_thread_a_cell(kernel, n, inputs, dtype=np.float32, planes=()):
        return kernel, (-(-n // 16),) * 2, (16, 16), inputs, np.zeros((*planes, n, n), dtype), n

    n, side = 100_000 * scale**4, 1000 * scale**2
    yield one_thread_a_cell(edges, 2 * side, [rng.integers(0, 256, (2 * side, 2 * side, 3), np.uint8)], np.uint8)
    yield one_thread_a_cell(advect, 2 * side, [random(2 * side, 2 * side), 6 * random(2 * side, 2 * side, 2) - 3])
    yield one_thread_each(forest, n // 4, [random(n // 4, 16), *trees(rng, 32, 512)])
    starts = np.cumsum([0, *np.minimum(3 * rng.zipf(2.2, 2 * n), 2000)], dtype=np.int32)
    graph = [starts, rng.integers(0, 2 * n, starts[-1], np.int32), random(starts[-1])]
    yield one_thread_each(shortest_paths, 2 * n, [*graph, 9 * random(2 * n)])
    yield one_thread_a_cell(boltzmann, side, [random(9, side, side) + 1], planes=(9,))
    yield one_thread_a_cell(distances, side, [random(side, 64), random(side, 64)])
    yield one_thread_each(smooth, n // 20, [random(n // 20, 500)], row=(500,))
    near = (np.arange(n)[:, None] + rng.integers(-300, 300, (n, 32))) % n
    yield one_thread_each(forces, n, [4 * random(n, 3), near.astype(np.int32)], row=(3,))
    reads = [rng.integers(0, 4, shape, np.uint8) for shape in ((n // 20, 48), 64)]
    yield one_thread_each(align, n // 20, reads, np.int32)
    yield one_thread_each(photons, n, [], np.int32)
