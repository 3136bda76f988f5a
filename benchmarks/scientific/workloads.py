"""Thirty kernels in the manner of common benchmark suites and scientific codes, with Python's float64 literals."""

import math

import numpy as np
from launches import Draws, cover, line, square

from lanewise import cuda, float32, float64, int32


@cuda.jit
def hotspot(temp, power, out, n):
    """After Rodinia: a step of a chip's temperature, with insulated edges by if/elif."""
    row, col = cuda.grid(2)
    if row < n and col < n:
        t = temp[row, col]
        if row == 0:
            vertical = temp[row + 1, col] - t
        elif row == n - 1:
            vertical = temp[row - 1, col] - t
        else:
            vertical = temp[row + 1, col] + temp[row - 1, col] - 2.0 * t
        if col == 0:
            horizontal = temp[row, col + 1] - t
        elif col == n - 1:
            horizontal = temp[row, col - 1] - t
        else:
            horizontal = temp[row, col + 1] + temp[row, col - 1] - 2.0 * t
        out[row, col] = t + 0.34 * (power[row, col] + vertical / 4.2 + horizontal / 3.7 + (300.0 - t) / 80.0)


@cuda.jit
def srad(image, out, n):
    """After Rodinia: the coefficient of speckle-reducing diffusion, with clamped neighbours."""
    j, i = cuda.grid(2)
    if i >= n or j >= n:
        return
    centre = image[i, j]
    dn = image[max(i - 1, 0), j] - centre
    ds = image[min(i + 1, n - 1), j] - centre
    dw = image[i, max(j - 1, 0)] - centre
    de = image[i, min(j + 1, n - 1)] - centre
    g2 = (dn**2 + ds**2 + dw**2 + de**2) / centre**2
    lap = (dn + ds + dw + de) / centre
    q2 = (0.5 * g2 - lap**2 / 16) / (1 + 0.25 * lap) ** 2
    c = 1 / (1 + (q2 - 0.08) / (0.08 * 1.08))
    if c < 0:
        c = 0
    elif c > 1:
        c = 1
    out[i, j] = c


@cuda.jit
def needleman(first, second, blosum, out, n):
    """After Rodinia: a block aligns two peptides end to end, a diagonal of a shared table at a time."""
    score = cuda.shared.array((33, 33), int32)
    pair, tx = cuda.blockIdx.x, cuda.threadIdx.x
    if tx == 0:
        score[0, 0] = 0
    score[tx + 1, 0] = -4 * (tx + 1)
    score[0, tx + 1] = -4 * (tx + 1)
    cuda.syncthreads()
    for d in range(63):
        i, j = tx + 1, d - tx + 1
        if j >= 1 and j <= 32:
            match = score[i - 1, j - 1] + blosum[first[pair, i - 1], second[pair, j - 1]]
            score[i, j] = max(match, score[i - 1, j] - 4, score[i, j - 1] - 4)
        cuda.syncthreads()
    out[pair, tx] = score[32, tx + 1]


@cuda.jit
def pathfinder(wall, out, n):
    """After Rodinia: the cheapest way down eleven rows, in blocks that overlap by a halo of ten."""
    previous = cuda.shared.array(256, int32)
    tx = cuda.threadIdx.x
    col = cuda.blockIdx.x * 236 - 10 + tx
    valid = col >= 0 and col < n
    previous[tx] = wall[0, col] if valid else 1000000
    cuda.syncthreads()
    for row in range(1, wall.shape[0]):
        active = valid and tx >= row and tx < 256 - row
        best = 0
        if active:
            best = min(previous[tx - 1], previous[tx], previous[tx + 1]) + wall[row, col]
        cuda.syncthreads()
        if active:
            previous[tx] = best
        cuda.syncthreads()
    if valid and 10 <= tx < 246:
        out[col] = previous[tx]


@cuda.jit
def eliminate(a, pivot, out, n):
    """After Rodinia: a step of Gaussian elimination, on the part below and right of the pivot."""
    i, j = cuda.grid(2)
    k = pivot[0]
    if k < i < n and k <= j < n:
        factor = a[i, k] / a[k, k]
        out[i, j] = a[i, j] - factor * a[k, j]


