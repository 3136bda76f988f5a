"""A mutated kernel, through the front end, every printer and a launch on the CPU."""

import contextlib
import copy
import dataclasses
import io
import linecache
import signal

import numpy as np

import lanewise as lw
from lanewise import sycl, types

from .corpus import OPERANDS, samples
from .mutations import FUNCTIONS, NESTING, TYPES, any_operation, any_value, mutated, nested

FILE = "<mutant>"
RUN_SECONDS = 0.5
USES = ("a[0, 0] = A", "print(A)", "for x in A.flat: print(x)", "for x in A: print(x)", "pass")


class Endless(BaseException):
    pass


def run_briefly(launcher, arguments):
    """Stops a kernel as Ctrl-C would. The timer counts processor time, which leaves the alarm to pytest."""

    def stop(*_):
        raise Endless

    before = signal.signal(signal.SIGVTALRM, stop)
    try:
        with contextlib.suppress(Endless):
            signal.setitimer(signal.ITIMER_VIRTUAL, RUN_SECONDS)
            try:
                launcher(*arguments)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, before)


def changed(chance, argument):
    if not isinstance(argument, np.ndarray):
        return argument
    array, kind = argument.copy("K"), chance.random()
    if kind < 0.05 and not array.dtype.names:
        return array.astype(getattr(types, chance.choice(TYPES)).dtype)
    if kind < 0.1 and array.ndim:
        return chance.choice([array.T, array[::-1], array[:0], array[None], array[0, ...] if len(array) else array])
    return array


def mutant(chance):
    sample = chance.choice(samples())
    return trial(chance, sample, [mutated(chance, sample.tree)], [changed(chance, each) for each in sample.arguments])


def operation(chance):
    """One or two operations on values of any kinds, with each way to use the result."""
    lines = [f"{letter} = {any_value(chance)}" for letter in "ABC"]
    lines += [
        f"A = {nested(any_operation(chance), chance.choice([1, 1, NESTING]))}" for _ in range(chance.choice([1, 1, 2]))
    ]
    texts = ["".join(["def operands(a, n, z, r):\n", *(f"    {line}\n" for line in [*lines, use])]) for use in USES]
    sample = chance.choice([OPERANDS, dataclasses.replace(OPERANDS, decorate=sycl.kernel, configuration=(4, 4))])
    return trial(chance, sample, texts, copy.deepcopy(OPERANDS.arguments))


def trial(chance, sample, texts, arguments):
    """Tries the first of `texts` that the front end accepts."""
    options = {option: True for option in ("debug", "fastmath", "lineinfo") if chance.random() < 0.1}
    tool = chance.choice([lw.check, lw.inspect, *[contextlib.nullcontext] * 10])
    formats = ["cuda"] + ["ptx"] * (chance.random() < 0.15)

    def typed(text):
        linecache.cache[FILE] = len(text), None, text.splitlines(keepends=True), FILE
        names = {name: getattr(types, name) for name in TYPES} | FUNCTIONS | {"cuda": lw.cuda} | sample.names
        exec(compile(text, FILE, "exec"), names)
        kernel = sample.decorate(**options)(names[sample.tree.name])
        kernel.source("ir", *arguments)
        return kernel

    def first_typed():
        for text in texts[:-1]:
            try:
                return typed(text)
            except lw.CompileError as error:
                if error.line < text.count("\n"):
                    raise
        return typed(texts[-1])

    def attempt():
        kernel = first_typed()
        for each in formats:
            kernel.source(each, *arguments)
        with contextlib.suppress(lw.CompileError):  # It lacks some features, which the CPU should still be asked for.
            kernel.source("opencl", *arguments, threads=sample.configuration[1])
        with lw.Device("cpu"), contextlib.redirect_stdout(io.StringIO()), tool():
            try:
                run_briefly(kernel[sample.configuration], arguments)
            except Exception as error:
                if isinstance(error, lw.Error) or "-->" not in str(error):  # Else it is the kernel's own.
                    raise

    given = ", ".join(f"{a.dtype}{list(a.shape)}" if isinstance(a, np.ndarray) else repr(a) for a in arguments)
    return f"{texts[0]}[{sample.configuration}]({given}) {options} {tool.__name__}", attempt
