"""Thirty kernels from imaging, networks, numerics, rays, hashing and graphs, as users would first write them."""

import math

import numpy as np
from launches import Draws, line, square

from lanewise import cuda, float32, int32, uint8, uint32


@cuda.jit
def median_filter(image, out, n):
    """Imaging: the median of 3x3 bytes, by sorting a small array."""
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1:
        window = cuda.local.array(9, uint8)
        k = 0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                window[k] = image[y + dy, x + dx]
                k += 1
        for i in range(5):
            for j in range(i + 1, 9):
                if window[j] < window[i]:
                    window[i], window[j] = window[j], window[i]
        out[y, x] = window[4]


@cuda.jit
def bilateral(image, out, n):
    """Imaging: a 5x5 blur that keeps edges, clamped at the borders."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        centre = image[y, x]
        total = weights = float32(0)
        for dy in range(-2, 3):
            for dx in range(-2, 3):
                value = image[min(max(y + dy, 0), n - 1), min(max(x + dx, 0), n - 1)]
                gap = value - centre
                weight = math.exp(float32(dx * dx + dy * dy) * float32(-0.125) - gap * gap * float32(8))
                total += weight * value
                weights += weight
        out[y, x] = total / weights


@cuda.jit
def demosaic(raw, out, n):
    """Cameras: bilinear interpolation of an RGGB mosaic."""
    x, y = cuda.grid(2)
    if x < 1 or y < 1 or x >= n - 1 or y >= n - 1:
        return
    here = raw[y, x]
    across = raw[y, x - 1] + raw[y, x + 1]
    down = raw[y - 1, x] + raw[y + 1, x]
    corners = raw[y - 1, x - 1] + raw[y - 1, x + 1] + raw[y + 1, x - 1] + raw[y + 1, x + 1]
    if y % 2 == 0 and x % 2 == 0:
        out[y, x, 0], out[y, x, 1], out[y, x, 2] = here, (across + down) // 4, corners // 4
    elif y % 2 == 0:
        out[y, x, 0], out[y, x, 1], out[y, x, 2] = across // 2, here, down // 2
    elif x % 2 == 0:
        out[y, x, 0], out[y, x, 1], out[y, x, 2] = down // 2, here, across // 2
    else:
        out[y, x, 0], out[y, x, 1], out[y, x, 2] = corners // 4, (across + down) // 4, here


@cuda.jit
def block_match(frame, previous, out, n):
    """Video: each 8x8 tile's best motion within 4 pixels. The previous frame is padded."""
    tx, ty = cuda.grid(2)
    if tx < n and ty < n:
        best, best_x, best_y = 1 << 30, 0, 0
        for dy in range(9):
            for dx in range(9):
                cost = 0
                for i in range(8):
                    for j in range(8):
                        y, x = ty * 8 + i, tx * 8 + j
                        cost += abs(int32(frame[y, x]) - int32(previous[y + dy, x + dx]))
                if cost < best:
                    best, best_x, best_y = cost, dx - 4, dy - 4
        out[ty, tx, 0] = best_x
        out[ty, tx, 1] = best_y


@cuda.jit
def dct8(image, basis, out, n):
    """Compression: the cosine transform of 8x8 tiles, a block to each."""
    tile = cuda.shared.array((8, 8), float32)
    rows = cuda.shared.array((8, 8), float32)
    x, y = cuda.grid(2)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    tile[ty, tx] = float32(image[y, x]) - float32(128)
    cuda.syncthreads()
    total = float32(0)
    for k in range(8):
        total += tile[ty, k] * basis[tx, k]
    rows[ty, tx] = total
    cuda.syncthreads()
    total = float32(0)
    for k in range(8):
        total += basis[ty, k] * rows[k, tx]
    out[y, x] = total


@cuda.jit
def max_pool(maps, out, n):
    """Networks: 3x3 windows at a stride of 2, with padding, from a flat index."""
    i = cuda.grid(1)
    if i < n:
        height, width = out.shape[1], out.shape[2]
        x, y, c = i % width, i // width % height, i // (width * height)
        best = float32(-1e30)
        for ky in range(3):
            for kx in range(3):
                row, column = 2 * y + ky - 1, 2 * x + kx - 1
                if 0 <= row < maps.shape[1] and 0 <= column < maps.shape[2]:
                    best = max(best, maps[c, row, column])
        out[c, y, x] = best