@cuda.jit
def layer_forward(units, weights, out, n):
    """After Rodinia's backprop: partial sums down the columns of a shared tile, in the interleaved order."""
    node = cuda.shared.array(16, float32)
    tile = cuda.shared.array((16, 16), float32)
    tx, ty, by = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.y
    row = by * 16 + ty
    if tx == 0:
        node[ty] = units[row] if row < n else 0.0
    cuda.syncthreads()
    if row < n:
        tile[ty, tx] = weights[row, tx] * node[ty]
    else:
        tile[ty, tx] = 0.0
    cuda.syncthreads()
    step = 1
    while step < cuda.blockDim.y:
        if ty % (2 * step) == 0:
            tile[ty, tx] += tile[ty + step, tx]
        cuda.syncthreads()
        step *= 2
    if ty == 0:
        out[by, tx] = tile[0, tx]


@cuda.jit(device=True)
def pressure(rho, mx, my, e):
    return 0.4 * (e - 0.5 * (mx * mx + my * my) / rho)


@cuda.jit
def euler_flux(state, neighbours, normals, out, n):
    """After Rodinia's CFD: fluxes through a triangle's faces, where -1 is a wall and -2 the far field."""
    i = cuda.grid(1)
    if i >= n:
        return
    rho, mx, my, e = state[i, 0], state[i, 1], state[i, 2], state[i, 3]
    p = pressure(rho, mx, my, e)
    for v in range(4):
        out[i, v] = 0.0
    for face in range(3):
        other = neighbours[i, face]
        nx, ny = normals[i, face, 0], normals[i, face, 1]
        if other == -1:
            out[i, 1] += p * nx
            out[i, 2] += p * ny
            continue
        elif other == -2:
            rho2, mx2, my2, e2 = 1.4, 0.7, 0.0, 2.675
        else:
            rho2, mx2, my2, e2 = state[other, 0], state[other, 1], state[other, 2], state[other, 3]
        p2 = pressure(rho2, mx2, my2, e2)
        un, un2 = (mx * nx + my * ny) / rho, (mx2 * nx + my2 * ny) / rho2
        speed = max(abs(un) + math.sqrt(1.4 * p / rho), abs(un2) + math.sqrt(1.4 * p2 / rho2))
        out[i, 0] += 0.5 * (rho * un + rho2 * un2 - speed * (rho2 - rho))
        out[i, 1] += 0.5 * (mx * un + mx2 * un2 + (p + p2) * nx - speed * (mx2 - mx))
        out[i, 2] += 0.5 * (my * un + my2 * un2 + (p + p2) * ny - speed * (my2 - my))
        out[i, 3] += 0.5 * ((e + p) * un + (e2 + p2) * un2 - speed * (e2 - e))


@cuda.jit
def coulomb_grid(atoms, out, n):
    """After Parboil's cutcp: the smoothed potential of nearby atoms at each point of a lattice."""
    i, j, k = cuda.grid(3)
    if i < n and j < n and k < n:
        x, y, z = i * 0.5, j * 0.5, k * 0.5
        potential = 0.0
        for a in range(atoms.shape[0]):
            r2 = (x - atoms[a, 0]) ** 2 + (y - atoms[a, 1]) ** 2 + (z - atoms[a, 2]) ** 2
            if r2 < 144.0:
                potential += atoms[a, 3] / math.sqrt(r2) * (1.0 - r2 / 144.0) ** 2
        out[i, j, k] = potential


@cuda.jit
def mri_q(voxels, samples, out, n):
    """After Parboil: a Fourier sum over samples that lie on no grid."""
    i = cuda.grid(1)
    if i < n:
        out[i, 0] = 0
        out[i, 1] = 0
        for k in range(samples.shape[0]):
            phase = (
                2
                * math.pi
                * (samples[k, 0] * voxels[i, 0] + samples[k, 1] * voxels[i, 1] + samples[k, 2] * voxels[i, 2])
            )
            out[i, 0] += samples[k, 3] * math.cos(phase)
            out[i, 1] += samples[k, 3] * math.sin(phase)


