import weakref

import numpy as np
import pytest
from trace_support import assign, bump, collected, zeros

import lanewise as lw
from lanewise import cuda


@cuda.jit
def scale(a, factor):
    a[cuda.grid(1)] *= factor


@pytest.mark.parametrize("make", [lw.Queue, cuda.stream, cuda.default_stream])
def test_captured_work_runs_in_order_at_each_replay_and_not_before(make):
    queue = make()
    a, b = zeros(queue), zeros(queue)
    with queue.capture() as graph:
        event = queue.submit(bump[1, 32], a)
        scale[1, 32, queue](a, 3.0)
        queue.copy(b, a, depends=[event])
    assert not a.copy_to_host().any()
    graph.replay()
    graph.replay().wait()
    assert (b.copy_to_host() == 12).all()
    assert (graph.size, graph.is_native) == (3, queue.device.backend == "cuda")


def test_a_replay_reads_and_writes_host_memory_as_it_is_then():
    queue, pinned, ordinary = lw.Queue(), cuda.pinned_array(32), np.zeros(32)
    a = zeros(queue)
    with queue.capture() as graph:
        queue.copy(a, pinned)
        queue.submit(assign[1, 32], ordinary, a)
    for value in (5, 6):
        pinned[:] = value
        graph.replay().wait()
        assert (ordinary == value).all()


@pytest.mark.parametrize("value", [0, 2.5])
def test_a_fill_is_replayed(value):
    queue = lw.Queue()
    a = zeros(queue)
    with queue.capture() as graph:
        queue.submit(bump[1, 32], a)
        a[:16].setitem(slice(None), value, queue)
    graph.replay()
    graph.replay()
    assert list(a.copy_to_host()) == [value] * 16 + [2] * 16


def test_a_graph_keeps_its_arguments_alive_and_no_longer():
    queue, host = lw.Queue(), np.zeros(32)
    alive = weakref.ref(host)
    with queue.capture() as graph:
        queue.submit(bump[1, 32], host)
    del host
    graph.replay().wait()
    assert (alive() == 1).all()
    del graph
    queue.wait()
    assert alive() is None


def test_a_replay_can_be_captured_and_can_depend_on_another_queue():
    queue, other = lw.Queue(), lw.Queue()
    a = zeros(queue)
    with queue.capture() as inner:
        bump[1, 32, queue](a)
    with queue.capture() as outer:
        inner.replay()
        inner.replay()
    outer.replay(depends=[other.submit(bump[1, 32], a)])
    assert (a.copy_to_host() == 3).all()


def test_the_trace_sees_a_replay_as_one_task_and_nothing_of_the_capture():
    queue = lw.Queue()
    a = zeros(queue)
    with collected("runtime") as records:
        with queue.capture() as graph:
            for _ in range(4):
                bump[1, 32, queue](a)
        graph.replay()
    assert [(record.name, record.metadata["steps"]) for record in records.of("task_begin")] == [("graph replay", 4)]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda q, a, graph: q.wait(), "a wait for the queue cannot be part of a capture"),
        (lambda q, a, graph: bump[1, 32, q](np.zeros(32)), "waits for its host arrays"),
        (lambda q, a, graph: q.copy(a, np.ones(32)), "waits for ordinary host memory"),
        (lambda q, a, graph: q.barrier().wait(), "made during a capture"),
        (lambda q, a, graph: lw.Queue().barrier([q.barrier()]), "made during a capture"),
        (lambda q, a, graph: q.capture().__enter__(), "being captured already"),
        (lambda q, a, graph: graph.replay(), "once its capture has ended"),
    ],
)
def test_what_cannot_be_captured_is_refused_and_the_queue_goes_on(mistake, message):
    queue = lw.Queue()
    a = zeros(queue)
    with pytest.raises(lw.LaunchError, match=message), queue.capture() as graph:  # noqa: PT012
        queue.submit(bump[1, 32], a)
        mistake(queue, a, graph)
    with pytest.raises(lw.LaunchError, match="its capture failed"):
        graph.replay()
    queue.submit(bump[1, 32], a)
    assert (a.copy_to_host() == 1).all()


def test_an_error_in_a_replay_names_the_kernel_and_the_line_that_was_captured():
    @cuda.jit(debug=True, opt=False)
    def picky(a):
        assert a[0] == 1

    queue = lw.Queue()
    a = zeros(queue)
    with queue.capture() as graph:
        queue.submit(picky[1, 1], a)
    with pytest.raises(AssertionError) as caught:
        graph.replay().wait()
    assert f"picky, launched at {__file__}" in "\n".join([str(caught.value), *getattr(caught.value, "__notes__", [])])
