"""Gangs away from the edges run a version of the kernel without its clamps, and get the same results."""

import numpy as np
import pytest

from lanewise import cuda

pytestmark = pytest.mark.cpu

ROWS, COLUMNS = 70, 201
IMAGE = np.random.default_rng(0).integers(0, 100, (ROWS, COLUMNS))
RULES = {
    "edge": lambda i, n: min(max(i, 0), n - 1),
    "wrap": lambda i, n: (i + n) % n,
    "reflect": lambda i, n: -i if i < 0 else 2 * n - 2 - i if i >= n else i,
}


@pytest.fixture(autouse=True, params=["", "width=1", "width=8 along=y", "width=32 cuts=on", "width=16 tile=4"])
def schedule(request, monkeypatch):
    monkeypatch.setenv("LANEWISE_SCHEDULE", request.param)
    monkeypatch.setenv("LANEWISE_TAILOR", "always")


def run(kernel, capfd, monkeypatch):
    monkeypatch.setenv("LANEWISE_PRINT_PASSES", "1")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", "")
    weights, out = np.arange(1, 41), np.zeros_like(IMAGE)
    kernel[(13, 9), (16, 8)](IMAGE, weights, out)
    assert "in_whole_gang" in capfd.readouterr().err
    return out


def box_sums(mode):
    return np.lib.stride_tricks.sliding_window_view(np.pad(IMAGE, ((1, 2), (3, 1)), mode), (4, 5)).sum((2, 3))


@pytest.mark.parametrize("mode", RULES)
def test_neighbours_beyond_an_edge_follow_the_kernels_rule(mode, capfd, monkeypatch):
    inside = cuda.jit(device=True)(RULES[mode])

    @cuda.jit
    def box(image, weights, out):
        x, y = cuda.grid(2)
        if x >= image.shape[1] or y >= image.shape[0]:
            return
        for i in range(y - 1, y + 3):
            for j in range(x - 3, x + 2):
                out[y, x] += image[inside(i, image.shape[0]), inside(j, image.shape[1])]

    np.testing.assert_array_equal(run(box, capfd, monkeypatch), box_sums(mode))


def test_rows_of_a_tile_skip_the_neighbours_that_are_not_there(capfd, monkeypatch):
    @cuda.jit
    def box(image, weights, out):
        x, y = cuda.grid(2)
        if x >= image.shape[1] or y >= image.shape[0]:
            return
        total = 0
        for k in range(weights.size):
            i, j = y - 1 + k % 4, x - 3 + k // 8
            if 0 <= i < image.shape[0] and 0 <= j < image.shape[1]:
                total += image[i, j] * min(weights[k], 1)
        out[y, x] = total

    np.testing.assert_array_equal(run(box, capfd, monkeypatch), 2 * box_sums("constant"))
