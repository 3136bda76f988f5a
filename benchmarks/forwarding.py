"""Time what the stand-ins for CuPy and PyTorch add to a call, beside NumPy and plain PyTorch in the same run.

examples:
  make bench-forwarding
"""

import argparse
import importlib
import importlib.util
import timeit
import tracemalloc
from typing import Any

import numpy as np

import lanewise as lw

CALLS = [
    *("a + b", "a * 2.0", "xp.sqrt(a)", "xp.add(a, b, out=b)", "a.sum()", "xp.sum(m, axis=0)", "m @ m"),
    *("xp.where(c, a, b)", "xp.concatenate([a, b])", "xp.zeros_like(a)", "a[1:]", "a[i]", "a[1:] = 0.0"),
    *("m.reshape(-1)", "m.T", "a.shape"),
]


def operands(xp: Any, move: Any, size: int = 16) -> dict[str, Any]:
    a = np.linspace(1, 2, size)
    arrays = {"a": a, "b": a.copy(), "c": a > 1.5, "i": np.arange(4), "m": np.eye(4)}
    return {"xp": xp, **{name: move(array) for name, array in arrays.items()}}


def microseconds(call: str, names: dict[str, Any]) -> float:
    return min(timeit.repeat(call, globals=names, number=1000, repeat=25)) * 1e3


def peak_bytes(call: str, names: dict[str, Any]) -> int:
    tracemalloc.start()
    exec(call, names)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def show(title: str, peer: list[float], ours: list[float]) -> None:
    print(f"\n{title:24}{'alone':>8}{'stand-in':>10}{'added':>8}  (µs)")
    for call, alone, forwarded in zip(CALLS, peer, ours):
        print(f"{call:24}{alone:8.2f}{forwarded:10.2f}{forwarded - alone:8.2f}")


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    lw.Device("cpu").select()
    torch: Any = importlib.import_module("torch") if importlib.util.find_spec("torch") else None
    plain = [microseconds(call, operands(torch, torch.from_numpy)) for call in CALLS] if torch else []
    lw.install()
    cupy = importlib.import_module("cupy")
    sides = (np, np.asarray), (cupy, cupy.asarray)
    show("CuPy, over NumPy", *([microseconds(call, operands(*side)) for call in CALLS] for side in sides))
    extra = max(
        peak_bytes(call, operands(*sides[1], 1 << 20)) - peak_bytes(call, operands(*sides[0], 1 << 20))
        for call in CALLS
    )
    print(f"On arrays of 8 MiB, no call takes over {extra} bytes more than in NumPy.")
    if torch:
        names = operands(torch, lambda array: torch.from_numpy(array).cuda())
        show("cuda tensors, over CPU's", plain, [microseconds(call, names) for call in CALLS])


if __name__ == "__main__":
    main()
