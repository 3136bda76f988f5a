from checker.bugs import FULL, zeros
from lanewise import cuda, int32


def lock_that_one_path_keeps(fixed):
    @cuda.jit
    def k(lock):
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:  # !
            pass
        if fixed or cuda.grid(1) != 35:
            cuda.atomic.exch(lock, 0, 0)

    k[3, 32](zeros(1))


def flag_that_is_set_after_the_barrier(fixed):
    @cuda.jit
    def k(flag):
        t = cuda.threadIdx.x
        if fixed and t == 40:
            cuda.atomic.exch(flag, 0, 1)
        while t == 0 and cuda.atomic.add(flag, 0, 0) == 0:  # !
            pass
        cuda.syncthreads()  # !
        cuda.atomic.exch(flag, 0, 1)

    k[1, 64](zeros(1))


def polling_that_counts_and_backs_off(fixed):
    @cuda.jit(device=True)
    def peek(counter):
        return cuda.atomic.add(counter, 0, 0)

    @cuda.jit
    def k(arrived, attempts, expected):
        cuda.atomic.add(arrived, 0, 1)
        delay = 1
        while peek(arrived) < expected:  # !
            attempts[cuda.grid(1)] += 1
            delay += 1
            cuda.nanosleep(delay)

    k[6, 2](zeros(1), zeros(12), 12 if fixed else 13)


def more_waiting_blocks_than_a_gpu_holds(fixed):
    @cuda.jit
    def k(arrived):
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(arrived, 0, 1)
            while cuda.atomic.add(arrived, 0, 0) < cuda.gridDim.x:  # !
                pass

    k[264 if fixed else 265, 1024](zeros(1))


def plain_flag_that_nobody_writes(fixed):
    @cuda.jit
    def k(flag):
        while flag[0] == 0:  # !
            pass

    k[2, 32](zeros(1) + fixed)


def whole_block_that_polls_together(fixed):
    @cuda.jit
    def k(flag):
        done = cuda.shared.array(1, int32)
        rounds = 0
        while True:  # !
            if cuda.threadIdx.x == 33:
                rounds += 1 if fixed else 0
                done[0] = cuda.atomic.add(flag, 0, 0) != 0 or rounds == 50
            cuda.syncthreads()
            if done[0]:
                break
            cuda.syncthreads()

    k[1, 64](zeros(1))


def whole_warp_that_polls_together(fixed):
    @cuda.jit
    def k(flag):
        if cuda.blockIdx.x == 1:
            cuda.atomic.exch(flag, 0, int(fixed))
            return
        while not cuda.any_sync(FULL, cuda.laneid == 0 and cuda.atomic.add(flag, 0, 0) != 0):  # !
            pass

    k[2, 32](zeros(1))


def loop_that_stops_advancing(fixed):
    @cuda.jit
    def k(out, half):
        while half >= (1 if fixed else 0):  # !
            out[cuda.grid(1)] += half
            half //= 2

    k[1, 4](zeros(4), 16)


def block_that_skips_a_grid_barrier(fixed):
    @cuda.jit
    def k(n):
        if cuda.grid(1) >= n:
            return
        cuda.cg.this_grid().sync()  # !

    k[2, 32](33 if fixed else 32)