@cuda.jit
def pair_histogram(positions, out, n):
    """Molecular dynamics: g(r) in a periodic box, counted in shared memory first."""
    counts = cuda.shared.array(100, int32)
    tx, i = cuda.threadIdx.x, cuda.grid(1)
    for b in range(tx, 100, cuda.blockDim.x):
        counts[b] = 0
    cuda.syncthreads()
    if i < n:
        for j in range(i + 1, n):
            r2 = 0.0
            for axis in range(3):
                d = positions[i, axis] - positions[j, axis]
                d -= 25.0 * round(d / 25.0)
                r2 += d * d
            r = math.sqrt(r2)
            if r < 10.0:
                cuda.atomic.add(counts, int(r / 0.1), 2)
    cuda.syncthreads()
    for b in range(tx, 100, cuda.blockDim.x):
        cuda.atomic.add(out, b, counts[b])


@cuda.jit
def syr2k(a, b, out, n):
    """After PolyBench: a symmetric update of the lower triangle, in place."""
    j, i = cuda.grid(2)
    if i < n and j <= i:
        out[i, j] *= 0.8
        for k in range(a.shape[1]):
            out[i, j] += 1.5 * a[i, k] * b[j, k] + 1.5 * b[i, k] * a[j, k]


@cuda.jit
def covariance(data, means, out, n):
    """After PolyBench: the upper triangle from pairs of columns, stored twice."""
    i, j = cuda.grid(2)
    if i >= n or j >= n or j < i:
        return
    rows = data.shape[0]
    total = 0.0
    for k in range(rows):
        total += (data[k, i] - means[i]) * (data[k, j] - means[j])
    out[i, j] = total / (rows - 1)
    out[j, i] = out[i, j]


@cuda.jit
def dedisperse(spectra, delays, flagged, out, n):
    """Radio astronomy: bytes summed along each trial's sweep, leaving out the flagged channels."""
    t, trial = cuda.grid(2)
    if t < n and trial < delays.shape[0]:
        total = 0.0
        for channel in range(spectra.shape[0]):
            if not flagged[channel]:
                shifted = t + delays[trial, channel]
                if shifted < n:
                    total += spectra[channel, shifted]
        out[trial, t] = total


@cuda.jit
def grid_visibility(uv, values, taper, out, n):
    """Interferometry: each sample is spread on 5x5 cells by atomic adds."""
    i = cuda.grid(1)
    if i >= n:
        return
    size = out.shape[0]
    u, v = uv[i, 0] + size / 2, uv[i, 1] + size / 2
    x0, y0 = int(math.floor(u + 0.5)), int(math.floor(v + 0.5))
    for y in range(y0 - 2, y0 + 3):
        for x in range(x0 - 2, x0 + 3):
            if x < 0 or x >= size or y < 0 or y >= size:
                continue
            weight = taper[int(abs(x - u) * 16)] * taper[int(abs(y - v) * 16)]
            cuda.atomic.add(out, (y, x, 0), weight * values[i, 0])
            cuda.atomic.add(out, (y, x, 1), weight * values[i, 1])


@cuda.jit
def sigma_clip(frames, out, n):
    """Optical astronomy: each pixel's mean over the exposures, until no more outliers are dropped."""
    x, y = cuda.grid(2)
    if x >= n or y >= n:
        return
    low, high, mean, last = -1e30, 1e30, 0.0, -1
    for _ in range(5):
        total, squares, count = 0.0, 0.0, 0
        for f in range(frames.shape[0]):
            value = frames[f, y, x]
            if low <= value <= high:
                total += value
                squares += value * value
                count += 1
        if count == last or count == 0:
            break
        last = count
        mean = total / count
        sigma = math.sqrt(max(squares / count - mean * mean, 0.0))
        low, high = mean - 2.5 * sigma, mean + 2.5 * sigma
    out[y, x] = mean