@cuda.jit
def conv_layer(maps, weights, bias, out, n):
    """Networks: a 3x3 layer with its ReLU, channels first, on padded maps."""
    x, y, f = cuda.grid(3)
    if x < n and y < n and f < out.shape[0]:
        total = bias[f]
        for c in range(weights.shape[1]):
            for ky in range(weights.shape[2]):
                for kx in range(weights.shape[3]):
                    total += maps[c, y + ky, x + kx] * weights[f, c, ky, kx]
        out[f, y, x] = max(total, float32(0))


@cuda.jit
def im2col(maps, out, n):
    """Networks: 3x3 patches become columns, as in Caffe."""
    i = cuda.grid(1)
    if i < n:
        _, height, width = maps.shape
        c, pixel = i // (height * width), i % (height * width)
        y, x = pixel // width, pixel % width
        for ky in range(3):
            for kx in range(3):
                row, column = y + ky - 1, x + kx - 1
                if row >= 0 and row < height and column >= 0 and column < width:
                    out[c * 9 + ky * 3 + kx, pixel] = maps[c, row, column]
                else:
                    out[c * 9 + ky * 3 + kx, pixel] = 0


@cuda.jit
def softmax(scores, out, n):
    """Attention: a block to each row of n."""
    partial = cuda.shared.array(128, float32)
    row, t = cuda.blockIdx.x, cuda.threadIdx.x
    top = float32(-1e30)
    for j in range(t, n, cuda.blockDim.x):
        top = max(top, scores[row, j])
    partial[t] = top
    cuda.syncthreads()
    s = cuda.blockDim.x // 2
    while s > 0:
        if t < s:
            partial[t] = max(partial[t], partial[t + s])
        cuda.syncthreads()
        s //= 2
    top = partial[0]
    cuda.syncthreads()
    total = float32(0)
    for j in range(t, n, cuda.blockDim.x):
        e = math.exp(scores[row, j] - top)
        out[row, j] = e
        total += e
    partial[t] = total
    cuda.syncthreads()
    s = cuda.blockDim.x // 2
    while s > 0:
        if t < s:
            partial[t] += partial[t + s]
        cuda.syncthreads()
        s //= 2
    for j in range(t, n, cuda.blockDim.x):
        out[row, j] /= partial[0]


@cuda.jit
def matvec(matrix, vector, out, n):
    """Linear algebra: a thread to each row."""
    i = cuda.grid(1)
    if i < n:
        total = float32(0)
        for j in range(matrix.shape[1]):
            total += matrix[i, j] * vector[j]
        out[i] = total


@cuda.jit
def heat3d(u, out, n):
    """Diffusion: seven points, indexed in the order of cuda.grid, so that x is the slowest axis."""
    i, j, k = cuda.grid(3)
    if 0 < i < n - 1 and 0 < j < n - 1 and 0 < k < n - 1:
        around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k] + u[i, j, k - 1] + u[i, j, k + 1]
        out[i, j, k] = u[i, j, k] + float32(0.1) * (around - float32(6) * u[i, j, k])


@cuda.jit
def red_black(source, out, n):
    """Poisson's equation: the red half of a Gauss-Seidel sweep, in place, in float64."""
    x, y = cuda.grid(2)
    if 0 < x < n - 1 and 0 < y < n - 1 and (x + y) % 2 == 0:
        out[y, x] = 0.25 * (out[y - 1, x] + out[y + 1, x] + out[y, x - 1] + out[y, x + 1] - source[y, x])


@cuda.jit
def thomas(lower, diagonal, upper, right, out, n):
    """Implicit schemes: a tridiagonal system of 64 for each thread."""
    i = cuda.grid(1)
    if i < n:
        c = cuda.local.array(64, float32)
        d = cuda.local.array(64, float32)
        c[0] = upper[i, 0] / diagonal[i, 0]
        d[0] = right[i, 0] / diagonal[i, 0]
        for k in range(1, 64):
            pivot = diagonal[i, k] - lower[i, k] * c[k - 1]
            c[k] = upper[i, k] / pivot
            d[k] = (right[i, k] - lower[i, k] * d[k - 1]) / pivot
        out[i, 63] = d[63]
        for k in range(62, -1, -1):
            out[i, k] = d[k] - c[k] * out[i, k + 1]


