"""The kernels of a solve. src/solvers/verdict.h explains its rounds.

An iteration is a product, a step and a turn. A kernel that ends in a sum leaves one number for each block, and each
block of the next kernel adds those up for itself: no atomics, no grid barrier, and the same bits every time. Where one
block holds the whole vector, one kernel takes both step and turn.

Once a round has stopped, a kernel still passes its barriers, over no elements: PoCL builds barriers in branches
slowly, and sometimes wrongly.

    r, p, q     the scaled residual, the direction, and A times the direction
    d           this round's scaled correction to x
    weights     one over A's diagonal, or empty
    curvatures  for each block of the product, its part of p.q
    sums        for each block of the step, its parts of r.r and of r.z, where z is r times the weights
    state       the scalars below. No kernel writes one that another of its blocks reads.
    report      why the round stopped, and after how many iterations, in memory that the host sees
    history     for each iteration that fits: the residual, alpha and beta
"""

import math
from typing import Any

import numpy as np

from lanewise import cuda
from lanewise._kernel import jit
from lanewise.solvers._device import (
    block_sum,
    is_leader,
    multiply_dense,
    multiply_sparse,
    my_elements,
    reduce_block,
    total,
)

MAY_STEP, MAY_TURN, ITERATIONS, RZ, LAST_RZ, ALPHA, BETA, SCALE, GOAL, LIMIT, CENTRE, RADIUS = range(12)
NOT_YET, DONE, BREAKDOWN, NOT_FINITE, DIVERGED = range(5)
# Within its bounds, Chebyshev's polynomial never lets r.z grow. This leaves room for rounding.
DIVERGENCE = 1e4


@jit
def clear(x: Any, image: Any) -> None:
    for i in my_elements(x.size):
        x[i] = image[i] = 0


def weight_of(diagonal: Any) -> Any:
    """Any positive weight is a valid preconditioner, which leaves it to the iteration to find A indefinite."""
    return 1 / diagonal if diagonal > 0 else 1


@jit
def dense_weights(matrix: Any, weights: Any, first_row: int) -> None:
    for row in my_elements(matrix.shape[0]):
        weights[first_row + row] = weight_of(matrix[row, first_row + row])


@jit
def sparse_weights(data: Any, indices: Any, indptr: Any, weights: Any, first_row: int) -> None:
    for row in my_elements(indptr.size - 1):
        diagonal = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            if np.int64(indices[entry]) == first_row + row:
                diagonal += data[entry]
        weights[first_row + row] = weight_of(diagonal)


def product(multiply: Any, matrix: Any, arguments: Any) -> None:
    """`matrix` is the rows from `first_block` on. Sums are in the type of `out`."""
    p, out, curvatures, state, is_iteration, block_rows, first_block = arguments
    count = block_rows if not is_iteration or state[MAY_STEP] else 0
    # Every other iteration runs backwards, and so starts with the rows that are still in the cache.
    is_backwards = is_iteration and int(state[ITERATIONS]) % 2 == 0
    block = cuda.gridDim.x - 1 - cuda.blockIdx.x if is_backwards else cuda.blockIdx.x

    def store(own_row: int, value: Any) -> Any:
        row = first_block * block_rows + own_row
        out[row] = value
        return np.float64(value) * p[row]

    curvature = block_sum(multiply(matrix, p, block * block_rows, count, out.dtype.type(0), store))
    if is_leader() and first_block + block < curvatures.size:
        curvatures[first_block + block] = curvature


@jit
def dense_product(
    matrix: Any, p: Any, out: Any, curvatures: Any, state: Any, is_iteration: bool, block_rows: int, first_block: int
) -> None:
    product(multiply_dense, matrix, (p, out, curvatures, state, is_iteration, block_rows, first_block))