@cuda.jit(device=True)
def is_peak(volume, z, y, x):
    for dz in range(-1, 2):
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                if volume[z + dz, y + dy, x + dx] > volume[z, y, x]:
                    return False
    return True


@cuda.jit
def find_spots(volume, mask, out, n):
    """Microscopy: marks the bright local maxima of a stack of 16-bit pictures, inside a mask."""
    x, y, z = cuda.grid(3)
    if 0 < x < n - 1 and 0 < y < n - 1 and 0 < z < volume.shape[0] - 1:
        if mask[y, x] and volume[z, y, x] > 3000 and is_peak(volume, z, y, x):
            out[z, y, x] = 1


@cuda.jit(device=True)
def mirror(i, size):
    if i < 0:
        return -i - 1
    if i >= size:
        return 2 * size - i - 1
    return i


@cuda.jit
def blur_mirrored(volume, weights, out, n):
    """Microscopy: a pass of a separable Gaussian along the rows of a volume, reflected at the ends."""
    z, y, x = cuda.grid(3)
    if z < volume.shape[0] and y < volume.shape[1] and x < volume.shape[2]:
        radius = len(weights) // 2
        total = 0.0
        for k in range(-radius, radius + 1):
            total += weights[k + radius] * volume[z, y, mirror(x + k, n)]
        out[z, y, x] = total


@cuda.jit
def spread_labels(labels, mask, out, n):
    """Segmentation: a round of connected components, which stores only the labels that fall."""
    i, j = cuda.grid(2)
    if i >= n or j >= n or mask[i, j] == 0:
        return
    lowest = labels[i, j]
    for ni in range(max(0, i - 1), min(n, i + 2)):
        for nj in range(max(0, j - 1), min(n, j + 2)):
            if mask[ni, nj] != 0 and labels[ni, nj] < lowest:
                lowest = labels[ni, nj]
    if lowest < labels[i, j]:
        out[i, j] = lowest


@cuda.jit
def layer_norm(x, gamma, beta, out, n):
    """Deep learning: a block to a row, with two sums in shared memory."""
    sums = cuda.shared.array(128, float32)
    squares = cuda.shared.array(128, float32)
    row, tid, width = cuda.blockIdx.x, cuda.threadIdx.x, x.shape[1]
    s, q = 0.0, 0.0
    for c in range(tid, width, cuda.blockDim.x):
        s += x[row, c]
        q += x[row, c] ** 2
    sums[tid] = s
    squares[tid] = q
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if tid < stride:
            sums[tid] += sums[tid + stride]
            squares[tid] += squares[tid + stride]
        cuda.syncthreads()
        stride //= 2
    mean = sums[0] / width
    scale = 1.0 / math.sqrt(squares[0] / width - mean * mean + 1e-5)
    for c in range(tid, width, cuda.blockDim.x):
        out[row, c] = (x[row, c] - mean) * scale * gamma[c] + beta[c]


@cuda.jit
def causal_scores(queries, keys, padding, out, n):
    """Transformers: each head's scaled products, with the future and the padding masked."""
    j, i, head = cuda.grid(3)
    if i < n and j < n and head < queries.shape[0]:
        if j > i or padding[j]:
            out[head, i, j] = -1e9
        else:
            depth = queries.shape[2]
            score = 0.0
            for d in range(depth):
                score += queries[head, i, d] * keys[head, j, d]
            out[head, i, j] = score / math.sqrt(depth)


@cuda.jit(device=True)
def sigmoid(x):
    return 1.0 / (1.0 + math.exp(-x))


@cuda.jit
def lstm_cell(gates, bias, cell, out, n):
    """Recurrent networks: the pointwise part of a step, from a flat index."""
    index = cuda.grid(1)
    hidden = cell.shape[1]
    if index < n * hidden:
        b, h = index // hidden, index % hidden
        enter = sigmoid(gates[b, h] + bias[h])
        forget = sigmoid(gates[b, hidden + h] + bias[hidden + h])
        candidate = math.tanh(gates[b, 2 * hidden + h] + bias[2 * hidden + h])
        leave = sigmoid(gates[b, 3 * hidden + h] + bias[3 * hidden + h])
        c = forget * cell[b, h] + enter * candidate
        out[0, b, h] = c
        out[1, b, h] = leave * math.tanh(c)