@cuda.jit
def fft_stage(data, out, n):
    """Spectra: one stage of butterflies n apart, on pairs of real and imaginary parts."""
    i = cuda.grid(1)
    if i < data.shape[0] // 2:
        k = i % n
        a = i // n * 2 * n + k
        b = a + n
        angle = float32(-math.pi) * float32(k) / float32(n)
        c, s = math.cos(angle), math.sin(angle)
        re = c * data[b, 0] - s * data[b, 1]
        im = c * data[b, 1] + s * data[b, 0]
        out[a, 0], out[a, 1] = data[a, 0] + re, data[a, 1] + im
        out[b, 0], out[b, 1] = data[a, 0] - re, data[a, 1] - im


@cuda.jit(device=True)
def lorenz(x, y, z):
    return 10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z


@cuda.jit
def runge_kutta(starts, out, n):
    """Ensembles: 200 steps of Lorenz's system, in float64."""
    i = cuda.grid(1)
    if i < n:
        x, y, z = starts[i, 0], starts[i, 1], starts[i, 2]
        h = 0.005
        for _ in range(200):
            ax, ay, az = lorenz(x, y, z)
            bx, by, bz = lorenz(x + h / 2 * ax, y + h / 2 * ay, z + h / 2 * az)
            cx, cy, cz = lorenz(x + h / 2 * bx, y + h / 2 * by, z + h / 2 * bz)
            dx, dy, dz = lorenz(x + h * cx, y + h * cy, z + h * cz)
            x += h / 6 * (ax + 2 * bx + 2 * cx + dx)
            y += h / 6 * (ay + 2 * by + 2 * cy + dy)
            z += h / 6 * (az + 2 * bz + 2 * cz + dz)
        out[i, 0], out[i, 1], out[i, 2] = x, y, z


@cuda.jit
def binomial(spots, strikes, volatilities, out, n):
    """Finance: an American put on a tree of 64 steps."""
    i = cuda.grid(1)
    if i < n:
        values = cuda.local.array(65, float32)
        up = math.exp(volatilities[i] * float32(0.125))
        down, growth = float32(1) / up, float32(1.0005)
        p = (growth - down) / (up - down)
        rise, fall = p / growth, (float32(1) - p) / growth
        lowest = spots[i] * math.exp(volatilities[i] * float32(-8))
        price = lowest
        for j in range(65):
            values[j] = max(strikes[i] - price, float32(0))
            price *= up * up
        for level in range(63, -1, -1):
            lowest *= up
            price = lowest
            for j in range(level + 1):
                values[j] = max(rise * values[j + 1] + fall * values[j], strikes[i] - price)
                price *= up * up
        out[i] = values[0]


@cuda.jit
def back_project(sinogram, cosines, sines, out, n):
    """Tomography: parallel beams, interpolated along the detector."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        angles, bins = sinogram.shape
        px, py = float32(x - n // 2), float32(y - n // 2)
        total = float32(0)
        for a in range(angles):
            t = px * cosines[a] + py * sines[a] + float32(bins // 2)
            k = int(math.floor(t))
            if 0 <= k < bins - 1:
                w = t - float32(k)
                total += (float32(1) - w) * sinogram[a, k] + w * sinogram[a, k + 1]
        out[y, x] = total


@cuda.jit
def ray_spheres(spheres, colours, out, n):
    """Rendering: the nearest sphere along each ray of a camera that looks straight down."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        nearest, hit, shade = float32(1e30), -1, float32(0)
        for s in range(spheres.shape[0]):
            dx, dy, radius = float32(x) - spheres[s, 0], float32(y) - spheres[s, 1], spheres[s, 3]
            inside = radius * radius - dx * dx - dy * dy
            if inside > 0:
                dz = math.sqrt(inside)
                if spheres[s, 2] - dz < nearest:
                    nearest, hit, shade = spheres[s, 2] - dz, s, dz / radius
        for c in range(3):
            out[y, x, c] = colours[hit, c] * shade if hit >= 0 else float32(0.1)


