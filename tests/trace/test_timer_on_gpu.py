import ctypes
import statistics

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda


@cuda.jit
def churn(a, rounds):
    for _ in range(rounds):
        a[0] = a[0] * 0.5 + a[1]


@pytest.mark.gpu
def test_the_timer_and_the_trace_agree_with_cudas_own_events():
    queue, timer, signals, ratios = lw.Queue(), lw.Timer(), [], []
    a = queue.to_device(np.ones(2))
    driver, stream = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(queue.handle)
    start, end, milliseconds = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_float()
    assert driver.cuEventCreate(ctypes.byref(start), 0) == driver.cuEventCreate(ctypes.byref(end), 0) == 0

    with lw.trace.subscribe(signals.append, types=["signal"]):
        for _ in range(7):
            queue.submit(churn[1, 1], a, 400_000)  # The rest is queued while this runs, so the host's pace is no part.
            driver.cuEventRecord(start, stream)
            with timer(queue):
                churn[1, 1, queue](a, 400_000)
            driver.cuEventRecord(end, stream)
            queue.wait()
            assert driver.cuEventElapsedTime(ctypes.byref(milliseconds), start, end) == 0
            traced = signals[-1].metadata["end_ns"] - signals[-1].metadata["start_ns"]
            ratios.append((timer.device * 1e3 / milliseconds.value, traced / 1e6 / milliseconds.value))
    medians = [statistics.median(column) for column in zip(*ratios)]
    print(f"over CUDA's {milliseconds.value:.3f} ms, timer and trace: {medians}")
    assert milliseconds.value >= 1
    assert medians == pytest.approx([1, 1], rel=0.02)
