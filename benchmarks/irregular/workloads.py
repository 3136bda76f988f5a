"""Thirty kernels that are hard on vectors: parsers, interpreters, 64-bit integers, scatters and costly functions."""

import math

import numpy as np
from launches import Draws, line, square

from lanewise import cuda, float32, float64, int32, int64, uint8, uint32, uint64


@cuda.jit(device=True)
def lanczos(t):
    if abs(t) < float32(1e-4):
        return float32(1)
    a = float32(math.pi) * t
    return float32(2) * math.sin(a) * math.sin(a * float32(0.5)) / (a * a)


@cuda.jit
def lanczos_resize(image, out, n):
    """Imaging: RGB bytes resized with a window of two lobes, into a network's input."""
    x, y = cuda.grid(2)
    if x >= n or y >= n:
        return
    size = image.shape[0]
    ratio = float32(size) / float32(n)
    u, v = float32(x) * ratio, float32(y) * ratio
    x0, y0 = int(u), int(v)
    r = g = b = total = float32(0)
    for j in range(y0 - 1, y0 + 3):
        wy = lanczos(v - float32(j))
        for i in range(x0 - 1, x0 + 3):
            if 0 <= i < size and 0 <= j < size:
                w = wy * lanczos(u - float32(i))
                r += w * image[j, i, 0]
                g += w * image[j, i, 1]
                b += w * image[j, i, 2]
                total += w
    total *= float32(255)
    out[y, x, 0] = r / total
    out[y, x, 1] = g / total
    out[y, x, 2] = b / total


@cuda.jit
def panorama(sphere, out, n):
    """360-degree video: a tilted pinhole view of an equirectangular picture."""
    x = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    y = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
    if x < n and y < n:
        height, width = sphere.shape
        a, b = float32(2 * x - n) / float32(n), float32(2 * y - n) / float32(n)
        up, ahead = float32(0.8) * b + float32(0.6), float32(0.8) - float32(0.6) * b
        longitude = math.atan2(a, ahead)
        latitude = math.asin(up / math.sqrt(a * a + up * up + ahead * ahead))
        u = (longitude / float32(2 * math.pi) + float32(0.5)) * float32(width)
        v = (latitude / float32(math.pi) + float32(0.5)) * float32(height - 1)
        i, j = int(math.floor(u)), int(math.floor(v))
        s, t = u - float32(i), v - float32(j)
        left, right, below = i % width, (i + 1) % width, min(j + 1, height - 1)
        top = sphere[j, left] + s * (sphere[j, right] - sphere[j, left])
        bottom = sphere[below, left] + s * (sphere[below, right] - sphere[below, left])
        out[y, x] = top + t * (bottom - top)


@cuda.jit
def census(image, out, n):
    """Stereo: each pixel's 7x7 comparisons as the bits of a word, from a shared tile with a halo."""
    tile = cuda.shared.array((22, 22), uint8)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    left, top = cuda.blockIdx.x * 16, cuda.blockIdx.y * 16
    for k in range(ty * 16 + tx, 22 * 22, 256):
        row, column = k // 22, k % 22
        tile[row, column] = image[min(max(top + row - 3, 0), n - 1), min(max(left + column - 3, 0), n - 1)]
    cuda.syncthreads()
    if left + tx < n and top + ty < n:
        centre = tile[ty + 3, tx + 3]
        bits = uint64(0)
        for dy in range(7):
            for dx in range(7):
                if dy == 3 and dx == 3:
                    continue
                bits <<= uint64(1)
                if tile[ty + dy, tx + dx] < centre:
                    bits |= uint64(1)
        out[top + ty, left + tx] = bits