@cuda.jit
def bvh_trace(rays, boxes, children, out, n):
    """Rendering: the distance to the nearest leaf of a tree of boxes, with a stack."""
    i = cuda.grid(1)
    if i < n:
        stack = cuda.local.array(32, int32)
        inverse = cuda.local.array(3, float32)
        for a in range(3):
            inverse[a] = float32(1) / rays[i, 3 + a]
        stack[0], top, nearest = 0, 1, float32(100)
        while top > 0:
            top -= 1
            node = stack[top]
            enter, leave = float32(0), nearest
            for a in range(3):
                t0 = (boxes[node, a] - rays[i, a]) * inverse[a]
                t1 = (boxes[node, 3 + a] - rays[i, a]) * inverse[a]
                enter, leave = max(enter, min(t0, t1)), min(leave, max(t0, t1))
            if enter > leave:
                continue
            if children[node, 0] < 0:
                nearest = enter
            else:
                stack[top], stack[top + 1] = children[node, 1], children[node, 0]
                top += 2
        out[i] = nearest


@cuda.jit(device=True)
def lerp(a, b, t):
    return a + t * (b - a)


@cuda.jit(device=True)
def trilinear(volume, x, y, z):
    i, j, k = int(z), int(y), int(x)
    w, v, u = z - float32(i), y - float32(j), x - float32(k)
    a = lerp(volume[i, j, k], volume[i, j, k + 1], u)
    b = lerp(volume[i, j + 1, k], volume[i, j + 1, k + 1], u)
    c = lerp(volume[i + 1, j, k], volume[i + 1, j, k + 1], u)
    d = lerp(volume[i + 1, j + 1, k], volume[i + 1, j + 1, k + 1], u)
    return lerp(lerp(a, b, v), lerp(c, d, v), w)


@cuda.jit
def volume_march(volume, out, n):
    """Visualisation: rays fan out through a cube of 64, and stop once it is opaque."""
    px, py = cuda.grid(2)
    if px < n and py < n:
        u, v = float32(px) / float32(n) - float32(0.5), float32(py) / float32(n) - float32(0.5)
        colour, clear = float32(0), float32(1)
        for k in range(62):
            z = float32(k) + float32(0.5)
            x = float32(31.5) + u * (float32(30) + float32(0.5) * z)
            y = float32(31.5) + v * (float32(30) + float32(0.5) * z)
            density = trilinear(volume, x, y, z)
            alpha = density * float32(0.2)
            colour += clear * alpha * density
            clear *= float32(1) - alpha
            if clear < float32(0.005):
                break
        out[py, px] = colour


@cuda.jit
def cell_density(positions, starts, out, n):
    """Smoothed particles: the density from the 27 cells around, of particles sorted by cell."""
    i = cuda.grid(1)
    if i < n:
        x, y, z = positions[i, 0], positions[i, 1], positions[i, 2]
        side = starts.shape[0]
        cx, cy, cz = int(x), int(y), int(z)
        density = float32(0)
        for c in range(max(cz - 1, 0), min(cz + 2, side)):
            for b in range(max(cy - 1, 0), min(cy + 2, side)):
                for a in range(max(cx - 1, 0), min(cx + 2, side)):
                    for j in range(starts[c, b, a], starts[c, b, a + 1]):
                        squared = (positions[j, 0] - x) ** 2 + (positions[j, 1] - y) ** 2 + (positions[j, 2] - z) ** 2
                        if squared < float32(1):
                            density += (float32(1) - squared) ** 3
        out[i] = density


@cuda.jit
def deposit(positions, out, n):
    """Plasmas: each particle shares its charge among four cells, in fixed point."""
    p = cuda.grid(1)
    if p < n:
        x, y = positions[p, 0], positions[p, 1]
        j, i = int(x), int(y)
        u, v = int((x - float32(j)) * float32(16)), int((y - float32(i)) * float32(16))
        cuda.atomic.add(out, (i, j), (16 - u) * (16 - v))
        cuda.atomic.add(out, (i, j + 1), u * (16 - v))
        cuda.atomic.add(out, (i + 1, j), (16 - u) * v)
        cuda.atomic.add(out, (i + 1, j + 1), u * v)