@cuda.jit
def cavity_flow(u, v, p, solid, out, n):
    """CFD: the momentum step under a moving lid, round obstacles."""
    i, j = cuda.grid(2)
    if i >= n or j >= n:
        return
    dx, dt, nu = 2.0 / (n - 1), 1e-5, 0.01
    if i == n - 1:
        out[0, i, j] = 1.0
        out[1, i, j] = 0.0
    elif i == 0 or j == 0 or j == n - 1 or solid[i, j]:
        out[0, i, j] = 0.0
        out[1, i, j] = 0.0
    else:
        out[0, i, j] = (
            u[i, j]
            - u[i, j] * dt / dx * (u[i, j] - u[i, j - 1])
            - v[i, j] * dt / dx * (u[i, j] - u[i - 1, j])
            - dt / (2 * dx) * (p[i, j + 1] - p[i, j - 1])
            + nu * dt / dx**2 * (u[i, j + 1] + u[i, j - 1] + u[i + 1, j] + u[i - 1, j] - 4 * u[i, j])
        )
        out[1, i, j] = (
            v[i, j]
            - u[i, j] * dt / dx * (v[i, j] - v[i, j - 1])
            - v[i, j] * dt / dx * (v[i, j] - v[i - 1, j])
            - dt / (2 * dx) * (p[i + 1, j] - p[i - 1, j])
            + nu * dt / dx**2 * (v[i, j + 1] + v[i, j - 1] + v[i + 1, j] + v[i - 1, j] - 4 * v[i, j])
        )


@cuda.jit(device=True)
def weno(a, b, c, d, e):
    s0 = 13 / 12 * (a - 2 * b + c) ** 2 + 0.25 * (a - 4 * b + 3 * c) ** 2
    s1 = 13 / 12 * (b - 2 * c + d) ** 2 + 0.25 * (b - d) ** 2
    s2 = 13 / 12 * (c - 2 * d + e) ** 2 + 0.25 * (3 * c - 4 * d + e) ** 2
    w0, w1, w2 = 0.1 / (1e-6 + s0) ** 2, 0.6 / (1e-6 + s1) ** 2, 0.3 / (1e-6 + s2) ** 2
    return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (-b + 5 * c + 2 * d) + w2 * (2 * c + 5 * d - e)) / (6 * (w0 + w1 + w2))


@cuda.jit
def weno_flux(q, wind, out, n):
    """CFD: a fifth-order upwind flux on a ring."""
    i = cuda.grid(1)
    if i < n:
        if wind[i] >= 0:
            face = weno(q[(i - 2) % n], q[(i - 1) % n], q[i], q[(i + 1) % n], q[(i + 2) % n])
        else:
            face = weno(q[(i + 3) % n], q[(i + 2) % n], q[(i + 1) % n], q[i], q[(i - 1) % n])
        out[i] = wind[i] * face


@cuda.jit
def acoustic_wave(now, before, velocity, coefficients, out, n):
    """Seismology: an eighth-order step in three dimensions, with a sponge at the sides."""
    x, y, z = cuda.grid(3)
    if x < 4 or y < 4 or z < 4 or x >= n - 4 or y >= n - 4 or z >= n - 4:
        return
    laplacian = 3 * coefficients[0] * now[z, y, x]
    for r in range(1, 5):
        laplacian += coefficients[r] * (
            now[z, y, x + r]
            + now[z, y, x - r]
            + now[z, y + r, x]
            + now[z, y - r, x]
            + now[z + r, y, x]
            + now[z - r, y, x]
        )
    value = 2 * now[z, y, x] - before[z, y, x] + (velocity[z, y, x] * 0.001 / 12.5) ** 2 * laplacian
    edge = min(x, y, n - 1 - x, n - 1 - y)
    if edge < 12:
        value *= math.exp(-((0.015 * (12 - edge)) ** 2))
    out[z, y, x] = value