@jit
def sparse_product(
    data: Any,
    indices: Any,
    indptr: Any,
    p: Any,
    out: Any,
    curvatures: Any,
    state: Any,
    is_iteration: bool,
    block_rows: int,
    first_block: int,
) -> None:
    matrix = data, indices, indptr
    product(multiply_sparse, matrix, (p, out, curvatures, state, is_iteration, block_rows, first_block))


def leave_sums(sums: Any, pair: Any) -> None:
    if is_leader():
        sums[cuda.blockIdx.x, 0], sums[cuda.blockIdx.x, 1] = pair[0], pair[1]


def total_sums(sums: Any) -> tuple[Any, Any]:
    rr = rz = 0.0
    for block in range(cuda.threadIdx.x, len(sums), cuda.blockDim.x):
        rr += sums[block, 0]
        rz += sums[block, 1]
    pair = reduce_block((rr, rz))
    return pair[0], pair[1]


@jit
def measure(b: Any, image: Any, norms: Any) -> None:
    """Each block's part of |b| and of |b - Ax|. Unlike a sum of squares, `hypot` neither overflows nor underflows."""
    b_norm = residual = 0.0
    for i in my_elements(b.size):
        b_norm = math.hypot(b_norm, np.float64(b[i]))
        residual = math.hypot(residual, b[i] - image[i])
    leave_sums(norms, reduce_block((b_norm, residual), math.hypot))


def preconditioned(value: Any, weights: Any, i: int) -> Any:
    return value * weights[i] if weights.size else value


def update_residual(is_due: Any, r: Any, weights: Any, sums: Any, new_value: Any, then: Any) -> None:
    """Sets each r[i] to `new_value(i)`, calls `then(i, z[i])`, and leaves the sums."""
    rr = rz = 0.0
    for i in my_elements(r.size if is_due else 0):
        r[i] = value = r.dtype.type(new_value(i))
        z = preconditioned(value, weights, i)
        then(i, z)
        rr += np.float64(value) * value
        rz += np.float64(value) * z
    leave_sums(sums, reduce_block((rr, rz)))


@jit
def begin(b: Any, image: Any, scale: float, r: Any, p: Any, d: Any, weights: Any, sums: Any) -> None:
    def start(i: int, z: Any) -> None:
        p[i], d[i] = z, 0

    update_residual(True, r, weights, sums, lambda i: (b[i] - image[i]) / scale, start)


@jit
def set_state(
    sums: Any, state: Any, scale: float, goal: float, done: int, limit: int, centre: float, radius: float
) -> None:
    rz = total_sums(sums)[1]
    if is_leader():
        state[MAY_STEP], state[RZ] = 1, rz
        state[ITERATIONS], state[LIMIT], state[SCALE], state[GOAL] = done, limit, scale, goal
        state[CENTRE], state[RADIUS] = centre, radius
        state[ALPHA], state[BETA] = 1 / centre, (radius / centre) ** 2 / 2


@jit
def correct(x: Any, d: Any, scale: float) -> None:
    for i in my_elements(x.size):
        x[i] += scale * d[i]


def is_first() -> Any:
    """Whether this is the one thread that writes the state."""
    return is_leader() and cuda.blockIdx.x == 0


def end_round(state: Any, report: Any, stop: int) -> None:
    """The host polls the first word on purpose, to stop queueing early, so the callers ignore that race."""
    report[0], report[1] = stop, state[ITERATIONS]


def end_iteration(state: Any, report: Any, history: Any, rr: float, beta: float, stop: int) -> None:
    done = int(state[ITERATIONS])
    state[ITERATIONS] = done + 1
    if not math.isfinite(rr) and stop == NOT_YET:
        stop = NOT_FINITE
    elif rr <= state[GOAL] or (stop == NOT_YET and done + 1 >= state[LIMIT]):
        stop = DONE
    if done < len(history):
        # The next round starts afresh, as if beta were zero.
        history[done, 0], history[done, 1] = math.sqrt(rr) * state[SCALE], state[ALPHA]
        history[done, 2] = beta if stop == NOT_YET else 0.0
    if stop != NOT_YET:
        state[MAY_STEP] = 0
        end_round(state, report, stop)