@cuda.jit
def hash_probe(queries, keys, values, out, n):
    """Databases: a join against a table with linear probing."""
    i = cuda.grid(1)
    if i < n:
        key, size = queries[i], keys.shape[0]
        slot = ((key * 2654435761 & 0xFFFFFFFF) >> 8) % size
        result = -1
        while keys[slot] != -1:
            if keys[slot] == key:
                result = values[slot]
                break
            slot = (slot + 1) % size
        out[i] = result


@cuda.jit(device=True)
def rotate_left(x, by):
    return ((x << by) | (x >> (32 - by))) & 0xFFFFFFFF


@cuda.jit
def sha1_block(messages, out, n):
    """Hashing: SHA-1's eighty rounds on one block."""
    i = cuda.grid(1)
    if i < n:
        w = cuda.local.array(80, uint32)
        for t in range(16):
            w[t] = messages[i, t]
        for t in range(16, 80):
            w[t] = rotate_left(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1)
        a, b, c, d, e = 0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0
        for t in range(80):
            if t < 20:
                f, k = (b & c) | (~b & d), 0x5A827999
            elif t < 40:
                f, k = b ^ c ^ d, 0x6ED9EBA1
            elif t < 60:
                f, k = (b & c) | (b & d) | (c & d), 0x8F1BBCDC
            else:
                f, k = b ^ c ^ d, 0xCA62C1D6
            a, b, c, d, e = (rotate_left(a, 5) + f + e + k + w[t]) & 0xFFFFFFFF, a, rotate_left(b, 30), c, d
        out[i, 0] = a + 0x67452301
        out[i, 1] = b + 0xEFCDAB89
        out[i, 2] = c + 0x98BADCFE
        out[i, 3] = d + 0x10325476
        out[i, 4] = e + 0xC3D2E1F0


@cuda.jit
def crc32(packets, lengths, table, out, n):
    """Networking: the checksum of each packet, of its own length."""
    i = cuda.grid(1)
    if i < n:
        crc = 0xFFFFFFFF
        for k in range(lengths[i]):
            crc = table[(crc ^ packets[i, k]) & 0xFF] ^ (crc >> 8)
        out[i] = crc ^ 0xFFFFFFFF


@cuda.jit
def find_motifs(text, motifs, out, n):
    """Strings: which motif, if any, starts at each place in a genome."""
    i = cuda.grid(1)
    if i < n:
        found = -1
        for m in range(motifs.shape[0]):
            matches = True
            for k in range(motifs.shape[1]):
                if text[i + k] != motifs[m, k]:
                    matches = False
                    break
            if matches:
                found = m
                break
        out[i] = found


@cuda.jit
def bfs_step(starts, targets, levels, out, n):
    """Graphs: the vertices of level 3 mark their unvisited neighbours."""
    v = cuda.grid(1)
    if v < n and levels[v] == 3:
        for edge in range(starts[v], starts[v + 1]):
            w = targets[edge]
            if levels[w] == -1:
                out[w] = 1


@cuda.jit
def triangles(starts, sources, targets, out, n):
    """Graphs: the neighbours that the two ends of each edge share, by merging sorted lists."""
    edge = cuda.grid(1)
    if edge < n:
        u, v = sources[edge], targets[edge]
        i, j, count = starts[u], starts[v], 0
        while i < starts[u + 1] and j < starts[v + 1]:
            if targets[i] < targets[j]:
                i += 1
            elif targets[i] > targets[j]:
                j += 1
            else:
                count += 1
                i += 1
                j += 1
        out[edge] = count


@cuda.jit
def nearest_eight(queries, points, out, n):
    """Point clouds: each query keeps its eight nearest points in order."""
    i = cuda.grid(1)
    if i < n:
        best = cuda.local.array(8, float32)
        which = cuda.local.array(8, int32)
        for k in range(8):
            best[k], which[k] = math.inf, -1
        for j in range(points.shape[0]):
            squared = float32(0)
            for a in range(3):
                gap = queries[i, a] - points[j, a]
                squared += gap * gap
            if squared < best[7]:
                k = 7
                while k > 0 and best[k - 1] > squared:
                    best[k], which[k] = best[k - 1], which[k - 1]
                    k -= 1
                best[k], which[k] = squared, j
        for k in range(8):
            out[i, k] = which[k]