@cuda.jit
def bond_forces(positions, bonds, kinds, parameters, out, n):
    """Molecular dynamics: a thread to a spring, which adds to both of its atoms."""
    b = cuda.grid(1)
    if b >= n:
        return
    i, j = bonds[b, 0], bonds[b, 1]
    delta = cuda.local.array(3, float64)
    r2 = 0.0
    for k in range(3):
        delta[k] = positions[j, k] - positions[i, k]
        if delta[k] > 20.0:
            delta[k] -= 40.0
        elif delta[k] < -20.0:
            delta[k] += 40.0
        r2 += delta[k] ** 2
    r = math.sqrt(r2)
    force = parameters[kinds[b], 0] * (r - parameters[kinds[b], 1]) / r
    for k in range(3):
        cuda.atomic.add(out, (i, k), force * delta[k])
        cuda.atomic.add(out, (j, k), -force * delta[k])


@cuda.jit
def heston_paths(z1, z2, out, n):
    """Finance: whole paths under stochastic volatility, from normal numbers drawn beforehand."""
    path = cuda.grid(1)
    if path < n:
        steps = z1.shape[1]
        dt, rho, variance = 1.0 / steps, -0.7, 0.04
        out[path, 0] = 100.0
        for t in range(steps):
            v = max(variance, 0.0)
            shock = rho * z1[path, t] + math.sqrt(1 - rho**2) * z2[path, t]
            out[path, t + 1] = out[path, t] * math.exp((0.03 - 0.5 * v) * dt + math.sqrt(v * dt) * z1[path, t])
            variance += 2.0 * (0.04 - v) * dt + 0.3 * math.sqrt(v * dt) * shock


@cuda.jit
def rolling_zscore(prices, out, n):
    """Finance: each price against its trailing window, which is shorter at the start."""
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        window = prices[max(0, i - 29) : i + 1]
        mean = 0.0
        for price in window:
            mean += price
        mean /= len(window)
        variance = 0.0
        for price in window:
            variance += (price - mean) ** 2
        if variance > 0:
            out[i] = (prices[i] - mean) / math.sqrt(variance / (len(window) - 1))


ROW_STEPS = (0, 1, 1, 1, 0, -1, -1, -1)
COLUMN_STEPS = (1, 1, 0, -1, -1, -1, 0, 1)


@cuda.jit
def flow_direction(dem, out, n):
    """Hydrology: D8 codes of the steepest way down, where -9999 means no data."""
    col, row = cuda.grid(2)
    if row >= n or col >= n:
        return
    if dem[row, col] == -9999:
        out[row, col] = 255
        return
    steepest, code = 0.0, 0
    for k in range(8):
        r, c = row + ROW_STEPS[k], col + COLUMN_STEPS[k]
        if 0 <= r < n and 0 <= c < n and dem[r, c] != -9999:
            distance = 30.0 * math.sqrt(2.0) if k % 2 == 1 else 30.0
            slope = (dem[row, col] - dem[r, c]) / distance
            if slope > steepest:
                steepest = slope
                code = 1 << k
    out[row, col] = code


@cuda.jit(device=True)
def haversine(lat1, lon1, lat2, lon2):
    dlat, dlon = math.radians(lat2 - lat1), math.radians(lon2 - lon1)
    a = math.sin(dlat / 2) ** 2 + math.cos(math.radians(lat1)) * math.cos(math.radians(lat2)) * math.sin(dlon / 2) ** 2
    return 2 * 6371.0 * math.asin(math.sqrt(a))


@cuda.jit
def station_map(stations, land, out, n):
    """Weather: readings weighted by inverse distance on the sphere, over land only."""
    i, j = cuda.grid(2)
    if i < n and j < n and land[i, j]:
        lat, lon = 35.0 + 25.0 * i / n, -10.0 + 40.0 * j / n
        total, weights = 0.0, 0.0
        for s in range(len(stations)):
            w = 1.0 / (haversine(lat, lon, stations[s, 0], stations[s, 1]) + 1.0) ** 2
            total += w * stations[s, 2]
            weights += w
        out[i, j] = total / weights


