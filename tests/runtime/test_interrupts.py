"""Ctrl-C. A kernel that it failed to stop would run into the test's time limit."""

import signal

import pytest
from runtime_programs import attempt, run

pytestmark = pytest.mark.cpu

ENDLESS_KERNELS = """
    def counting(a):
        total = 0.0
        for i in range(2**62):
            total += np.sin(total + i)
        a[1] = total

    def short_loops(a):
        total = 0.0
        for i in range(200):
            for j in range(200):
                for k in range(200):
                    for l in range(200):
                        for m in range(200):
                            for n in range(200):
                                total = total / 2 + a[0] + n
        a[1] = total

    @cuda.jit("int64(int64)", device=True)
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    def recursing(a):
        a[1] = fibonacci(a[0] + 200)

    def empty(a):
        while True:
            pass

    def at_barriers(a):
        while a[0] == 0:
            cuda.syncthreads()

    def at_grid_barriers(a):
        while a[0] == 0:
            cuda.cg.this_grid().sync()

    def shuffling(a):
        while a[0] == 0:
            cuda.shfl_sync(0xFFFFFFFF, 1, 0)

    def locking(a):
        while cuda.atomic.cas(a, 0, 1, 2) != 1:
            pass

    def sleeping(a):
        while True:
            cuda.nanosleep(4_000_000_000)

    def printing(a):
        while a[0] == 0:
            print("still here")

    busy = [counting, short_loops, recursing]
    waiting = [empty, at_barriers, at_grid_barriers, shuffling, locking, sleeping, printing]

    def stop(function, **options):
        kernel, a = cuda.jit(function, **options), np.zeros(2, np.int32)
        kernel.source("ir", a)
        with contextlib.suppress(KeyboardInterrupt), open(os.devnull, "w") as null, contextlib.redirect_stdout(null):
            interrupt_in(0.1)
            kernel[4, 64](a)
            sys.exit(f"{function.__name__} ended by itself")
        count[1, 1](a)
        assert a[0] == 1
"""


@pytest.mark.parametrize("debug", [False, True])
def test_ctrl_c_stops_endless_kernels_of_every_shape(python, debug):
    run(python, ENDLESS_KERNELS + f"    for function in busy + waiting: stop(function, debug={debug})")


@pytest.mark.parametrize("tool", ["check", "inspect"])
def test_ctrl_c_stops_endless_kernels_under_a_tool(python, tool):
    # The tools tell by themselves that the waiting kernels will never end.
    run(python, ENDLESS_KERNELS + f"    with lw.{tool}(): [stop(function) for function in busy]")


def test_ctrl_c_ends_every_kind_of_wait(python):
    body = """
        q, host = lw.Queue(), np.zeros(1, np.int32)
        flag, timer = q.to_device(host), lw.Timer()
        q.submit(endless[1, 1], host + 1).wait()
        count[1, 1](np.zeros(1, np.int32))
        with q.capture() as graph:
            q.submit(endless[1, 1], flag)

        def read_timer(event):
            with timer(q):
                pass
            timer.device

        def fill_the_queue(event):
            while True:
                count[1, 1, q](other)

        other = q.to_device(host)
        waits = [
            lambda event: event.wait(),
            lambda event: event.end_ns,
            lambda event: q.wait(),
            lambda event: flag.copy_to_host(),
            lambda event: np.from_dlpack(flag),
            lambda event: lw.Queue().barrier([event]).wait(),
            read_timer,
            fill_the_queue,
        ]
        for wait in waits:
            event = graph.replay()
            while not q.done:  # A signal that comes before the wait has begun stops nothing.
                with contextlib.suppress(KeyboardInterrupt):
                    interrupt_in(0.05)
                    wait(event)
            print(event.done)
        cuda.synchronize()
    """
    assert run(python, body).stdout.split() == ["True"] * 8


def test_ctrl_c_ends_a_loop_of_tiny_launches(python):
    body = """
        d = cuda.to_device(np.zeros(1))
        add = adder(1)[1, 1]
        add(d)
        with contextlib.suppress(KeyboardInterrupt):
            interrupt_in(0.05)
            while True:
                add(d)
        print(d[0] > 1)
    """
    assert run(python, body).stdout == "True\n"


