"""Twenty-four kernels in the manner of production code, in float32 wherever a GPU programmer would use it."""

import math

import numpy as np
from launches import Draws, cover, line, square

from lanewise import complex64, cuda, float32, int16, int32, uint32, uint64


@cuda.jit(device=True)
def clamp(value, low, high):
    return min(max(value, low), high)


@cuda.jit(device=True)
def pixel(image, y, x):
    return image[clamp(y, 0, image.shape[0] - 1), clamp(x, 0, image.shape[1] - 1)]


@cuda.jit
def nl_means(image, out, n):
    """Denoising: the mean of a 7x7 window, weighted by how alike the 3x3 patches are."""
    x, y = cuda.grid(2)
    if x >= n or y >= n:
        return
    falloff = float32(1 / (9 * 0.15**2))
    total, weights = float32(0), float32(0)
    for dy in range(-3, 4):
        for dx in range(-3, 4):
            distance = float32(0)
            for py in range(-1, 2):
                for px in range(-1, 2):
                    d = pixel(image, y + py, x + px) - pixel(image, y + dy + py, x + dx + px)
                    distance += d * d
            w = math.exp(-distance * falloff)
            total += w * pixel(image, y + dy, x + dx)
            weights += w
    out[y, x] = total / weights


@cuda.jit
def canny_thin(gx, gy, magnitude, out, n):
    """Edge detection: keeps the maxima along the gradient, as weak (1) or strong (2) edges."""
    x, y = cuda.grid(2)
    if x < 1 or y < 1 or x >= n - 1 or y >= n - 1:
        return
    m = magnitude[y, x]
    if m < float32(40):
        out[y, x] = 0
        return
    angle = math.atan2(gy[y, x], gx[y, x]) * float32(180 / math.pi)
    if angle < 0:
        angle += float32(180)
    if angle < float32(22.5) or angle >= float32(157.5):
        ahead, behind = magnitude[y, x + 1], magnitude[y, x - 1]
    elif angle < float32(67.5):
        ahead, behind = magnitude[y + 1, x + 1], magnitude[y - 1, x - 1]
    elif angle < float32(112.5):
        ahead, behind = magnitude[y + 1, x], magnitude[y - 1, x]
    else:
        ahead, behind = magnitude[y + 1, x - 1], magnitude[y - 1, x + 1]
    if m >= ahead and m > behind:
        out[y, x] = 2 if m >= float32(100) else 1
    else:
        out[y, x] = 0


@cuda.jit
def clahe_apply(image, tables, out, n):
    """Contrast: each byte through the tables of the four nearest tiles, blended."""
    x, y = cuda.grid(2)
    if x >= n or y >= n:
        return
    tiles, one, half = tables.shape[0], float32(1), float32(0.5)
    per_pixel = float32(tiles) / float32(n)
    u, v = (float32(x) + half) * per_pixel - half, (float32(y) + half) * per_pixel - half
    col, row = int(math.floor(u)), int(math.floor(v))
    fx, fy = u - float32(col), v - float32(row)
    x0, x1, y0, y1 = max(col, 0), min(col + 1, tiles - 1), max(row, 0), min(row + 1, tiles - 1)
    level = image[y, x]
    top = float32(tables[y0, x0, level]) * (one - fx) + float32(tables[y0, x1, level]) * fx
    bottom = float32(tables[y1, x0, level]) * (one - fx) + float32(tables[y1, x1, level]) * fx
    out[y, x] = int(top * (one - fy) + bottom * fy + half)


