"""Ways to check a kernel: against plain Python, against an expected error, or by the type that it computes."""

import inspect
import re

import numpy as np
import pytest

import lanewise as lw
from lanewise import cuda


def run(function, *arguments, size=8, dtype=np.float64, threads=1, **options):
    """Launches `function(out, *arguments)` and returns `out`, which starts as zeros."""
    out = np.zeros(size, dtype)
    cuda.jit(**options)(function)[1, threads](out, *arguments)
    return out


def agrees_with_python(function, *arguments, size=16, dtype=np.float64, rtol=0.0):
    """One thread must leave `out` and every array argument as the plain function does."""
    copies = [each.copy("K") if isinstance(each, np.ndarray) else each for each in arguments]
    expected = np.zeros(size, dtype)
    function(expected, *copies)
    assert expected.any() or any(not np.array_equal(a, b) for a, b in zip(arguments, copies)), "the test does nothing"
    np.testing.assert_allclose(run(function, *arguments, size=size, dtype=dtype), expected, rtol=rtol)
    for argument, copy in zip(arguments, copies):
        if isinstance(argument, np.ndarray):
            np.testing.assert_array_equal(argument, copy)


def refused(function, *arguments, marked=None):
    """The error for `function(out, *arguments)`. It must be on the line marked `# error: TEXT`, and hold that text."""
    lines, first = inspect.getsourcelines(marked or function)
    ((line, text),) = [(first + k, m[1]) for k, each in enumerate(lines) if (m := re.search("# error: (.*)", each))]
    with pytest.raises(lw.CompileError) as caught:
        cuda.jit(function).source("ir", np.zeros(8), *arguments)
    message = re.sub(" *# error: .*", "", str(caught.value))
    assert (caught.value.file, caught.value.line) == (function.__code__.co_filename, line), message
    assert text in message
    return message


def types_of(function, *arguments):
    """The types that each variable of a kernel has in its IR, by name."""
    found = {}
    for name, scalar in re.findall(r"(\w+)%\d+: (\w+) =", cuda.jit(function).source("ir", *arguments)):
        found.setdefault(name, set()).add(scalar)
    return found