@cuda.jit
def tanimoto(queries, library, out, n):
    """Chemistry: the similarity of every pair of fingerprints, packed in words of 64 bits."""
    j, i = cuda.grid(2)
    if i < n and j < n:
        both = either = 0
        for k in range(queries.shape[1]):
            both += int32(cuda.popc(queries[i, k] & library[j, k]))
            either += int32(cuda.popc(queries[i, k] | library[j, k]))
        out[i, j] = float32(both) / float32(either)


def box_tree(centres, radius):
    """Split at the median, along each axis in turn. The number of centres is a power of two."""
    count = len(centres)
    for level in range(count.bit_length() - 1):
        groups = centres.reshape(1 << level, -1, 3)
        centres = np.take_along_axis(groups, np.argsort(groups[:, :, level % 3])[:, :, None], 1)
    levels = [centres.reshape(1 << level, -1, 3) for level in range(count.bit_length())]
    boxes = np.vstack([np.hstack([groups.min(1) - radius, groups.max(1) + radius]) for groups in levels])
    children = (2 * np.arange(2 * count - 1)[:, None] + [1, 2]).astype(np.int32)
    children[count - 1 :] = -1
    return [boxes, children]


def hash_table(keys, size):
    table, slots = np.full(size, -1, np.int32), ((keys * 2654435761 & 0xFFFFFFFF) >> 8) % size
    while len(keys):
        free = table[slots] == -1
        table[slots[free]] = keys[free]
        left = table[slots] != keys
        keys, slots = keys[left], (slots[left] + 1) % size
    return table


def crc_table():
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = (table >> 1) ^ (table & 1) * np.uint32(0xEDB88320)
    return table