def step_cg(r: Any, q: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any) -> None:
    """A breakdown changes nothing, so the iterations that are queued after it end here too."""
    curvature = total(curvatures)
    alpha = r.dtype.type(state[RZ] / curvature if curvature > 0 else 0.0)
    may_step = state[MAY_STEP] != 0
    is_sound = 0 < curvature < math.inf and math.isfinite(alpha)
    if is_first():
        state[MAY_TURN], state[ALPHA], state[LAST_RZ] = may_step and is_sound, alpha, state[RZ]
        if may_step and not is_sound:
            end_round(state, report, BREAKDOWN if curvature <= 0 else NOT_FINITE)
    update_residual(may_step and is_sound, r, weights, sums, lambda i: r[i] - alpha * q[i], lambda i, z: None)


def turn_cg(r: Any, p: Any, d: Any, weights: Any, sums: Any, state: Any, report: Any, history: Any) -> None:
    """Moves d along p, which is read here anyway, and then turns p."""
    rr, rz = total_sums(sums)
    may_turn = state[MAY_TURN] != 0
    alpha, beta = p.dtype.type(state[ALPHA]), rz / state[LAST_RZ] if may_turn else 0.0
    for i in my_elements(p.size if may_turn else 0):
        direction = p[i]
        d[i] += alpha * direction
        p[i] = preconditioned(r[i], weights, i) + p.dtype.type(beta) * direction
    if is_first() and may_turn:
        state[RZ] = rz
        end_iteration(state, report, history, rr, beta, NOT_YET)


@jit
def cg_step(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    step_cg(r, q, weights, curvatures, sums, state, report)  # lanewise: ignore[host-race]


@jit
def cg_turn(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    turn_cg(r, p, d, weights, sums, state, report, history)  # lanewise: ignore[host-race]


@jit
def cg_step_and_turn(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    step_cg(r, q, weights, curvatures, sums, state, report)  # lanewise: ignore[host-race]
    cuda.syncthreads()
    turn_cg(r, p, d, weights, sums, state, report, history)  # lanewise: ignore[host-race]


def step_chebyshev(r: Any, p: Any, q: Any, d: Any, weights: Any, sums: Any, state: Any) -> None:
    """The coefficients follow from the bounds, so one pass moves every vector."""
    alpha, beta = r.dtype.type(state[ALPHA]), r.dtype.type(state[BETA])

    def advance(i: int, z: Any) -> None:
        direction = p[i]
        d[i] += alpha * direction
        p[i] = z + beta * direction

    update_residual(state[MAY_STEP], r, weights, sums, lambda i: r[i] - alpha * q[i], advance)


def turn_chebyshev(sums: Any, state: Any, report: Any, history: Any) -> None:
    """Run by one block. The sums only say when to stop."""
    rr, rz = total_sums(sums)
    if is_leader() and state[MAY_STEP]:
        end_iteration(state, report, history, rr, state[BETA], DIVERGED if rz > DIVERGENCE * state[RZ] else NOT_YET)
        state[ALPHA] = alpha = 1 / (state[CENTRE] - state[BETA] / state[ALPHA])
        state[BETA] = (state[RADIUS] * alpha / 2) ** 2


@jit
def chebyshev_step(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    step_chebyshev(r, p, q, d, weights, sums, state)


@jit
def chebyshev_turn(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    turn_chebyshev(sums, state, report, history)  # lanewise: ignore[host-race]


@jit
def chebyshev_step_and_turn(
    r: Any, p: Any, q: Any, d: Any, weights: Any, curvatures: Any, sums: Any, state: Any, report: Any, history: Any
) -> None:
    step_chebyshev(r, p, q, d, weights, sums, state)
    cuda.syncthreads()
    turn_chebyshev(sums, state, report, history)  # lanewise: ignore[host-race]
