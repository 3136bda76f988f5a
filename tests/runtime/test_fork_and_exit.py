import signal

import pytest
from runtime_programs import attempt, run

pytestmark = pytest.mark.cpu


def test_a_forked_child_gets_finished_arrays_and_workers_of_its_own(python):
    body = """
        d = cuda.to_device(np.zeros(4_000_000))
        count[64, 64](d)
        if os.fork() == 0:
            count[64, 64](d)
            print(d.copy_to_host().mean(), flush=True)
            os._exit(0)
        os.wait()
        print(d.copy_to_host().mean())
    """
    assert run(python, body).stdout == "2.0\n1.0\n"


def test_the_exit_waits_for_queued_work_however_long_but_not_for_a_daemons_launch(python, tmp_path):
    body = """
        endless[1, 1](np.ones(1, np.int32))
        threading.Thread(target=endless[1, 1, lw.Queue()], args=(np.zeros(1, np.int32),), daemon=True).start()
        queue, flag = lw.Queue(), np.zeros(1, np.int32)
        queue.submit(endless[1, 1], flag)
        queue.submit(count[1, 1], np.memmap("data", np.uint8, "w+", shape=1))
        signal.signal(signal.SIGALRM, lambda *_: flag.fill(1))
        signal.setitimer(signal.ITIMER_REAL, 2.5)
    """
    assert run(python, body).stderr == ""
    assert (tmp_path / "data").read_bytes() == b"\1"


def test_ctrl_c_stops_the_wait_at_exit_and_fails_the_program(python):
    result = attempt(python, "lw.Queue().submit(endless[2, 32], np.zeros(1, np.int32)); interrupt_in(0.3)")
    assert result.returncode == 128 + signal.SIGINT
    assert "queued work was stopped" in result.stderr


STRAY = """
    @cuda.jit
    def stray(a):
        a[9] = 1

    def fail():
        stray[1, 1](cuda.device_array(1))
"""


@pytest.mark.parametrize(("ending", "status"), [("", 1), ("sys.exit(0)", 1), ("sys.exit(7)", 7)])
def test_an_error_that_no_wait_saw_is_shown_at_exit_and_fails_the_program(python, ending, status):
    result = attempt(python, STRAY + f"    fail(); print('done'); {ending}")
    assert (result.returncode, result.stdout, result.stderr.count("was dropped")) == (status, "done\n", 1)


def test_an_error_from_a_late_exit_handler_fails_the_program(python):
    program = "import atexit\natexit.register(lambda: fail())\nfrom lanewise import cuda\nif True:" + STRAY
    result = python("main.py", files={"main.py": program})
    assert (result.returncode, result.stderr.count("was dropped")) == (1, 1)


def test_a_forked_worker_finishes_its_work_and_fails_only_for_its_own_errors(python, tmp_path):
    body = """
    import multiprocessing

    def write():
        lw.Queue().submit(count[1, 1], np.memmap("data", np.uint8, "w+", shape=20_000_000))

    fail()
    for work in (write, fail):
        worker = multiprocessing.get_context("fork").Process(target=work)
        worker.start()
        worker.join()
        print(worker.exitcode, flush=True)
        with contextlib.suppress(lw.DeviceError):
            cuda.synchronize()
    """
    assert run(python, STRAY + body).stdout == "0\n1\n"
    assert (tmp_path / "data").read_bytes() == b"\1" * 20_000_000


def test_work_that_nobody_waited_for_reaches_its_file_before_the_exit(python, tmp_path):
    body = """
        lw.Queue().submit(count[64, 64], np.memmap("data", np.uint8, "w+", shape=4_000_000))
    """
    assert run(python, body).stderr == ""
    assert (tmp_path / "data").read_bytes() == b"\1" * 4_000_000


BUSY_THREADS = """
    def compile_for_ever(value):
        while True:
            value += 2
            adder(value, cache=False)[1, 32](np.zeros(32))

    def launch_for_ever(a):
        while True:
            count[64, 64](a)

    @cuda.jit
    def speak(a):
        print(a[0])

    def print_for_ever(a):
        while True:
            speak[1, 32](a)

    sys.stdout = open(os.devnull, "w", buffering=1)
    for work, argument in [(compile_for_ever, 0), (compile_for_ever, 1), (launch_for_ever, np.zeros(100_000))]:
        threading.Thread(target=work, args=(argument,), daemon=True).start()
"""


def test_a_child_that_is_forked_while_other_threads_compile_and_launch_can_do_both(python):
    body = """
    for child in range(25):
        if os.fork() == 0:
            signal.alarm(30)
            a = np.zeros(4096)
            adder(child + 0.5)[128, 32](a)
            count[64, 64](a)
            os._exit(0 if (a == child + 1.5).all() else 1)
        assert os.wait()[1] == 0
    """
    run(python, BUSY_THREADS + body)


@pytest.mark.parametrize("seconds", [0, 0.2])
def test_the_interpreter_exits_while_daemon_threads_compile_and_launch(python, seconds):
    body = f"""
    threading.Thread(target=print_for_ever, args=(np.zeros(1),), daemon=True).start()
    time.sleep({seconds})
    """
    assert "Error" not in run(python, BUSY_THREADS + body).stderr


def test_a_child_that_is_forked_in_the_middle_of_a_kernel_is_told(python):
    body = """
        flag = cuda.mapped_array(1, np.int32)
        flag[0] = 0
        endless[1, 1](flag)
        if os.fork() == 0:
            try:
                cuda.synchronize()
            except lw.DeviceError as error:
                print(error, flush=True)
            count[1, 1](flag)
            cuda.synchronize()
            os._exit(0)
        flag[0] = 1
        assert os.wait()[1] == 0
    """
    assert "synchronize before forking" in run(python, body).stdout


def test_an_exit_handler_can_still_compile_and_launch(python):
    program = """
        import atexit
        import numpy as np

        @atexit.register
        def last():
            a = np.zeros(1)
            fill[1, 1](a)
            print(a[0])

        from lanewise import cuda

        @cuda.jit
        def fill(a):
            a[0] = 4
    """
    assert python("main.py", files={"main.py": program}).stdout == "4.0\n"