@cuda.jit
def nv12_to_rgb(luma, chroma, out, n):
    """Video: a decoded frame to packed RGB, by BT.601 in fixed point."""
    x, y = cuda.grid(2)
    if x < n and y < luma.shape[0]:
        c = 298 * (int32(luma[y, x]) - 16)
        d = int32(chroma[y // 2, x // 2 * 2]) - 128
        e = int32(chroma[y // 2, x // 2 * 2 + 1]) - 128
        out[y, x, 0] = clamp((c + 409 * e + 128) >> 8, 0, 255)
        out[y, x, 1] = clamp((c - 100 * d - 208 * e + 128) >> 8, 0, 255)
        out[y, x, 2] = clamp((c + 516 * d + 128) >> 8, 0, 255)


@cuda.jit(device=True)
def bilinear(plane, y, x):
    height, width = plane.shape
    if y < -1 or y > height or x < -1 or x > width:
        return float32(0)
    y, x = clamp(y, float32(0), float32(height - 1)), clamp(x, float32(0), float32(width - 1))
    y0, x0 = int(y), int(x)
    y1, x1 = min(y0 + 1, height - 1), min(x0 + 1, width - 1)
    ly, lx = y - float32(y0), x - float32(x0)
    hy, hx = float32(1) - ly, float32(1) - lx
    return hy * hx * plane[y0, x0] + hy * lx * plane[y0, x1] + ly * hx * plane[y1, x0] + ly * lx * plane[y1, x1]


@cuda.jit
def roi_align(features, boxes, out, n):
    """Object detection: each box pooled to 7x7, with more samples to a bin in the larger boxes."""
    index = cuda.grid(1)
    channels, pooled = out.shape[1], out.shape[2]
    if index >= n * channels * pooled * pooled:
        return
    px, py = index % pooled, index // pooled % pooled
    c, box = index // (pooled * pooled) % channels, index // (pooled * pooled * channels)
    scale, half = float32(1 / 16), float32(0.5)
    left, top = boxes[box, 0] * scale - half, boxes[box, 1] * scale - half
    bin_w = (boxes[box, 2] - boxes[box, 0]) * scale / float32(pooled)
    bin_h = (boxes[box, 3] - boxes[box, 1]) * scale / float32(pooled)
    across, down = int(math.ceil(bin_w)), int(math.ceil(bin_h))
    total = float32(0)
    for iy in range(down):
        y = top + (float32(py) + (float32(iy) + half) / float32(down)) * bin_h
        for ix in range(across):
            x = left + (float32(px) + (float32(ix) + half) / float32(across)) * bin_w
            total += bilinear(features[c], y, x)
    out[box, c, py, px] = total / float32(max(across * down, 1))


@cuda.jit
def int4_gemv(packed, scales, zeros, x, out, n):
    """Language models: a block to a row of weights, eight to a word, with a scale and a zero for each 128."""
    partial = cuda.shared.array(64, float32)
    row, tid = cuda.blockIdx.x, cuda.threadIdx.x
    total = float32(0)
    for w in range(tid, packed.shape[1], cuda.blockDim.x):
        bits, group = packed[row, w], w // 16
        scale, zero = scales[row, group], float32(zeros[row, group])
        for k in range(8):
            total += (float32((bits >> (4 * k)) & 15) - zero) * scale * x[8 * w + k]
    partial[tid] = total
    cuda.syncthreads()
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if tid < stride:
            partial[tid] += partial[tid + stride]
        cuda.syncthreads()
        stride //= 2
    if tid == 0:
        out[row] = partial[0]


@cuda.jit
def rotary_embed(x, positions, frequencies, out, n):
    """Language models: a block to a token, which turns the two halves of each head by its position."""
    token = cuda.blockIdx.x
    heads, half = x.shape[1], x.shape[2] // 2
    position = float32(positions[token])
    for i in range(cuda.threadIdx.x, heads * half, cuda.blockDim.x):
        head, d = i // half, i % half
        angle = position * frequencies[d]
        c, s = math.cos(angle), math.sin(angle)
        first, second = x[token, head, d], x[token, head, d + half]
        out[token, head, d] = first * c - second * s
        out[token, head, d + half] = second * c + first * s


@cuda.jit
def adamw_step(gradients, settings, out, n):
    """Training: updates the weights and their two moments in place, in a grid-stride loop."""
    weights, means, variances = out[0], out[1], out[2]
    rate, beta1, beta2, epsilon = settings[0], settings[1], settings[2], settings[3]
    decay, step, one = settings[4], settings[5], float32(1)
    correction1, correction2 = one - beta1**step, one - beta2**step
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        g = gradients[i]
        m = beta1 * means[i] + (one - beta1) * g
        v = beta2 * variances[i] + (one - beta2) * g * g
        means[i] = m
        variances[i] = v
        weights[i] -= rate * (m / correction1 / (math.sqrt(v / correction2) + epsilon) + decay * weights[i])


@cuda.jit
def embedding_grad(tokens, gradients, out, n):
    """Training: each token's gradient is added to its row of the table, unless it is padding."""
    d, i = cuda.grid(2)
    if i < n and d < gradients.shape[1]:
        token = tokens[i]
        if token != 0:
            cuda.atomic.add(out, (token, d), gradients[i, d])


TILE, DEPTH = 32, 64


@cuda.jit
def flash_attention(q, k, v, out, n):
    """Transformers: causal attention with a running softmax, a thread to a query, over shared tiles of keys."""
    keys = cuda.shared.array((TILE, DEPTH), float32)
    values = cuda.shared.array((TILE, DEPTH), float32)
    query = cuda.local.array(DEPTH, float32)
    mixed = cuda.local.array(DEPTH, float32)
    scores = cuda.local.array(TILE, float32)
    tx, head, row = cuda.threadIdx.x, cuda.blockIdx.y, cuda.grid(1)
    scale = float32(1 / math.sqrt(DEPTH))
    for d in range(DEPTH):
        query[d] = q[head, row, d] * scale
        mixed[d] = 0
    highest, total = float32(-math.inf), float32(0)
    for tile in range(cuda.blockIdx.x + 1):
        start = tile * TILE
        for j in range(TILE):
            for d in range(tx, DEPTH, TILE):
                keys[j, d] = k[head, start + j, d]
                values[j, d] = v[head, start + j, d]
        cuda.syncthreads()
        peak = highest
        for j in range(TILE):
            score = float32(0)
            for d in range(DEPTH):
                score += query[d] * keys[j, d]
            scores[j] = score if start + j <= row else float32(-math.inf)
            peak = max(peak, scores[j])
        shrink = math.exp(highest - peak)
        highest = peak
        total *= shrink
        for d in range(DEPTH):
            mixed[d] *= shrink
        for j in range(TILE):
            p = math.exp(scores[j] - highest)
            total += p
            for d in range(DEPTH):
                mixed[d] += p * values[j, d]
        cuda.syncthreads()
    for d in range(DEPTH):
        out[head, row, d] = mixed[d] / total


CHOSEN = 4


@cuda.jit
def expert_router(logits, out, n):
    """Mixtures of experts: each token's best four, and their shares of the softmax."""
    token = cuda.grid(1)
    if token >= n:
        return
    best = cuda.local.array(CHOSEN, float32)
    experts = cuda.local.array(CHOSEN, int32)
    for slot in range(CHOSEN):
        best[slot] = -math.inf
        experts[slot] = -1
    for e in range(logits.shape[1]):
        logit = logits[token, e]
        if logit > best[CHOSEN - 1]:
            slot = CHOSEN - 1
            while slot > 0 and logit > best[slot - 1]:
                best[slot] = best[slot - 1]
                experts[slot] = experts[slot - 1]
                slot -= 1
            best[slot] = logit
            experts[slot] = e
    total = float32(0)
    for e in range(logits.shape[1]):
        total += math.exp(logits[token, e] - best[0])
    for slot in range(CHOSEN):
        out[token, slot, 0] = experts[slot]
        out[token, slot, 1] = math.exp(best[slot] - best[0]) / total


@cuda.jit(device=True)
def field_at(field, x, y, z):
    i, j, k = int(x), int(y), int(z)
    fx, fy, fz = x - float32(i), y - float32(j), z - float32(k)
    a, b, c, one = float32(0), float32(0), float32(0), float32(1)
    for di in range(2):
        for dj in range(2):
            for dk in range(2):
                w = (fx if di else one - fx) * (fy if dj else one - fy) * (fz if dk else one - fz)
                a += w * field[i + di, j + dj, k + dk, 0]
                b += w * field[i + di, j + dj, k + dk, 1]
                c += w * field[i + di, j + dj, k + dk, 2]
    return a, b, c


@cuda.jit
def boris_push(positions, momenta, electric, magnetic, out, n):
    """Plasmas: a relativistic step of each particle, in fields interpolated from a grid."""
    p = cuda.grid(1)
    if p >= n:
        return
    dt, kick, one = float32(0.5), float32(-0.25), float32(1)
    x, y, z = positions[0, p], positions[1, p], positions[2, p]
    ex, ey, ez = field_at(electric, x, y, z)
    bx, by, bz = field_at(magnetic, x, y, z)
    ux, uy, uz = momenta[0, p] + kick * ex, momenta[1, p] + kick * ey, momenta[2, p] + kick * ez
    turn = kick / math.sqrt(one + ux * ux + uy * uy + uz * uz)
    tx, ty, tz = turn * bx, turn * by, turn * bz
    s = float32(2) / (one + tx * tx + ty * ty + tz * tz)
    wx, wy, wz = ux + uy * tz - uz * ty, uy + uz * tx - ux * tz, uz + ux * ty - uy * tx
    ux += s * (wy * tz - wz * ty) + kick * ex
    uy += s * (wz * tx - wx * tz) + kick * ey
    uz += s * (wx * ty - wy * tx) + kick * ez
    drift = dt / math.sqrt(one + ux * ux + uy * uy + uz * uz)
    out[0, p], out[1, p], out[2, p] = x + drift * ux, y + drift * uy, z + drift * uz
    out[3, p], out[4, p], out[5, p] = ux, uy, uz


@cuda.jit
def tsne_repulsion(points, out, n):
    """Visualisation: the push of all other points on each, and its share of the normalising sum."""
    i = cuda.grid(1)
    if i >= n:
        return
    x, y = points[i, 0], points[i, 1]
    fx, fy, total = float32(0), float32(0), float32(0)
    for j in range(n):
        if j != i:
            dx, dy = x - points[j, 0], y - points[j, 1]
            q = float32(1) / (float32(1) + dx * dx + dy * dy)
            total += q
            fx += q * q * dx
            fy += q * q * dy
    out[i, 0], out[i, 1], out[i, 2] = fx, fy, total


BINS = 256


@cuda.jit
def split_histogram(bins, rows, gradients, hessians, out, n):
    """Boosted trees: the sums over a node's rows in each bin of each feature, in shared memory first."""
    sums = cuda.shared.array((BINS, 2), float32)
    tx, feature = cuda.threadIdx.x, cuda.blockIdx.y
    for b in range(tx, BINS, cuda.blockDim.x):
        sums[b, 0] = 0
        sums[b, 1] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        row = rows[i]
        b = bins[row, feature]
        cuda.atomic.add(sums, (b, 0), gradients[row])
        cuda.atomic.add(sums, (b, 1), hessians[row])
    cuda.syncthreads()
    for b in range(tx, BINS, cuda.blockDim.x):
        cuda.atomic.add(out, (feature, b, 0), sums[b, 0])
        cuda.atomic.add(out, (feature, b, 1), sums[b, 1])


@cuda.jit
def colour_round(starts, neighbours, priorities, colours, out, n):
    """Graphs: after Jones and Plassmann, a vertex that leads its uncoloured neighbours takes the first free colour."""
    v = cuda.grid(1)
    if v >= n:
        return
    out[v] = colours[v]
    if colours[v] >= 0:
        return
    taken = 0
    for edge in range(starts[v], starts[v + 1]):
        other = neighbours[edge]
        if colours[other] >= 0:
            taken |= 1 << colours[other]
        elif priorities[other] > priorities[v]:
            return
    colour = 0
    while (taken >> colour) & 1:
        colour += 1
    out[v] = colour


@cuda.jit(device=True)
def su3_multiply(a, b, product):
    for i in range(3):
        for j in range(3):
            total = complex64(0)
            for k in range(3):
                total += a[i, k] * b[k, j]
            product[i, j] = total


@cuda.jit
def su3_plaquette(links, forward, out, n):
    """Lattice QCD: the mean trace round the six squares at each site."""
    site = cuda.grid(1)
    if site >= n:
        return
    lower = cuda.local.array((3, 3), complex64)
    upper = cuda.local.array((3, 3), complex64)
    trace = float32(0)
    for mu in range(3):
        for nu in range(mu + 1, 4):
            su3_multiply(links[site, mu], links[forward[site, mu], nu], lower)
            su3_multiply(links[site, nu], links[forward[site, nu], mu], upper)
            for i in range(3):
                for j in range(3):
                    trace += (lower[i, j] * upper[i, j].conjugate()).real
    out[site] = trace / float32(18)


CAPACITIES = 1000


@cuda.jit
def knapsack(weights, values, out, n):
    """Logistics: a block finds an order's best load at every capacity, swapping two shared rows."""
    best = cuda.shared.array((2, CAPACITIES), int32)
    order, tx = cuda.blockIdx.x, cuda.threadIdx.x
    for c in range(tx, CAPACITIES, cuda.blockDim.x):
        best[0, c] = 0
    cuda.syncthreads()
    now = 0
    for item in range(weights.shape[1]):
        weight, value = weights[order, item], values[order, item]
        for c in range(tx, CAPACITIES, cuda.blockDim.x):
            keep = best[now, c]
            if c >= weight:
                keep = max(keep, best[now, c - weight] + value)
            best[1 - now, c] = keep
        now = 1 - now
        cuda.syncthreads()
    for c in range(tx, CAPACITIES, cuda.blockDim.x):
        out[order, c] = best[now, c]


BASES = 76


@cuda.jit(device=True)
def can_pair(a, b):
    """With A, C, G and U as 0 to 3: A-U, C-G and the wobble G-U."""
    return a + b == 3 or a + b == 5


@cuda.jit
def rna_fold(sequences, out, n):
    """Bioinformatics: Nussinov's most base pairs, a block to a sequence and a diagonal at a time."""
    pairs = cuda.shared.array((BASES, BASES), int16)
    bases = sequences[cuda.blockIdx.x]
    i = cuda.threadIdx.x
    if i < BASES:
        for j in range(BASES):
            pairs[j, i] = 0
    cuda.syncthreads()
    for span in range(4, BASES):
        j = i + span
        if j < BASES:
            best = pairs[i + 1, j - 1] + (1 if can_pair(bases[i], bases[j]) else 0)
            for k in range(i, j):
                best = max(best, pairs[i, k] + pairs[k + 1, j])
            pairs[i, j] = best
        cuda.syncthreads()
    if i == 0:
        out[cuda.blockIdx.x] = pairs[0, BASES - 1]


@cuda.jit
def bond_yield(prices, coupons, maturities, out, n):
    """Finance: the yield in per cent of a bond with half-yearly coupons, by Newton's method in float64."""
    i = cuda.grid(1)
    if i >= n:
        return
    payments = int(math.ceil(2 * maturities[i]))
    first = 2 * maturities[i] - (payments - 1)
    rate = coupons[i] / prices[i]
    for _ in range(50):
        factor = 1 / (1 + rate / 2)
        discount = factor**first
        value, slope = 0.0, 0.0
        for k in range(payments):
            cash = coupons[i] / 2
            if k == payments - 1:
                cash += 100
            value += cash * discount
            slope -= (first + k) / 2 * cash * discount * factor
            discount *= factor
        step = (value - prices[i]) / slope
        rate -= step
        if abs(step) < 1e-10:
            break
    out[i] = 100 * rate


@cuda.jit
def lomb_scargle(times, flux, frequencies, out, n):
    """Astronomy: the power at each frequency of a light curve that was sampled unevenly."""
    f = cuda.grid(1)
    if f >= n:
        return
    omega = float32(2 * math.pi) * frequencies[f]
    yc = ys = cc = ss = cs = float32(0)
    for j in range(len(times)):
        c, s = math.cos(omega * times[j]), math.sin(omega * times[j])
        yc += flux[j] * c
        ys += flux[j] * s
        cc += c * c
        ss += s * s
        cs += c * s
    shift = float32(0.5) * math.atan2(float32(2) * cs, cc - ss)
    c, s = math.cos(shift), math.sin(shift)
    cross = float32(2) * c * s * cs
    even = (c * yc + s * ys) ** 2 / (c * c * cc + cross + s * s * ss)
    odd = (c * ys - s * yc) ** 2 / (c * c * ss - cross + s * s * cc)
    out[f] = float32(0.5) * (even + odd)


UP, DOWN = 160, 147


@cuda.jit
def resample_audio(samples, filters, out, n):
    """Audio: 16-bit stereo from 44.1 to 48 kHz, through a bank of windowed sincs."""
    i = cuda.grid(1)
    if i >= n:
        return
    taps = filters.shape[1]
    centre, phase = divmod(i * DOWN, UP)
    left, right = float32(0), float32(0)
    for t in range(taps):
        j = centre + t - taps // 2 + 1
        if 0 <= j < samples.shape[0]:
            left += filters[phase, t] * float32(samples[j, 0])
            right += filters[phase, t] * float32(samples[j, 1])
    out[i, 0] = left / float32(32768)
    out[i, 1] = right / float32(32768)


@cuda.jit
def winding_number(points, polygon, out, n):
    """Mapping: how many times a boundary goes round each point, from the edges that cross its row."""
    i = cuda.grid(1)
    if i >= n:
        return
    x, y = points[i, 0], points[i, 1]
    corners, winding = len(polygon), 0
    for e in range(corners):
        following = (e + 1) % corners
        x0, y0, x1, y1 = polygon[e, 0], polygon[e, 1], polygon[following, 0], polygon[following, 1]
        side = (x1 - x0) * (y - y0) - (x - x0) * (y1 - y0)
        if y0 <= y:
            if y1 > y and side > 0:
                winding += 1
        elif y1 <= y and side < 0:
            winding -= 1
    out[i] = winding


KMER, SKETCH = 21, 8


@cuda.jit(device=True)
def scramble(h):
    h = (h ^ (h >> uint64(33))) * uint64(0xFF51AFD7ED558CCD)
    h = (h ^ (h >> uint64(33))) * uint64(0xC4CEB9FE1A85EC53)
    return h ^ (h >> uint64(33))


@cuda.jit
def kmer_sketch(reads, lengths, out, n):
    """Genomics: the least hash in each of eight buckets, over a read's canonical 21-mers that hold no N."""
    r = cuda.grid(1)
    if r >= n:
        return
    sketch = cuda.local.array(SKETCH, uint64)
    for b in range(SKETCH):
        sketch[b] = uint64(0xFFFFFFFFFFFFFFFF)
    mask = uint64((1 << (2 * KMER)) - 1)
    forward, reverse, run = uint64(0), uint64(0), 0
    for j in range(lengths[r]):
        base = reads[r, j]
        if base > 3:
            run = 0
            continue
        forward = ((forward << uint64(2)) | uint64(base)) & mask
        reverse = (reverse >> uint64(2)) | (uint64(3 - base) << uint64(2 * KMER - 2))
        run += 1
        if run >= KMER:
            h = scramble(min(forward, reverse))
            bucket = h % uint64(SKETCH)
            if h < sketch[bucket]:
                sketch[bucket] = h
    for b in range(SKETCH):
        out[r, b] = sketch[b]


SIGMA = (0x61707865, 0x3320646E, 0x79622D32, 0x6B206574)


@cuda.jit(device=True)
def rotate_left(x, by):
    return uint32((x << by) | (x >> (32 - by)))


@cuda.jit(device=True)
def quarter_round(x, a, b, c, d):
    x[a] += x[b]
    x[d] = rotate_left(x[d] ^ x[a], 16)
    x[c] += x[d]
    x[b] = rotate_left(x[b] ^ x[c], 12)
    x[a] += x[b]
    x[d] = rotate_left(x[d] ^ x[a], 8)
    x[c] += x[d]
    x[b] = rotate_left(x[b] ^ x[c], 7)


@cuda.jit
def chacha20(key, nonce, message, out, n):
    """Cryptography: RFC 8439's stream cipher, a thread to a block of 64 bytes."""
    block = cuda.grid(1)
    if block >= n:
        return
    state = cuda.local.array(16, uint32)
    x = cuda.local.array(16, uint32)
    for i in range(4):
        state[i] = SIGMA[i]
    for i in range(8):
        state[4 + i] = key[i]
    state[12] = block + 1
    for i in range(3):
        state[13 + i] = nonce[i]
    for i in range(16):
        x[i] = state[i]
    for _ in range(10):
        quarter_round(x, 0, 4, 8, 12)
        quarter_round(x, 1, 5, 9, 13)
        quarter_round(x, 2, 6, 10, 14)
        quarter_round(x, 3, 7, 11, 15)
        quarter_round(x, 0, 5, 10, 15)
        quarter_round(x, 1, 6, 11, 12)
        quarter_round(x, 2, 7, 8, 13)
        quarter_round(x, 3, 4, 9, 14)
    for i in range(16):
        out[block, i] = message[block, i] ^ uint32(x[i] + state[i])


def workloads(scale):
    draws = Draws()
    rng, random, octets = draws.rng, draws.random, draws.octets
    wider, more = scale, scale**2
    f4, i4 = np.float32, np.int32

    def normal(*shape):
        return rng.standard_normal(shape, f4)

    def words(*shape):
        return rng.integers(0, 2**32, shape, np.uint32)

    def picture(n):
        """Flat patches under a little noise, from 0 to 1."""
        patches = random(n // 13 + 1, n // 13 + 1).repeat(13, 0).repeat(13, 1)[:n, :n]
        return 0.92 * patches + 0.08 * random(n, n)

    n = 170 * wider
    yield square(nl_means, n, [picture(n)])
    n = 1000 * wider
    gy, gx = (4 * slope for slope in np.gradient(np.floor(255 * picture(n))))
    yield square(canny_thin, n, [gx, gy, np.hypot(gx, gy)], np.uint8)
    n = 1024 * wider
    yield square(clahe_apply, n, [(255 * picture(n)).astype(np.uint8), np.sort(octets(8, 8, 256))], np.uint8)
    n, height = 1920 * wider, 1080 * wider
    inputs = [octets(height, n), octets(height // 2, n)]
    yield cover(nv12_to_rgb, n, (n, height), (32, 8), inputs, (height, n, 3), np.uint8)
    n = 100 * more
    corners = 600 * random(n, 2)
    boxes = np.hstack([corners, np.minimum(corners + 24 + 300 * random(n, 2), 800)])
    yield cover(roi_align, n, (n * 32 * 49,), (256,), [normal(32, 50, 50), boxes], (n, 32, 7, 7))

    n = 4096 * more
    inputs = [words(n, 512), 0.01 * random(n, 32), 6 + octets(n, 32, below=4), normal(4096)]
    yield int4_gemv, (n,), (64,), inputs, np.zeros(n, f4), n
    n = 1000 * more
    inputs = [normal(n, 16, 128), np.arange(n, dtype=i4) % 700, f4(10000.0 ** (-np.arange(64) / 64))]
    yield rotary_embed, (n,), (256,), inputs, np.zeros((n, 16, 128), f4), n
    n = 2_000_000 * more
    state = np.stack([normal(n), 0.3 * normal(n), 0.01 + random(n)])
    yield adamw_step, (1024,), (256,), [normal(n), f4([0.01, 0.9, 0.999, 1e-8, 0.01, 500])], state, n
    n = 3000 * more
    tokens = np.where(np.arange(n) % 250 < 220, 8000 ** random(n), 0).astype(i4)
    yield cover(embedding_grad, n, (256, n), (64, 4), [tokens, normal(n, 256)], (8000, 256))
    n = 256 * wider  # whole tiles
    yield cover(flash_attention, n, (n, 8), (TILE, 1), [*normal(3, 8, n, DEPTH)], (8, n, DEPTH))
    n = 16_000 * more
    yield line(expert_router, n, [2 * normal(n, 64)], (n, CHOSEN, 2), threads=128)

    n = 100_000 * more
    yield line(boris_push, n, [32 * random(3, n), normal(3, n), *normal(2, 33, 33, 33, 3)], (6, n))
    n = 3500 * wider
    yield line(tsne_repulsion, n, [20 * normal(10, 2)[rng.integers(0, 10, n)] + 3 * normal(n, 2)], (n, 3))
    n = 20_000 * more
    rows = np.sort(rng.choice(3 * n, n, replace=False)).astype(i4)
    inputs = [octets(3 * n, 28), rows, random(3 * n) - 0.5, 0.25 * random(3 * n)]
    yield split_histogram, (4, 28), (256, 1), inputs, np.zeros((28, BINS, 2), f4), n
    n = 70_000 * more
    ends = rng.integers(0, n, 5 * n)
    others = (ends + rng.integers(1, 2000, 5 * n)) % n
    sources, targets = np.concatenate([ends, others]), np.concatenate([others, ends])
    starts = np.concatenate([[0], np.bincount(sources, minlength=n).cumsum()]).astype(i4)
    priorities = rng.permutation(n).astype(i4)
    colours = np.where(priorities > n // 2, rng.integers(0, 6, n), -1).astype(i4)
    inputs = [starts, targets[np.argsort(sources, kind="stable")].astype(i4), priorities, colours]
    yield line(colour_round, n, inputs, dtype=i4)
    sites = np.arange(8 * 12**3 * more, dtype=i4).reshape(-1, 12, 12, 12)
    n = sites.size
    links = np.linalg.qr(normal(n, 4, 3, 3) + 1j * normal(n, 4, 3, 3))[0]
    links /= (np.linalg.det(links) ** (1 / 3))[..., None, None]
    forward = np.stack([np.roll(sites, -1, axis).ravel() for axis in range(4)], 1)
    yield line(su3_plaquette, n, [np.ascontiguousarray(links, np.complex64), forward], threads=128)

    n = 200 * more
    inputs = [rng.integers(5, 120, (n, 50), i4), rng.integers(1, 500, (n, 50), i4)]
    yield knapsack, (n,), (256,), inputs, np.zeros((n, CAPACITIES), i4), n
    n = 80 * more
    yield rna_fold, (n,), (96,), [octets(n, BASES, below=4)], np.zeros(n, i4), n
    n = 25_000 * more
    coupons, maturities = rng.uniform(1, 8, n), rng.uniform(0.5, 30, n)
    prices = 100 + rng.uniform(-1.5, 1.5, n) * np.minimum(maturities, 10)
    yield line(bond_yield, n, [prices, coupons, maturities], dtype=np.float64, threads=128)
    n = 8000 * more
    times = np.sort(90 * random(400))
    flux = np.sin(4.1 * times) + normal(400)
    yield line(lomb_scargle, n, [times, flux - flux.mean(), np.linspace(0.02, 5, n, dtype=f4)], threads=128)
    n = 72_000 * more
    offsets = np.arange(32) - 15 - np.arange(UP)[:, None] / UP
    filters = f4(np.sinc(offsets) * np.cos(np.pi * offsets / 32) ** 2)
    yield line(resample_audio, n, [rng.integers(-20_000, 20_000, (n * DOWN // UP, 2), np.int16), filters], (n, 2))
    n = 30_000 * more
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    radii = 700 + 200 * np.sin(7 * angles) + 100 * random(300)
    polygon = f4(np.round(1024 + radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)))
    yield line(winding_number, n, [np.floor(2048 * random(n, 2)), polygon], dtype=i4)
    n = 12_000 * more
    reads = np.where(random(n, 150) < 0.003, np.uint8(4), octets(n, 150, below=4))
    yield line(kmer_sketch, n, [reads, rng.integers(100, 151, n, i4)], (n, SKETCH), np.uint64, 128)
    n = 80_000 * more
    yield line(chacha20, n, [words(8), words(3), words(n, 16)], (n, 16), np.uint32)
