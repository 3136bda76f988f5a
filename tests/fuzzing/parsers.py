"""Signatures, device filters, layouts and environment variables."""

import operator
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import lanewise as lw
from lanewise import cuda, layout, pyccel, sycl

ODD = [
    *"()[]{}:,.-+*/\\'\"#|= \t\n\0é\udcff",
    "::",
    "...",
    "0",
    "1",
    "-1",
    "64",
    "65",
    "2**31",
    "9" * 30,
    "1e9",
    "None",
]
SIGNATURES = (
    "void(float32[:, ::1], int64)",
    "(f8[::1, :], UniTuple(i4, 3))",
    "none(Array(uint8, 2, 'A'), Tuple((boolean, c16[:])))",
    "float64[:], intp",
    "int32(int32, double[:, :, :])",
)
ANNOTATIONS = ("float64[:,:]", "const real[:, :](order=F) | int", "Final['np.float64[:,:]']", "064")
FILTERS = ("cpu", "cpu:0", "cuda:gpu:1,cpu", "opencl:accelerator,cpu:cpu:0", "0", "")
SETTINGS = {
    "LANEWISE_DEVICE": "cuda:1,cpu",
    "LANEWISE_THREADS": "2",
    "LANEWISE_CACHE_MB": "16",
    "LANEWISE_CHECK_MEMORY": "512",
    "LANEWISE_CHECK_SCREEN": "large",
    "LANEWISE_CPU_ISA": "sse2",
    "LANEWISE_GANG_WIDTH": "8",
    "LANEWISE_SCHEDULE": "tile=2 rows=short",
    "LANEWISE_TUNE": "never",
    "LANEWISE_DEBUG": "0",
    "LANEWISE_SUBSCRIBERS": ",",
}
NUMBERS = (*[1, 2, 2, 3, 4, 4, 6, 8, 16] * 6, 0, 0, -1, -4, 2**31, 2**61, 2**63, -(2**63), 1.5, None, "4", True)
UNARY = (layout.flatten, layout.coalesce, layout.complement, layout.left_inverse, layout.right_inverse, layout.draw)
TILINGS = (
    *(layout.composition, layout.logical_divide, layout.zipped_divide, layout.tiled_divide),
    *(layout.logical_product, layout.zipped_product, layout.tiled_product, operator.call),
)
BINARY = (layout.blocked_product, layout.raked_product, layout.make_layout, lambda a, b: layout.TiledCopy(a, b).tile)
PROGRAM = """\
import numpy as np
try:
    import lanewise as lw

    @lw.kernel
    def fill(a):
        a[lw.cuda.grid(1)] = 1

    a = np.zeros(64)
    fill[2, 32](a)
    assert a.all()
    with lw.check():
        fill[2, 32](a)
except Exception as error:
    if not any(base.__module__ == "lanewise" and base.__name__ == "Error" for base in type(error).__mro__):
        raise
"""


def garbled(chance, text, others):
    tokens = re.findall(r"\w+|.", text)
    for _ in range(chance.choice([1, 1, 2, 4])):
        at = chance.randrange(len(tokens) + 1)
        new = chance.choice([[], [chance.choice(ODD)], chance.choices(re.findall(r"\w+|.", " ".join(others)), k=1)])
        tokens[at : at + chance.randrange(2)] = new * chance.choice([1] * 15 + [3000])
    return "".join(tokens)


def two_arguments(a, b):
    pass


def signature(chance):
    text = garbled(chance, chance.choice(SIGNATURES), SIGNATURES)
    decorator = chance.choice([cuda.jit, sycl.kernel])
    return f"{decorator.__module__} {text!r}", lambda: decorator(text)(two_arguments)


def annotation(chance):
    text = garbled(chance, chance.choice(ANNOTATIONS), ANNOTATIONS)

    def kernel(a: text):
        pass

    return repr(text), lambda: pyccel.kernel(kernel)[1, 1](np.zeros((2, 2)))


def device_filter(chance):
    text = garbled(chance, chance.choice(FILTERS), FILTERS)
    return repr(text), lambda: lw.Device(text).name


def nested(chance, like=None, depth=0):
    if isinstance(like, tuple) and chance.random() < 0.98:
        return tuple(nested(chance, item, depth + 1) for item in like)
    if like is None and chance.random() < 0.7 - 0.3 * depth:
        return tuple(nested(chance, None, depth + 1) for _ in range(chance.choice([0, *[1, 2, 2, 2, 3] * 6])))
    return chance.choice(NUMBERS)


def layouts(chance):
    shapes = [nested(chance) for _ in range(2)]
    operands = [(shape, nested(chance, shape) if chance.random() < 0.7 else None) for shape in shapes]
    operation, tiler = chance.choice(UNARY + TILINGS + BINARY), chance.choice([None, nested(chance)])
    swizzle = [chance.choice(NUMBERS) for _ in range(3)] if chance.random() < 0.2 else None

    def attempt():
        a, b = (layout.Layout(*each) for each in operands)
        if operation in TILINGS and swizzle:
            a = layout.composition(layout.Swizzle(*swizzle), a)
        result = operation(a) if operation in UNARY else operation(a, tiler or b if operation in TILINGS else b)
        str(result)
        if isinstance(result, layout.Layout) and result.size <= 256:
            table = layout.tabulate(result)
            found = layout.recover(np.ascontiguousarray(table))
            assert found is None or np.array_equal(layout.tabulate(found).ravel("F"), table.ravel("F"))

    return f"{operation.__name__} of {operands}, {tiler}, {swizzle}", attempt


def environment(chance):
    """Most are read once, so each needs a process."""
    name = chance.choice(list(SETTINGS))
    value = garbled(chance, SETTINGS[name], SETTINGS.values()).replace("\0", "")[:10_000]

    def attempt():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "program.py").write_text(PROGRAM)
            settings = {"LANEWISE_DEVICE": "cpu", "LANEWISE_CACHE_DIR": folder, name: value}
            command = [sys.executable, Path(folder, "program.py")]
            done = subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=60)
        assert done.returncode == 0, done.stderr.decode(errors="replace")

    return f"{name}={value!r}", attempt
