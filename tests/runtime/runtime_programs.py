"""Whole programs, for what cannot happen inside the test's own process."""

import textwrap

PREAMBLE = """\
import contextlib, faulthandler, os, signal, sys, threading, time
import numpy as np
import lanewise as lw
from lanewise import cuda

@cuda.jit
def count(a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        a[i] += 1

@cuda.jit
def endless(a):
    while cuda.atomic.add(a, 0, 0) == 0:
        pass

def adder(value, **options):
    @cuda.jit(**options)
    def add(a):
        a[cuda.grid(1)] += value
    return add

def interrupt_in(seconds):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
"""


def attempt(python, body, **environment):
    return python("main.py", files={"main.py": PREAMBLE + textwrap.dedent(body)}, **environment)


def run(python, body, **environment):
    result = attempt(python, body, **environment)
    assert result.returncode == 0, result.stderr
    return result
