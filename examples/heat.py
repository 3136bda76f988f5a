"""Heat spreads across a plate. A kernel with shared-memory tiles and NumPy each work it out, and must agree."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.progress import track

import lanewise as lw
from lanewise import cuda, float32

WIDTH, HEIGHT = 32, 8  # of a block's tile
RATE = np.float32(0.2)
STEPS_PER_UPDATE = 20
Plate = np.ndarray | lw.Array


@cuda.jit("void(float32[:, ::1], float32[:, ::1])")
def diffuse(old: np.ndarray, new: np.ndarray) -> None:
    """One time step. The arrays have a border of one cell, which stays cold."""
    tile = cuda.shared.array((HEIGHT + 2, WIDTH + 2), float32)
    column, row = cuda.grid(2)
    x, y = column + 1, row + 1
    tx, ty = cuda.threadIdx.x + 1, cuda.threadIdx.y + 1

    tile[ty, tx] = old[y, x]
    if ty == 1:
        tile[0, tx] = old[y - 1, x]
        tile[HEIGHT + 1, tx] = old[y + HEIGHT, x]
    if tx == 1:
        tile[ty, 0] = old[y, x - 1]
        tile[ty, WIDTH + 1] = old[y, x + WIDTH]
    cuda.syncthreads()

    around = tile[ty - 1, tx] + tile[ty + 1, tx] + tile[ty, tx - 1] + tile[ty, tx + 1]
    new[y, x] = tile[ty, tx] + RATE * (around - float32(4) * tile[ty, tx])


def diffuse_with_numpy(old: np.ndarray, new: np.ndarray) -> None:
    centre = old[1:-1, 1:-1]
    around = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
    new[1:-1, 1:-1] = centre + RATE * (around - 4 * centre)


def branded_plate(size: int) -> np.ndarray:
    """A plate at 20 degrees, with a word on it at 500."""
    plate = Image.new("F", (size + 2, size + 2), 20)
    font = ImageFont.load_default(size / 4.5)
    ImageDraw.Draw(plate).text((size / 2, size / 2), "lanewise", fill=500, font=font, anchor="mm")
    return np.array(plate)


def simulate(
    name: str, step: Callable[..., None], wait: Callable[[], None], old: Plate, new: Plate, steps: int
) -> tuple[np.ndarray, float]:
    """The plate after `steps`, and the seconds that they took."""
    step(old, new)  # the first launch compiles the kernel
    wait()
    seconds = 0.0
    for done in track(range(0, steps, STEPS_PER_UPDATE), description=f"{name:10}"):
        start = time.perf_counter()
        for _ in range(min(STEPS_PER_UPDATE, steps - done)):
            step(old, new)
            old, new = new, old
        wait()
        seconds += time.perf_counter() - start
    return np.asarray(old), seconds


def save_picture(plate: np.ndarray, path: Path) -> None:
    black_to_white_heat = np.array([(0, 0, 10), (90, 15, 110), (220, 60, 50), (250, 170, 20), (255, 255, 220)])
    stops = np.linspace(plate.min(), plate.max(), len(black_to_white_heat))
    channels = [np.interp(plate, stops, channel) for channel in black_to_white_heat.T]
    Image.fromarray(np.dstack(channels).astype(np.uint8)).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1024, help=f"cells along a side, a multiple of {WIDTH}")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--picture", type=Path, default=Path("heat.png"))
    options = parser.parse_args()
    size, steps = options.size, options.steps
    if size <= 0 or size % WIDTH or steps <= 0:
        parser.error(f"the size must be a positive multiple of {WIDTH}, and the steps must be positive")

    console = Console(highlight=False)
    console.print(f"{steps} steps on a plate of {size} x {size}, on {lw.Device().name}", markup=False)
    plate = branded_plate(size)
    launch = diffuse[(size // WIDTH, size // HEIGHT), (WIDTH, HEIGHT)]
    ours, our_time = simulate("lanewise", launch, cuda.synchronize, cuda.to_device(plate), cuda.to_device(plate), steps)
    theirs, their_time = simulate("NumPy", diffuse_with_numpy, lambda: None, plate.copy(), plate.copy(), steps)

    difference = np.abs(ours - theirs).max()
    if not difference < 0.05:
        sys.exit(f"The results differ by {difference} degrees.")
    console.print(f"The results agree to {difference:.1g} degrees.")
    console.print(f"lanewise  {our_time:7.3f} s  [bold]{their_time / our_time:.1f}x[/] NumPy's speed")
    console.print(f"NumPy     {their_time:7.3f} s")
    save_picture(ours, options.picture)
    console.print(f"Saved {options.picture}", markup=False)


if __name__ == "__main__":
    main()