@cuda.jit
def local_entropy(image, out, n):
    """Microscopy: the entropy of 16 grey levels in each 5x5 window. The first index is the row."""
    row, column = cuda.grid(2)
    if row < 2 or column < 2 or row >= n - 2 or column >= n - 2:
        return
    counts = cuda.local.array(16, int32)
    for k in range(16):
        counts[k] = 0
    for i in range(row - 2, row + 3):
        for j in range(column - 2, column + 3):
            counts[image[i, j] // 16] += 1
    entropy = float32(0)
    for k in range(16):
        if counts[k] > 0:
            p = float32(counts[k]) / float32(25)
            entropy -= p * math.log2(p)
    out[row, column] = entropy


@cuda.jit(device=True)
def to_hsv(r, g, b):
    high, low = max(r, g, b), min(r, g, b)
    gap = high - low
    if gap == 0:
        return float32(0), float32(0), high
    if high == r:
        h = (g - b) / gap
    elif high == g:
        h = (b - r) / gap + float32(2)
    else:
        h = (r - g) / gap + float32(4)
    return h, gap / high, high


@cuda.jit
def hue_shift(pixels, out, n):
    """Augmentation: to HSV, round the wheel, and back."""
    i = cuda.grid(1)
    if i < n:
        h, s, v = to_hsv(pixels[i, 0], pixels[i, 1], pixels[i, 2])
        h = (h + float32(1.7)) % float32(6)
        sector = int(h)
        f, one = h - float32(sector), float32(1)
        p, q, t = v * (one - s), v * (one - s * f), v * (one - s * (one - f))
        if sector == 0:
            r, g, b = v, t, p
        elif sector == 1:
            r, g, b = q, v, p
        elif sector == 2:
            r, g, b = p, v, t
        elif sector == 3:
            r, g, b = p, q, v
        elif sector == 4:
            r, g, b = t, p, v
        else:
            r, g, b = v, p, q
        out[i, 0], out[i, 1], out[i, 2] = r, g, b


@cuda.jit
def rasterise(corners, depths, out, n):
    """Graphics: a thread draws a small triangle into a depth buffer."""
    t = cuda.grid(1)
    if t >= n:
        return
    x0, y0 = corners[t, 0, 0], corners[t, 0, 1]
    x1, y1 = corners[t, 1, 0], corners[t, 1, 1]
    x2, y2 = corners[t, 2, 0], corners[t, 2, 1]
    area = (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)
    if area <= 0:
        return
    for y in range(max(min(y0, y1, y2), 0), min(max(y0, y1, y2) + 1, out.shape[0])):
        for x in range(max(min(x0, x1, x2), 0), min(max(x0, x1, x2) + 1, out.shape[1])):
            w0 = (x2 - x1) * (y - y1) - (y2 - y1) * (x - x1)
            w1 = (x0 - x2) * (y - y2) - (y0 - y2) * (x - x2)
            w2 = area - w0 - w1
            if w0 >= 0 and w1 >= 0 and w2 >= 0:
                cuda.atomic.max(out, (y, x), (w0 * depths[t, 0] + w1 * depths[t, 1] + w2 * depths[t, 2]) // area)


@cuda.jit
def adpcm_decode(packets, steps, moves, out, n):
    """Audio: IMA ADPCM, a packet to a thread."""
    p = cuda.grid(1)
    if p < n:
        sample, index = 0, 0
        for k in range(out.shape[1]):
            byte = int32(packets[p, k // 2])
            code = byte >> 4 if k % 2 else byte & 15
            step = steps[index]
            change = step >> 3
            if code & 4:
                change += step
            if code & 2:
                change += step >> 1
            if code & 1:
                change += step >> 2
            if code & 8:
                sample -= change
            else:
                sample += change
            sample = max(-32768, min(32767, sample))
            index = max(0, min(88, index + moves[code & 7]))
            out[p, k] = sample


@cuda.jit
def biquads(signals, sections, out, n):
    """EEG: a cascade of second-order filters along each channel, as SciPy's sosfilt."""
    c = cuda.grid(1)
    if c >= n:
        return
    state = cuda.local.array((8, 2), float64)
    for s in range(sections.shape[0]):
        state[s, 0] = 0.0
        state[s, 1] = 0.0
    for t in range(signals.shape[1]):
        x = signals[c, t] / 32768.0
        for s in range(sections.shape[0]):
            y = sections[s, 0] * x + state[s, 0]
            state[s, 0] = sections[s, 1] * x - sections[s, 4] * y + state[s, 1]
            state[s, 1] = sections[s, 2] * x - sections[s, 5] * y
            x = y
        out[c, t] = x


@cuda.jit
def beamform(echoes, out, n):
    """Ultrasound: delay and sum of complex echoes over an aperture that grows with depth."""
    i = cuda.grid(1)
    if i >= n * n:
        return
    x, z = float32(i % n) * float32(128) / float32(n), float32(i // n) * float32(128) / float32(n) + float32(8)
    re = im = float32(0)
    for e in range(echoes.shape[0]):
        dx = x - float32(2 * e)
        weight = float32(1) - float32(2) * abs(dx) / z
        if weight <= 0:
            continue
        delay = z + math.sqrt(dx * dx + z * z)
        k = int(delay)
        f = delay - float32(k)
        a = echoes[e, k, 0] + f * (echoes[e, k + 1, 0] - echoes[e, k, 0])
        b = echoes[e, k, 1] + f * (echoes[e, k + 1, 1] - echoes[e, k, 1])
        c, s = math.cos(float32(1.5) * delay), math.sin(float32(1.5) * delay)
        re += weight * (a * c - b * s)
        im += weight * (a * s + b * c)
    out[i] = math.log1p(math.hypot(re, im))


@cuda.jit
def parse_csv(text, starts, out, n):
    """Data frames: a line's decimal fields."""
    line = cuda.grid(1)
    if line >= n:
        return
    at, field = starts[line], 0
    digits, divisor, sign, fraction = 0, 1.0, 1, False
    while True:
        c = text[at]
        at += 1
        if c == 32:
            continue
        if 48 <= c <= 57:
            digits = digits * 10 + (c - 48)
            if fraction:
                divisor *= 10.0
        elif c == 45:
            sign = -1
        elif c == 46:
            fraction = True
        else:
            out[line, field] = sign * digits / divisor
            if c == 10:
                break
            field += 1
            digits, divisor, sign, fraction = 0, 1.0, 1, False


@cuda.jit
def utf8_decode(text, starts, out, n):
    """Text: strings become rows of code points."""
    s = cuda.grid(1)
    if s < n:
        at, count = starts[s], 0
        while at < starts[s + 1]:
            lead = text[at]
            if lead < 0x80:
                point, length = int32(lead), 1
            elif lead < 0xE0:
                point, length = lead & 0x1F, 2
            elif lead < 0xF0:
                point, length = lead & 0x0F, 3
            else:
                point, length = lead & 0x07, 4
            for k in range(1, length):
                point = (point << 6) | (text[at + k] & 0x3F)
            out[s, count] = point
            count += 1
            at += length


@cuda.jit
def stack_machine(programs, cases, out, n):
    """Genetic programming: each thread interprets its own postfix program on every case."""
    p = cuda.grid(1)
    if p >= n:
        return
    stack = cuda.local.array(16, float32)
    error = float32(0)
    for case in range(cases.shape[0]):
        top = 0
        for pc in range(programs.shape[1]):
            op = programs[p, pc]
            if op < 4:
                stack[top] = cases[case, op]
                top += 1
            elif op == 4:
                top -= 1
                stack[top - 1] += stack[top]
            elif op == 5:
                top -= 1
                stack[top - 1] -= stack[top]
            elif op == 6:
                top -= 1
                stack[top - 1] *= stack[top]
            elif op == 7:
                top -= 1
                stack[top - 1] /= float32(1) + abs(stack[top])
            elif op == 8:
                stack[top - 1] = -stack[top - 1]
            else:
                break
        error += abs(stack[0] - cases[case, 4])
    out[p] = error


@cuda.jit(device=True)
def mix(key):
    key = (key ^ (key >> uint64(33))) * uint64(0xFF51AFD7ED558CCD)
    key = (key ^ (key >> uint64(33))) * uint64(0xC4CEB9FE1A85EC53)
    return key ^ (key >> uint64(33))


@cuda.jit
def minimisers(reads, out, n):
    """Genomics: the least hash of each read's canonical 21-mers, starting again after an unknown base."""
    r = cuda.grid(1)
    if r < n:
        forward, backward, best, run = uint64(0), uint64(0), uint64(0xFFFFFFFFFFFFFFFF), 0
        for k in range(reads.shape[1]):
            letter = reads[r, k]
            if letter == 65:
                code = 0
            elif letter == 67:
                code = 1
            elif letter == 71:
                code = 2
            elif letter == 84:
                code = 3
            else:
                run = 0
                continue
            forward = ((forward << uint64(2)) | uint64(code)) & uint64((1 << 42) - 1)
            backward = (backward >> uint64(2)) | (uint64(3 - code) << uint64(40))
            run += 1
            if run >= 21:
                best = min(best, mix(min(forward, backward)))
        out[r] = best


@cuda.jit
def viterbi(symbols, moves, emissions, out, n):
    """Sequence labelling: the likeliest path through 6 hidden states, traced back."""
    i = cuda.grid(1)
    if i >= n:
        return
    score = cuda.local.array((2, 6), float32)
    back = cuda.local.array((50, 6), uint8)
    length = symbols.shape[1]
    for s in range(6):
        score[0, s] = emissions[s, symbols[i, 0]]
    for t in range(1, length):
        for s in range(6):
            best, source = float32(-1e30), 0
            for r in range(6):
                candidate = score[(t - 1) % 2, r] + moves[r, s]
                if candidate > best:
                    best, source = candidate, r
            score[t % 2, s] = best + emissions[s, symbols[i, t]]
            back[t, s] = source
    state = 0
    for s in range(1, 6):
        if score[(length - 1) % 2, s] > score[(length - 1) % 2, state]:
            state = s
    for t in range(length - 1, 0, -1):
        out[i, t] = state
        state = back[t, state]
    out[i, 0] = state


@cuda.jit(device=True)
def philox(a, b, key):
    for _ in range(10):
        product = uint64(a) * uint64(0xD256D193)
        a, b = uint32((product >> uint64(32)) ^ key ^ b), uint32(product)
        key = uint32(key + 0x9E3779B9)
    return a, b


@cuda.jit
def ising(spins, out, n):
    """Statistical physics: a Metropolis step for the black squares of a torus, with Philox."""
    x, y = cuda.grid(2)
    if x < n and y < n:
        spin = spins[y, x]
        if (x + y) % 2 == 0:
            around = spins[(y - 1) % n, x] + spins[(y + 1) % n, x] + spins[y, (x - 1) % n] + spins[y, (x + 1) % n]
            bits, _ = philox(uint32(x), uint32(y), uint32(2024))
            cost = 2 * spin * around
            if cost <= 0 or float32(bits >> 8) / float32(1 << 24) < math.exp(float32(-0.44) * float32(cost)):
                spin = -spin
        out[y, x] = spin


@cuda.jit(device=True)
def xorshift(state):
    state ^= state << uint64(13)
    state ^= state >> uint64(7)
    state ^= state << uint64(17)
    return state, (float64(state >> uint64(11)) + 0.5) / 9007199254740992.0


@cuda.jit
def barrier_option(seeds, out, n):
    """Finance: an Asian call that is knocked out, with normals by the polar method, in doubles."""
    i = cuda.grid(1)
    if i >= n:
        return
    state, price, total = seeds[i], 100.0, 0.0
    for _ in range(52):
        while True:
            state, u = xorshift(state)
            state, v = xorshift(state)
            u, v = 2 * u - 1, 2 * v - 1
            s = u * u + v * v
            if s < 1:
                break
        price *= math.exp(0.0002 + 0.035 * u * math.sqrt(-2 * math.log(s) / s))
        if price > 130:
            out[i] = 0
            return
        total += price
    out[i] = max(total / 52 - 95, 0.0)


@cuda.jit
def bootstrap(sample, out, n):
    """Statistics: the means of resamples drawn with PCG32."""
    i = cuda.grid(1)
    if i < n:
        state, increment = uint64(42), uint64(2 * i + 1)
        total = 0.0
        for _ in range(len(sample)):
            state = state * uint64(6364136223846793005) + increment
            shifted = uint32(((state >> uint64(18)) ^ state) >> uint64(27))
            turn = uint32(state >> uint64(59))
            bits = uint32((shifted >> turn) | (shifted << ((32 - turn) & 31)))
            total += sample[bits % len(sample)]
        out[i] = total / len(sample)


@cuda.jit
def fem_assemble(points, elements, starts, columns, out, n):
    """Finite elements: linear triangles add their stiffness to a CSR matrix."""
    e = cuda.grid(1)
    if e >= n:
        return
    b = cuda.local.array(3, float64)
    c = cuda.local.array(3, float64)
    for i in range(3):
        p, q = elements[e, (i + 1) % 3], elements[e, (i + 2) % 3]
        b[i] = points[p, 1] - points[q, 1]
        c[i] = points[q, 0] - points[p, 0]
    area = 0.5 * abs(b[0] * c[1] - b[1] * c[0])
    for i in range(3):
        row = elements[e, i]
        for j in range(3):
            for k in range(starts[row], starts[row + 1]):
                if columns[k] == elements[e, j]:
                    cuda.atomic.add(out, k, (b[i] * b[j] + c[i] * c[j]) / (4 * area))
                    break


@cuda.jit
def block_ell(blocks, columns, vector, out, n):
    """Elasticity: a product with 3x3 blocks in ELLPACK form, padded with -1. A block of threads is 3 by 20."""
    component = cuda.threadIdx.x
    row = cuda.blockIdx.x * cuda.blockDim.y + cuda.threadIdx.y
    if row < n:
        total = 0.0
        for k in range(columns.shape[1]):
            column = columns[row, k]
            if column < 0:
                break
            for j in range(3):
                total += blocks[row, k, component, j] * vector[column, j]
        out[row, component] = total


@cuda.jit
def cholesky_solve(matrices, sides, out, n):
    """Recommenders: each user's small normal equations."""
    u = cuda.grid(1)
    if u >= n:
        return
    rank = sides.shape[1]
    lower = cuda.local.array((16, 16), float32)
    y = cuda.local.array(16, float32)
    for i in range(rank):
        for j in range(i + 1):
            total = matrices[u, i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = math.sqrt(total) if i == j else total / lower[j, j]
    for i in range(rank):
        total = sides[u, i]
        for k in range(i):
            total -= lower[i, k] * y[k]
        y[i] = total / lower[i, i]
    for i in range(rank - 1, -1, -1):
        total = y[i]
        for k in range(i + 1, rank):
            total -= lower[k, i] * out[u, k]
        out[u, i] = total / lower[i, i]


@cuda.jit(device=True)
def hll_flux(hl, ql, hr, qr):
    ul, ur = ql / hl, qr / hr
    cl, cr = math.sqrt(9.81 * hl), math.sqrt(9.81 * hr)
    sl, sr = min(ul - cl, ur - cr), max(ul + cl, ur + cr)
    fl, fr = ql * ul + 4.905 * hl**2, qr * ur + 4.905 * hr**2
    if sl >= 0:
        return ql, fl
    if sr <= 0:
        return qr, fr
    return (sr * ql - sl * qr + sl * sr * (hr - hl)) / (sr - sl), (sr * fl - sl * fr + sl * sr * (qr - ql)) / (sr - sl)


@cuda.jit
def shallow_water(cells, out, n):
    """Rivers: a finite-volume step with Manning's friction. A cell is its depth and its discharge."""
    i = cuda.grid(1)
    if 0 < i < n - 1:
        h, q = cells[i, 0], cells[i, 1]
        mass_in, push_in = hll_flux(cells[i - 1, 0], cells[i - 1, 1], h, q)
        mass_out, push_out = hll_flux(h, q, cells[i + 1, 0], cells[i + 1, 1])
        out[i, 0] = h - 0.02 * (mass_out - mass_in)
        out[i, 1] = q - 0.02 * (push_out - push_in) - 0.001 * q * abs(q) / h ** (7 / 3)


@cuda.jit
def fdtd_materials(fields, materials, out, n):
    """Electromagnetics: Ez from the curl of H, by material, in blocks of 10 by 10. A cell is Ez, Hx, Hy."""
    x, y = cuda.grid(2)
    if x < 1 or y < 1 or x >= n or y >= n:
        return
    curl = fields[y, x, 2] - fields[y, x - 1, 2] - fields[y, x, 1] + fields[y - 1, x, 1]
    e, material = fields[y, x, 0], materials[y, x]
    if material == 0:
        out[y, x] = e + float32(0.5) * curl
    elif material == 1:
        out[y, x] = e + float32(0.125) * curl
    elif material == 2:
        out[y, x] = float32(0.9) * e + float32(0.2) * curl
    elif material == 3:
        out[y, x] = e + float32(0.5) * curl / (float32(2) + float32(0.3) * e * e)
    else:
        out[y, x] = 0


@cuda.jit
def ewald_real(atoms, out, n):
    """Chemistry: the screened energy of each atom with the later ones, in a periodic box. An atom is x, y, z, q."""
    i = cuda.grid(1)
    if i < n:
        box, energy = float32(32), float32(0)
        for j in range(i + 1, n):
            squared = float32(0)
            for axis in range(3):
                d = atoms[i, axis] - atoms[j, axis]
                d -= box * float32(round(d / box))
                squared += d * d
            if squared < 100:
                r = math.sqrt(squared)
                energy += atoms[j, 3] * math.erfc(float32(0.3) * r) / r
        out[i] = atoms[i, 3] * energy


@cuda.jit
def kepler(orbits, out, n):
    """Astronomy: radial velocities, by Newton's method on Kepler's equation, in a grid-stride loop."""
    for i in range(cuda.grid(1), n, cuda.gridsize(1)):
        mean, e, periapsis = orbits[i, 0] % (2 * math.pi), orbits[i, 1], orbits[i, 2]
        anomaly = mean if e < 0.8 else math.pi
        for _ in range(30):
            step = (anomaly - e * math.sin(anomaly) - mean) / (1 - e * math.cos(anomaly))
            anomaly -= step
            if abs(step) < 1e-10:
                break
        true = 2 * math.atan2(math.sqrt(1 + e) * math.sin(anomaly / 2), math.sqrt(1 - e) * math.cos(anomaly / 2))
        out[i] = math.cos(true + periapsis) + e * math.cos(periapsis)


@cuda.jit
def in_polygon(points, vertices, starts, out, n):
    """Maps: the first district that holds each point, by counting crossings."""
    p = cuda.grid(1)
    if p >= n:
        return
    x, y = points[p, 0], points[p, 1]
    for district in range(len(starts) - 1):
        inside = False
        j = starts[district + 1] - 1
        for i in range(starts[district], starts[district + 1]):
            xi, yi, xj, yj = vertices[i, 0], vertices[i, 1], vertices[j, 0], vertices[j, 1]
            if (yi > y) != (yj > y) and x < (xj - xi) * (y - yi) / (yj - yi) + xi:
                inside = not inside
            j = i
        if inside:
            out[p] = district
            return
    out[p] = -1


@cuda.jit
def viewshed(heights, out, n):
    """Terrain: whether a mast in the middle sees each cell, along Bresenham's line."""
    x, y = cuda.grid(2)
    if x >= n or y >= n:
        return
    cx = cy = n // 2
    eye = heights[cy, cx] + 120
    dx, dy = abs(x - cx), abs(y - cy)
    sx, sy = 1 if x > cx else -1, 1 if y > cy else -1
    error, steps, rise = dx - dy, max(dx, dy), heights[y, x] - eye
    visible = 1
    for k in range(1, steps):
        twice = 2 * error
        if twice > -dy:
            error -= dy
            cx += sx
        if twice < dx:
            error += dx
            cy += sy
        if (heights[cy, cx] - eye) * steps > rise * k:
            visible = 0
            break
    out[y, x] = visible


@cuda.jit
def dry_spells(rain, out, n):
    """Climate: down each station's column of days, with gaps: the longest drought, and Welford's mean and spread."""
    s = cuda.grid(1)
    if s < n:
        count, run, longest, mean, squares = 0, 0, 0, 0.0, 0.0
        for day in range(rain.shape[0]):
            value = rain[day, s]
            if math.isnan(value):
                continue
            if value < 1:
                run += 1
                longest = max(longest, run)
            else:
                run = 0
                count += 1
                gap = value - mean
                mean += gap / count
                squares += gap * (value - mean)
        out[s, 0] = longest
        out[s, 1] = mean
        out[s, 2] = math.sqrt(squares / (count - 1)) if count > 1 else 0.0


@cuda.jit
def overlap_masks(boxes, out, n):
    """Detection: the bit masks of non-maximum suppression, 64 boxes by 64 to a block, as in torchvision."""
    row, column, t = cuda.blockIdx.y, cuda.blockIdx.x, cuda.threadIdx.x
    if row > column:
        return
    others = cuda.shared.array((64, 4), float32)
    count = min(n - column * 64, 64)
    if t < count:
        for k in range(4):
            others[t, k] = boxes[column * 64 + t, k]
    cuda.syncthreads()
    i = row * 64 + t
    if i < n:
        a = boxes[i]
        mask = uint64(0)
        for j in range(t + 1 if row == column else 0, count):
            b = others[j]
            width = max(min(a[2], b[2]) - max(a[0], b[0]), float32(0))
            height = max(min(a[3], b[3]) - max(a[1], b[1]), float32(0))
            both = width * height
            if both > float32(0.5) * ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - both):
                mask |= uint64(1) << uint64(j)
        out[i, column] = mask


@cuda.jit
def focal_loss(logits, labels, out, n):
    """Detection: the sigmoid focal loss of 21 classes, in a grid-stride loop over a flat index."""
    classes, one = logits.shape[1], float32(1)
    i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x
    while i < n * classes:
        anchor, c = i // classes, i % classes
        if labels[anchor] >= 0:
            z = logits[anchor, c]
            weight = float32(0.25)
            if labels[anchor] != c:
                z, weight = -z, float32(0.75)
            miss = one / (one + math.exp(z))
            out[anchor, c] = weight * miss ** float32(1.5) * (max(-z, float32(0)) + math.log1p(math.exp(-abs(z))))
        i += cuda.gridDim.x * cuda.blockDim.x


@cuda.jit
def miller_rabin(numbers, out, n):
    """Number theory: strong tests to the bases 2, 7 and 61, for odd numbers below 2**31."""
    i = cuda.grid(1)
    if i >= n:
        return
    m = int64(numbers[i])
    d, twos = m - 1, 0
    while d % 2 == 0:
        d //= 2
        twos += 1
    for witness in (2, 7, 61):
        x, base, power = 1, witness, d
        while power > 0:
            if power & 1:
                x = x * base % m
            base = base * base % m
            power >>= 1
        if x == 1 or x == m - 1:
            continue
        for _ in range(twos - 1):
            x = x * x % m
            if x == m - 1:
                break
        else:
            out[i] = 0
            return
    out[i] = 1


def postfix_programs(rng, n, longest=31):
    """Valid programs of many lengths: 0 to 3 push, 4 to 7 combine, 8 negates and 9 stops."""
    programs, depth = np.empty((n, longest), np.uint8), np.zeros(n, int)
    lengths = rng.integers(9, longest + 1, n)
    for pc in range(longest):
        left = lengths - pc
        push = (depth < 2) | ((rng.random(n) < 0.5) & (depth < left - 1) & (depth < 15))
        op = np.where(push, rng.integers(0, 4, n), rng.integers(4, 8, n))
        op[(depth > 0) & (((depth < left) & (rng.random(n) < 0.1)) | ((depth == 1) & (left == 1)))] = 8
        op[left <= 0] = 9
        programs[:, pc] = op
        depth += (op < 4).astype(int) - ((op >= 4) & (op < 8))
    return programs


def packed(rng, lines, n):
    """`n` of the lines, drawn at random, end to end, and where each starts."""
    chosen = [lines[k] for k in rng.integers(0, len(lines), n)]
    starts = np.cumsum([0, *map(len, chosen)]).astype(np.int32)
    return [np.frombuffer(b"".join(chosen), np.uint8).copy(), starts]


def mesh(rng, side):
    """A shaken grid of triangles, and the pattern of its matrix."""
    count = side * side
    points = np.stack(np.divmod(np.arange(count), side), 1) + 0.3 * rng.random((count, 2))
    corner = np.arange(count).reshape(side, side)[:-1, :-1].reshape(-1, 1, 1)
    elements = (corner + [[0, 1, side], [1, side + 1, side]]).reshape(-1, 3)
    pairs = np.sort(elements[:, :, None] * count + elements[:, None, :], None)
    rows, columns = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count)
    return [points, *(a.astype(np.int32) for a in (elements, np.searchsorted(rows, np.arange(count + 1)), columns))]


def workloads(scale):
    draws = Draws()
    rng, random, octets = draws.rng, draws.random, draws.octets
    wider, more = scale, scale**2

    n = 299 * wider
    yield square(lanczos_resize, n, [octets(375 * wider, 375 * wider, 3)], cell=(3,))
    n = 900 * wider
    yield square(panorama, n, [random(700, 1400)], threads=(32, 8))
    n = 750 * wider
    yield square(census, n, [octets(n, n)], np.uint64)
    n = 410 * wider
    yield square(local_entropy, n, [octets(n, n)])
    n = 700_000 * more
    yield line(hue_shift, n, [random(n, 3)], (n, 3))
    n = 30_000 * more
    corners = rng.integers(0, 1000, (n, 1, 2), np.int32) + rng.integers(-7, 8, (n, 3, 2), np.int32)
    yield line(rasterise, n, [corners, rng.integers(1, 65536, (n, 3), np.int32)], (1000, 1000), np.int32, 128)

    n, steps = 3000 * more, np.round(np.geomspace(7, 32767, 89)).astype(np.int16)
    codes = rng.choice(8, (2, n, 252), p=[0.25, 0.22, 0.18, 0.14, 0.1, 0.06, 0.03, 0.02]) + 8 * octets(
        2, n, 252, below=2
    )
    tables = [steps, np.array([-1, -1, -1, -1, 2, 4, 6, 8], np.int8)]
    yield line(adpcm_decode, n, [(codes[0] + 16 * codes[1]).astype(np.uint8), *tables], (n, 504), np.int16, 64)
    n, sections = 500 * more, np.array([[0.2, 0.4, 0.2, 1, -0.4 - 0.1 * s, 0.2 + 0.1 * s] for s in range(4)])
    yield line(biquads, n, [rng.integers(-32768, 32768, (n, 2000), np.int16), sections], (n, 2000), np.float64, 32)
    n = 170 * wider
    yield beamform, (-(-n * n // 128),), (128,), [random(64, 400, 2) - 0.5], np.zeros(n * n, np.float32), n

    n = 30_000 * more
    rows = rng.normal(size=(5000, 6)) * 10.0 ** rng.integers(0, 5, (5000, 6))
    lines = [(", ".join(f"{v:.{k % 4}f}" for k, v in enumerate(row)) + "\n").encode() for row in rows]
    yield line(parse_csv, n, packed(rng, lines, n), (n, 6), np.float64)
    letters = rng.choice(list("ae téж語😀"), (5000, 60), p=[0.25, 0.25, 0.15, 0.2, 0.05, 0.05, 0.04, 0.01]).tolist()
    lines = ["".join(row[: rng.integers(10, 61)]).encode() for row in letters]
    yield line(utf8_decode, n, packed(rng, lines, n), (n, 60), np.int32)
    n = 3000 * more
    yield line(stack_machine, n, [postfix_programs(rng, n), 2 * random(24, 5) - 1], threads=64)
    n = 12_000 * more
    reads = rng.choice(np.frombuffer(b"ACGTN", np.uint8), (n, 151), p=[0.249] * 4 + [0.004])
    yield line(minimisers, n, [reads], dtype=np.uint64, threads=128)
    n = 6000 * more
    model = [np.log(random(6, count) + np.float32(0.01)) for count in (6, 20)]
    yield line(viterbi, n, [octets(n, 50, below=20), *model], (n, 50), np.uint8, 128)

    n = 1000 * wider
    yield square(ising, n, [2 * rng.integers(0, 2, (n, n), np.int8) - 1], np.int8)
    n = 8000 * more
    yield line(barrier_option, n, [rng.integers(1, 2**64, n, np.uint64)], dtype=np.float64)
    n = 2000 * more
    yield line(bootstrap, n, [100 * rng.normal(size=1237)], dtype=np.float64, threads=100)

    inputs = mesh(rng, 170 * wider)
    yield line(fem_assemble, len(inputs[1]), inputs, len(inputs[3]), np.float64, 128)
    n = 30_001 * more
    columns = (np.arange(n)[:, None] + rng.integers(-500, 500, (n, 12))) % n
    columns[np.arange(12) >= rng.integers(6, 13, (n, 1))] = -1
    inputs = [rng.random((n, 12, 3, 3)), columns.astype(np.int32), rng.random((n, 3))]
    yield block_ell, (-(-n // 20), 1), (3, 20), inputs, np.zeros((n, 3)), n
    n = 15_000 * more
    half = random(n, 10, 10) - 0.5
    matrices = half + half.transpose(0, 2, 1) + 10 * np.eye(10, dtype=np.float32)
    yield line(cholesky_solve, n, [np.ascontiguousarray(matrices), 10 * random(n, 10)], (n, 10), threads=64)
    n = 250_000 * more
    yield line(shallow_water, n, [rng.random((n, 2)) * [2, 6] + [0.2, -3]], (n, 2), np.float64)
    n = 1205 * wider
    materials = octets(n // 7 + 1, n // 7 + 1, below=5).repeat(7, 0).repeat(7, 1)[:n, :n].copy()
    yield square(fdtd_materials, n, [random(n, n, 3), materials], threads=(10, 10))
    n = 2000 * wider
    places = np.stack(np.unravel_index(rng.choice(128**3, n, replace=False), (128,) * 3), 1) / 4  # distances are exact
    yield line(ewald_real, n, [np.hstack([places, 2 * random(n, 1) - 1]).astype(np.float32)], threads=64)
    n = 70_000 * more
    yield kepler, (40,), (256,), [rng.random((n, 3)) * [100, 0.95, 6]], np.zeros(n), n

    n, sides = 15_000 * more, rng.integers(5, 30, 25)
    turns = np.concatenate([np.exp(2j * np.pi * np.arange(count) / count) for count in sides])
    outline = np.repeat(np.arange(25) % 5 + np.arange(25) // 5 * 1j, sides) + turns * rng.uniform(0.4, 0.7, len(turns))
    districts = [np.stack([outline.real, outline.imag], 1), np.cumsum([0, *sides]).astype(np.int32)]
    yield line(in_polygon, n, [5 * rng.random((n, 2)) - 0.5, *districts], dtype=np.int32)
    n = 251 * wider
    wave = np.sin(np.arange(n) / 11)
    yield square(
        viewshed, n, [(500 + 40 * np.outer(wave, wave) + 3 * random(n, n)).astype(np.int16)], np.uint8, (), (8, 8)
    )
    n = 6001 * more
    rain = 20 * random(365, n) ** 5
    rain[random(365, n) < 0.03] = np.nan
    yield line(dry_spells, n, [rain], (n, 3), np.float64, 128)
    n = 4000 * wider
    corner, groups = np.floor(400 * random(n, 2)), -(-n // 64)  # whole numbers: areas are exact
    boxes = np.hstack([corner, corner + np.floor(40 + 100 * random(n, 2))])
    yield overlap_masks, (groups, groups), (64, 1), [boxes], np.zeros((n, groups), np.uint64), n
    n = 25_000 * more
    inputs = [12 * random(n, 21) - 6, rng.integers(-1, 21, n, np.int32)]
    yield focal_loss, (64,), (512,), inputs, np.zeros((n, 21), np.float32), n
    n = 25_000 * more
    yield line(miller_rabin, n, [rng.integers(2**20, 2**31, n, np.int32) | 1], dtype=np.uint8)
