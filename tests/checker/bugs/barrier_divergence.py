from checker.bugs import zeros
from lanewise import cuda


def barrier_in_each_arm(fixed):
    @cuda.jit
    def k():
        if (cuda.blockIdx.x if fixed else cuda.threadIdx.x // 32) == 0:
            cuda.syncthreads()  # !
        else:
            cuda.syncthreads()  # !

    k[2, 64]()


def barrier_under_the_guard(fixed):
    @cuda.jit
    def k(a):
        i = cuda.grid(1)
        if fixed and i >= a.size:
            return
        if i < a.size:
            a[i] = 1
            cuda.syncthreads()  # !
        cuda.syncthreads()  # !

    k[2, 32](zeros(63))


def loop_of_uneven_length(fixed):
    @cuda.jit
    def k(n):
        for _ in range(cuda.threadIdx.x, n, cuda.blockDim.x):
            cuda.syncthreads()  # !
        cuda.syncthreads_count(1)  # !

    k[1, 8](16 if fixed else 17)


def one_function_called_from_two_places(fixed):
    @cuda.jit(device=True)
    def meet():
        cuda.syncthreads()  # !

    @cuda.jit
    def k(split):
        if cuda.threadIdx.x < split:
            meet()
        else:
            meet()

    k[1, 32](32 if fixed else 5)


def barrier_that_threads_reach_in_different_iterations(fixed):
    @cuda.jit(device=True)
    def meet():
        cuda.syncthreads()  # !

    @cuda.jit
    def k():
        for step in range(2):
            if step == (cuda.blockIdx.x if fixed else cuda.threadIdx.x % 2):
                meet()

    k[2, 64]()


def continue_that_skips_a_barrier(fixed):
    @cuda.jit
    def k():
        step = 0
        while step < 3:
            step += 1
            if step == 2 and (fixed or cuda.threadIdx.x < 32):
                continue
            cuda.syncthreads()  # !

    k[1, 64]()
