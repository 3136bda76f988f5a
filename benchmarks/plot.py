"""Draw each kernel's speed against its best peer, one panel for each file from `compare.py --json`."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from compare import speed

AHEAD, BEHIND = "#2a7f62", "#c8553d"


def draw(axes: Any, path: Path) -> None:
    kernels = {name: times for suite in json.loads(path.read_text()).values() for name, times in suite.items()}
    speeds = [speed(times) for times in kernels.values()]
    ours, *peers = next(iter(kernels.values()))
    colours = [AHEAD if each >= 1 else BEHIND for each in speeds]
    bars = axes.barh(list(kernels), [each - 1 for each in speeds], left=1, color=colours)
    axes.bar_label(bars, [f"{each:.2f}x" for each in speeds], padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.set_xlim(min(0.7, min(speeds) / 1.6), max(1.4, max(speeds) * 1.6))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_ylim(len(kernels) - 0.5, -0.5)
    against = peers[0] if len(peers) == 1 else f"the better of {' and '.join(peers)}"
    axes.set_title(f"Speed of {ours} against {against}", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", metavar="FILE.json")
    parser.add_argument("-o", "--output", type=Path, required=True, help="an .svg or .png file")
    options = parser.parse_args()
    count = len(options.results)
    plt.rcParams["svg.fonttype"] = "none"  # text stays text, which keeps the file small
    figure, panels = plt.subplots(1, count, figsize=(6 * count, 7.5), squeeze=False, layout="constrained")
    for axes, path in zip(panels.flat, options.results):
        draw(axes, path)
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
