"""The Python driver. src/solvers/driver.cpp is its twin, launch for launch."""

from typing import Any

from lanewise._core import Array, Workspace
from lanewise._kernel import Kernel
from lanewise.solvers import _iterations as kernels


def drive(work: Workspace) -> None:
    b, x, image, matrix, operands = work.b, work.x, work.image, work.matrix, work.operands
    r, p, q, d, weights, curvatures, sums, state, _, _ = operands
    queue, needs_submit, is_chebyshev = work.queue, work.needs_submit, work.is_chebyshev
    vectors, rows, block_rows, first_block = work.vector_launch, work.product_launch, work.block_rows, work.first_block
    one_block = (1, vectors[1])
    is_dense = len(matrix) == 1
    if vectors == one_block:
        updates = [(kernels.chebyshev_step_and_turn if is_chebyshev else kernels.cg_step_and_turn, vectors)]
    elif is_chebyshev:
        updates = [(kernels.chebyshev_step, vectors), (kernels.chebyshev_turn, one_block)]
    else:
        updates = [(kernels.cg_step, vectors), (kernels.cg_turn, vectors)]

    def launch(kernel: Kernel, shape: tuple[Any, Any], *arguments: Any) -> None:
        if needs_submit:
            queue.submit(kernel[shape], *arguments)
        else:
            kernel[*shape, queue](*arguments)

    def multiply(vector: Array, out: Array, is_iteration: bool) -> None:
        product = kernels.dense_product if is_dense else kernels.sparse_product
        launch(product, rows, *matrix, vector, out, curvatures, state, is_iteration, block_rows, first_block)
        work.gather(out, is_iteration and not is_chebyshev)

    def iteration() -> None:
        multiply(p, q, True)
        for kernel, shape in updates:
            launch(kernel, shape, *operands)

    def iterate() -> None:
        nonlocal queue
        for _ in range(work.direct_iterations):
            iteration()
            if work.has_enough(1):
                return
        queue = work.take_own_queue()
        with queue.capture() as graph:
            for _ in range(work.batch):
                iteration()
        graph.replay()
        while not work.has_enough(work.batch):
            graph.replay()

    launch(kernels.clear, vectors, x, image)
    if (x0 := work.x0) is not None:
        queue.copy(x, x0)
        multiply(x, image, False)
    if weights.size:
        find_weights = kernels.dense_weights if is_dense else kernels.sparse_weights
        launch(find_weights, vectors, *matrix, weights, first_block * block_rows)
        work.gather(weights, False)
    while True:
        launch(kernels.measure, vectors, b, image, work.norms)
        if (this_round := work.next_round()) is None:
            return
        scale = this_round[0]
        launch(kernels.begin, vectors, b, image, scale, r, p, d, weights, sums)
        launch(kernels.set_state, one_block, sums, state, *this_round)
        iterate()
        launch(kernels.correct, vectors, x, d, scale)
        multiply(x, image, False)