@pytest.mark.parametrize("launch", ["endless[4, 64](a)", "idle[2**31 - 1, 1024](a)"])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_ctrl_c_stops_a_kernel_drops_queued_work_and_leaves_the_process_usable(python, launch, threads):
    body = f"""
        @cuda.jit
        def idle(a):
            cuda.atomic.add(a, 1, 0)

        a, d = cuda.to_device(np.zeros(2, np.int32)), cuda.to_device(np.zeros(8))
        count[1, 8](d)
        cuda.synchronize()
        {launch}
        count[1, 8](d)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            cuda.synchronize()
        except KeyboardInterrupt:
            count[1, 8](d)
            print(d[0])
    """
    assert run(python, body, LANEWISE_THREADS=threads).stdout == "2.0\n"


def test_ctrl_c_does_not_let_another_threads_launch_pass_for_complete(python):
    body = """
        def other():
            try:
                endless[1, 1, lw.Queue()](np.zeros(1, np.int32))
            except lw.DeviceError as error:
                print(error)

        endless[1, 1](np.ones(1, np.int32))
        threading.Thread(target=other).start()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        try:
            endless[1, 1](np.zeros(1, np.int32))
        except KeyboardInterrupt:
            pass
    """
    assert "the work was cancelled" in run(python, body).stdout


def test_a_signal_whose_handler_returns_cancels_nothing(python):
    body = """
        a = np.zeros(1, np.int32)
        endless[1, 1](a + 1)
        signal.signal(signal.SIGALRM, lambda *_: a.fill(1))
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        endless[1, 1](a)
        print(a[0])
    """
    assert run(python, body).stdout == "1\n"


def test_a_thread_that_waits_only_afterwards_hears_once_that_its_work_was_cancelled(python):
    body = """
        queue, submitted, interrupted = lw.Queue(), threading.Event(), threading.Event()

        def other():
            event = queue.submit(endless[1, 1], np.zeros(1, np.int32))
            submitted.set()
            interrupted.wait()
            try:
                event.wait()
            except lw.DeviceError as error:
                print(error)
            queue.wait()

        threading.Thread(target=other).start()
        submitted.wait()
        while not queue.done:
            with contextlib.suppress(KeyboardInterrupt):
                interrupt_in(0.05)
                cuda.synchronize()
        cuda.synchronize()
        interrupted.set()
    """
    result = run(python, body)
    assert (result.stdout.count("the work was cancelled"), result.stderr) == (1, "")


def test_ctrl_c_that_ends_the_main_thread_stops_the_kernel_that_another_waits_for(python):
    body = """
        endless[1, 1](np.ones(1, np.int32))
        threading.Thread(target=endless[1, 1], args=(np.zeros(1, np.int32),)).start()
        interrupt_in(0.1)
        time.sleep(100)
    """
    result = attempt(python, body)
    assert result.returncode == -signal.SIGINT


def test_an_event_whose_work_was_dropped_fails_every_wait_and_dependency(python):
    body = """
        first, second = lw.Queue(), lw.Queue()
        a, b = first.to_device(np.zeros(1, np.int32)), second.to_device(np.zeros(1))
        finished = second.submit(count[1, 1], b)
        finished.wait()
        dropped = second.submit(count[1, 1], b, depends=[first.submit(endless[1, 1], a)])
        with contextlib.suppress(KeyboardInterrupt):
            interrupt_in(0.1)
            first.wait()
        for use in [dropped.wait, dropped.wait, lambda: dropped.end_ns, lambda: first.barrier([dropped])]:
            try:
                use()
            except lw.DeviceError as error:
                print("was dropped" in str(error))
        finished.wait()
        second.submit(count[1, 1], b).wait()
        print(b[0])
    """
    assert run(python, body).stdout.split() == ["True"] * 4 + ["2.0"]


def test_ctrl_c_is_heard_while_machine_code_is_generated(python, tmp_path):
    lines = "".join(f"    a[i] += a[int(a[i + {k}]) % 7] * {k}\n" for k in range(600))
    (tmp_path / "long.py").write_text(f"from lanewise import cuda\ndef kernel(a):\n    i = cuda.grid(1)\n{lines}")
    body = """
        import long

        kernel, a = cuda.jit("void(float64[::1])", cache=False)(long.kernel), np.zeros(1000)
        kernel.source("ir", a)
        with contextlib.suppress(KeyboardInterrupt):
            interrupt_in(0.05)
            kernel[1, 32](a)
        print(kernel._overloads()[0].variants)
        count[1, 1](a)
        print(a.sum())
    """
    assert run(python, body).stdout.split() == ["0", "1000.0"]
