from checker.bugs import FULL, zeros
from lanewise import cuda


def full_mask_in_a_branch(fixed):
    @cuda.jit
    def k(out):
        v = t = cuda.threadIdx.x
        if t < 16:
            v += cuda.shfl_xor_sync(0xFFFF if fixed else FULL, v, 8)  # !
        out[t] = v

    k[1, 32](zeros(32))


def lane_missing_from_its_mask(fixed):
    @cuda.jit
    def k(out):
        out[cuda.grid(1)] = cuda.ballot_sync(FULL if fixed else 0xFFFF, True)  # !

    k[1, 32](zeros(32))


def idle_lanes_that_have_not_returned(fixed):
    @cuda.jit
    def k(out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = cuda.any_sync(FULL, i == 3)  # !
        elif fixed:
            return

    k[1, 50](zeros(40))


def lanes_that_wait_at_a_barrier(fixed):
    @cuda.jit
    def k():
        if cuda.threadIdx.x < (32 if fixed else 40):
            cuda.syncwarp()  # !
        cuda.syncthreads()

    k[1, 64]()


def syncwarp_that_some_lanes_skip(fixed):
    @cuda.jit
    def k(a):
        t = cuda.threadIdx.x
        if t < 16:
            cuda.syncwarp()  # !
        elif fixed:
            cuda.syncwarp()
        cuda.syncwarp()
        a[t] = t

    k[1, 32](zeros(32))


def masks_that_disagree(fixed):
    @cuda.jit
    def k(out):
        t = cuda.threadIdx.x
        mask = 0xFFFF if t < 16 else 0xFFFF0000 if fixed else FULL
        out[t] = cuda.shfl_xor_sync(mask, t, 1)  # !

    k[1, 32](zeros(32))


def loop_that_lanes_leave_one_by_one(fixed):
    @cuda.jit
    def k(out):
        t = cuda.threadIdx.x
        for step in range(t + 1):
            out[t] += cuda.popc(cuda.ballot_sync(FULL << step if fixed else FULL, True))  # !
        out[t] += cuda.shfl_sync(FULL, t, 0)

    k[1, 32](zeros(32))


def sum_that_takes_in_lanes_outside_its_mask(fixed):
    @cuda.jit
    def k(out, n):
        v = t = cuda.threadIdx.x
        mask = cuda.ballot_sync(FULL, t < n)
        if t < n:
            for distance in (16, 8, 4, 2, 1):
                other = cuda.shfl_down_sync(mask, v, distance)  # !
                if not fixed or t + distance < n:
                    v += other
            if t == 0:
                out[0] = v  # !

    k[1, 32](zeros(1), 20)


def maximum_of_half_a_warp_read_from_its_last_lane(fixed):
    @cuda.jit(device=True)
    def larger(a, b):
        if a > b:
            return a
        return b

    @cuda.jit
    def k(out):
        best = top = t = cuda.threadIdx.x
        if t < 16:
            for distance in (8, 4, 2, 1):
                best = larger(best, cuda.shfl_down_sync(0xFFFF, best, distance))  # !
                other = cuda.shfl_down_sync(0xFFFF, top, distance)
                if other > top:
                    top = other
            if t == 0:
                out[1] = top
            if t == (0 if fixed else 15):
                out[0] = best  # !

    k[1, 32](zeros(2))