def workloads(scale):
    draws = Draws()
    rng, random, octets = draws.rng, draws.random, draws.octets
    wider, more = scale, scale**2

    n = 1500 * wider
    yield square(median_filter, n, [octets(n, n)], np.uint8)
    n = 600 * wider
    yield square(bilateral, n, [random(n, n)])
    n = 1500 * wider
    yield square(demosaic, n, [octets(n, n)], np.uint8, (3,), (32, 8))
    n = 80 * wider
    yield square(block_match, n, [octets(8 * n, 8 * n), octets(8 * n + 8, 8 * n + 8)], np.int32, (2,))
    basis = np.cos(np.arange(8)[:, None] * (2 * np.arange(8) + 1) * np.pi / 16) / 2
    basis[0] /= math.sqrt(2)
    n = 1280 * wider
    yield square(dct8, n, [octets(n, n), basis.astype(np.float32)], threads=(8, 8))

    c = 256 * more
    yield line(max_pool, c * 56 * 56, [random(c, 112, 112)], (c, 56, 56))
    n, layer = 56 * wider, [random(64, 32, 3, 3) - 0.5, random(64)]
    yield conv_layer, (-(-n // 16),) * 2 + (64,), (16, 16, 1), [random(32, n + 2, n + 2), *layer], random(64, n, n), n
    c = 128 * more
    yield line(im2col, c * 56 * 56, [random(c, 56, 56)], (9 * c, 56 * 56))
    n = 2000 * more
    yield softmax, (n,), (128,), [30 * random(n, 1000)], np.zeros((n, 1000), np.float32), 1000
    n = 4000 * more
    yield line(matvec, n, [random(n, 1500), random(1500)], threads=128)

    n = 140 * wider
    yield heat3d, (-(-n // 8),) * 3, (8, 8, 8), [random(n, n, n)], np.zeros((n, n, n), np.float32), n
    n = 1400 * wider
    yield red_black, (-(-n // 16),) * 2, (16, 16), [rng.random((n, n))], rng.random((n, n)), n
    n = 15_000 * more
    yield line(thomas, n, [random(n, 64), random(n, 64) + 3, random(n, 64), random(n, 64)], (n, 64), threads=128)
    n = 2**21 * more
    yield fft_stage, (n // 512,), (256,), [random(n, 2)], np.zeros((n, 2), np.float32), 1024
    n = 10_000 * more
    yield line(runge_kutta, n, [20 * rng.random((n, 3)) - 10], (n, 3), np.float64, 128)
    yield line(binomial, n, [20 + 20 * random(n), 20 + 20 * random(n), 0.1 + 0.4 * random(n)], threads=128)

    n, angles = 256 * wider, np.linspace(0, np.pi, 90, endpoint=False, dtype=np.float32)
    sinogram = random(90, n + 44)
    sinogram[:, [0, -1]] = 0  # so that a rounding at the detector's ends changes nothing
    yield square(back_project, n, [sinogram, np.cos(angles), np.sin(angles)])
    n = 800 * wider
    spheres = np.floor(random(64, 4) * [n, n, 4 * n, n / 12] + [0, 0, 0, 10])  # whole numbers: outlines are exact
    yield square(ray_spheres, n, [spheres.astype(np.float32), random(64, 3)], cell=(3,))
    n = 128 * wider
    y, x = (np.mgrid[:n, :n].reshape(2, -1) + 0.5) / n - 0.5
    rays = np.column_stack([np.tile([0.5, 0.5, -1], (n * n, 1)), 0.8 * x, 0.8 * y, np.ones(n * n)])
    yield line(bvh_trace, n * n, [rays.astype(np.float32), *box_tree(random(4096, 3), 0.01)], threads=128)
    z, y, x = np.ogrid[:64, :64, :64]
    cloud = 0.5 + 0.25 * (np.sin(x / 5 + z / 9) + np.cos(y / 7 - z / 20))
    yield square(volume_march, 180 * wider, [cloud.astype(np.float32)])

    side = 16 * wider
    n = 4 * side**3
    positions = side * random(n, 3)
    cells = positions.astype(np.int64) @ [1, side, side * side]
    order = np.argsort(cells)
    starts = np.searchsorted(cells[order], side * np.arange(side * side).reshape(side, side, 1) + np.arange(side + 1))
    yield line(cell_density, n, [positions[order], starts.astype(np.int32)], threads=128)
    n = 150_000 * more
    yield line(deposit, n, [510 * random(n, 2)], (512, 512), np.int32)

    n, size, keys = 400_000 * more, 2**18, rng.integers(0, 2**30, 2**18)
    table = [hash_table(keys[: size // 2], size), rng.integers(0, 2**30, size, np.int32)]
    yield line(hash_probe, n, [rng.choice(keys, n).astype(np.int32), *table], dtype=np.int32)
    n = 100_000 * more
    yield line(sha1_block, n, [rng.integers(0, 2**32, (n, 16), np.uint32)], (n, 5), np.uint32)
    n = 20_000 * more
    yield line(crc32, n, [octets(n, 256), rng.integers(64, 257, n, np.int32), crc_table()], dtype=np.uint32)
    n = 500_000 * more
    yield line(find_motifs, n, [octets(n + 6, below=4), octets(8, 6, below=4)], dtype=np.int32)

    n = 300_000 * more
    starts = np.concatenate([[0], np.cumsum(rng.geometric(1 / 8, n))]).astype(np.int32)
    levels = rng.choice(np.array([-1, 2, 3], np.int32), n, p=[0.65, 0.1, 0.25])
    yield line(bfs_step, n, [starts, rng.integers(0, n, starts[-1], np.int32), levels], dtype=np.uint8)
    n = 5000 * more
    sources = np.repeat(np.arange(n), rng.geometric(1 / 12, n))
    sources, targets = np.divmod(np.unique(sources * n + (sources + rng.integers(1, 200, len(sources))) % n), n)
    graph = [array.astype(np.int32) for array in (np.searchsorted(sources, np.arange(n + 1)), sources, targets)]
    yield line(triangles, len(sources), graph, dtype=np.int32)
    n = 4000 * more
    clouds = [np.floor(1024 * random(count, 3)) for count in (n, 1000)]  # whole numbers: distances are exact
    yield line(nearest_eight, n, clouds, (n, 8), np.int32, 128)
    n = 700 * wider
    yield square(tanimoto, n, [rng.integers(0, 2**64, (n, 16), np.uint64) for _ in range(2)])