@cuda.jit
def time_warp(a, b, out, n):
    """Time series: a block fills a pair's table of warping costs in global memory, by antidiagonals."""
    pair, i = cuda.blockIdx.x, cuda.threadIdx.x
    rows, cols = a.shape[1], b.shape[1]
    for d in range(rows + cols - 1):
        j = d - i
        if i < rows and 0 <= j < cols:
            cost = (a[pair, i] - b[pair, j]) ** 2
            if i == 0 and j == 0:
                out[pair, i, j] = cost
            elif i == 0:
                out[pair, i, j] = cost + out[pair, i, j - 1]
            elif j == 0:
                out[pair, i, j] = cost + out[pair, i - 1, j]
            else:
                out[pair, i, j] = cost + min(out[pair, i - 1, j], out[pair, i, j - 1], out[pair, i - 1, j - 1])
        cuda.syncthreads()


def workloads(scale):
    draws = Draws()
    rng, random = draws.rng, draws.random
    wider, more = scale, scale**2
    f4, f8 = np.float32, np.float64

    def normal(*shape):
        return rng.standard_normal(shape, f4)

    def patches(n, side, share):
        coarse = random(n // side + 1, n // side + 1) < share
        return coarse.repeat(side, 0).repeat(side, 1)[:n, :n].copy()

    n = 1100 * wider
    yield square(hotspot, n, [320 + 20 * random(n, n), random(n, n)])
    n = 1002 * wider
    yield square(srad, n, [np.exp(random(n, n))])
    n = 2500 * more
    inputs = [*rng.integers(0, 20, (2, n, 32), np.uint8), rng.integers(-4, 8, (20, 20), np.int32)]
    yield needleman, (n,), (32,), inputs, np.zeros((n, 32), np.int32), n
    n = 400_000 * more
    yield pathfinder, (-(-n // 236),), (256,), [rng.integers(0, 10, (11, n), np.int32)], np.zeros(n, np.int32), n
    n = 1250 * wider
    yield square(eliminate, n, [rng.random((n, n)) + 1, np.array([97], np.int32)], f8)
    n = 100_003 * more
    yield cover(layer_forward, n, (16, n), (16, 16), [random(n), random(n, 16)], (-(-n // 16), 16))
    n = 97_046 * more
    neighbours = (np.arange(n)[:, None] + rng.integers(-300, 300, (n, 3))) % n
    neighbours = np.where(random(n, 3) < 0.04, rng.integers(-2, 0, (n, 3)), neighbours).astype(np.int32)
    inputs = [rng.random((n, 4)) + [1, -0.5, -0.5, 2], neighbours, rng.random((n, 3, 2)) - 0.5]
    yield line(euler_flux, n, inputs, (n, 4), f8, 192)
    n = round(42 * more ** (1 / 3))
    yield cover(
        coulomb_grid, n, (n,) * 3, (8, 8, 8), [random(45, 4) * f4([21, 21, 21, 2]) - f4([0, 0, 0, 1])], (n,) * 3
    )
    n = 4500 * more
    yield line(mri_q, n, [random(n, 3) - 0.5, (random(150, 4) - 0.5) * f4([32, 32, 32, 1])], (n, 2))
    n = 1700 * wider
    yield line(pair_histogram, n, [25 * rng.random((n, 3))], 100, np.int64, 128)

    n = 310 * wider
    yield square(syr2k, n, [rng.random((n, 110)), rng.random((n, 110))], f8, threads=(32, 8))
    n = 270 * wider
    data = 10 * random(350, n)
    yield square(covariance, n, [data, data.mean(0)])
    n = 3000 * more
    delays = np.outer(np.arange(50), 9 * (np.linspace(1.5, 1.0, 96) ** -2 - 1.5**-2)).astype(np.int32)
    inputs = [rng.integers(0, 256, (96, n), np.uint8), delays, random(96) < 0.1]
    yield cover(dedisperse, n, (n, 50), (32, 8), inputs, (50, n))
    n = 15_000 * more
    inputs = [90 * normal(n, 2), normal(n, 2), np.exp(-((np.arange(48, dtype=f4) / 20) ** 2))]
    yield line(grid_visibility, n, inputs, (500, 500, 2))
    n = 350 * wider
    yield square(sigma_clip, n, [100 + 10 * normal(21, n, n) + f4(900) * (random(21, n, n) < 0.02)])

    n = 330 * wider
    inputs = [rng.integers(0, 4096, (27, n, n), np.uint16), patches(n, 23, 0.7)]
    yield cover(find_spots, n, (n, n, 27), (8, 8, 4), inputs, (27, n, n), np.uint8)
    n, bell = 170 * wider, np.exp(-(np.arange(-5, 6, dtype=f4) ** 2) / 8)
    yield cover(blur_mirrored, n, (30, n, n), (8, 8, 8), [random(30, n, n), bell / bell.sum()], (30, n, n))
    n = 780 * wider
    inputs = [rng.integers(1, n * n, (n, n), np.int32), patches(n, 11, 0.6).astype(np.uint8)]
    yield square(spread_labels, n, inputs, np.int32)

    n = 2100 * more
    yield layer_norm, (n,), (128,), [normal(n, 768), random(768), random(768)], np.zeros((n, 768), f4), n
    n = 197 * wider
    inputs = [normal(6, n, 64), normal(6, n, 64), np.arange(n) >= 0.9 * n]
    yield cover(causal_scores, n, (n, n, 6), (16, 16, 1), inputs, (6, n, n))
    n = 350 * more
    yield cover(lstm_cell, n, (n * 650,), (256,), [normal(n, 2600), normal(2600), normal(n, 650)], (2, n, 650))

    n = 701 * wider
    yield cover(cavity_flow, n, (n, n), (16, 16), [*rng.random((3, n, n)), patches(n, 19, 0.08)], (2, n, n), f8)
    n = 500_000 * more
    yield line(weno_flux, n, [rng.random(n), np.sin(np.arange(n) / 70)], dtype=f8)
    n = round(110 * more ** (1 / 3))
    inputs = [
        random(n, n, n),
        random(n, n, n),
        1500 + 3000 * random(n, n, n),
        f4([-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560]),
    ]
    yield cover(acoustic_wave, n, (n,) * 3, (16, 4, 4), inputs, (n,) * 3)
    n = 90_000 * more
    bonds = np.stack([np.maximum(np.arange(n) - rng.integers(0, 3, n), 0), np.arange(n) + 1], 1).astype(np.int32)
    inputs = [
        normal(n + 1, 3).cumsum(0, f8) % 40,
        bonds,
        rng.integers(0, 7, n, np.int32),
        rng.random((7, 2)) * [300, 1] + 1,
    ]
    yield line(bond_forces, n, inputs, (n + 1, 3), f8, 128)

    n = 2500 * more
    yield line(heston_paths, n, [normal(n, 252), normal(n, 252)], (n, 253), f8, 128)
    n = 200_000 * more
    yield rolling_zscore, (80,), (256,), [100 + 0.02 * rng.normal(size=n).cumsum()], np.zeros(n), n
    n = 721 * wider
    wave = np.sin(np.arange(n, dtype=f4) / 37)
    dem = 800 + 150 * np.outer(wave, wave) + 5 * random(n, n)
    dem[patches(n, 29, 0.05)] = -9999
    yield square(flow_direction, n, [dem], np.uint8)
    n = 121 * wider
    yield square(station_map, n, [rng.random((37, 3)) * [25, 40, 30] + [35, -10, 0], patches(n, 13, 0.65)], f8)
    n = 130 * more
    yield time_warp, (n,), (96,), [normal(n, 90), normal(n, 110)], np.zeros((n, 90, 110), f4), n
