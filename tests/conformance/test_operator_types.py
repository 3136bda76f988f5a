"""The type of each operation's result, against the table recorded from numba-cuda."""

import csv
import math
from pathlib import Path

import pytest

import lanewise as lw
from lanewise import _core


def join(a, b):
    value = a
    if lw.cuda.threadIdx.x:
        value = b
    return value


OPERATIONS = {
    "neg": lambda a: -a,
    "~": lambda a: ~a,
    "not": lambda a: not a,
    "abs": lambda a: abs(a),
    "round": lambda a: round(a),
    "int": lambda a: int(a),
    "float": lambda a: float(a),
    "math.floor": lambda a: math.floor(a),
    "math.sqrt": lambda a: math.sqrt(a),
    "math.exp": lambda a: math.exp(a),
    "math.fabs": lambda a: math.fabs(a),
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "//": lambda a, b: a // b,
    "%": lambda a, b: a % b,
    "**": lambda a, b: a**b,
    "<<": lambda a, b: a << b,
    ">>": lambda a, b: a >> b,
    "&": lambda a, b: a & b,
    "<": lambda a, b: a < b,
    "==": lambda a, b: a == b,
    "min": lambda a, b: min(a, b),
    "math.pow": lambda a, b: math.pow(a, b),
    "math.atan2": lambda a, b: math.atan2(a, b),
    "join": join,
}
REFUSED = "-"


def recorded(operation):
    """The result type for each tuple of operand types."""
    with Path(__file__).with_name("operator_types.csv").open() as file:
        (_, _, *columns), *rows = csv.reader(file)
    return {
        (left, right) if left else (right,): result
        for name, left, *results in rows
        if name == operation
        for right, result in zip(columns, results)
    }


def intended(operation, operands, numbas):
    """numba's answer, but for the accidents that the language reference lists."""
    if operation == "min" and any(name.startswith("complex") for name in operands):
        return REFUSED
    return {("**", "bool", "int32"): "int64", ("float", "bool"): "float64"}.get((operation, *operands), numbas)


def result_type(function, operands):
    try:
        return str(_core.result_dtype(function, operands))
    except lw.CompileError:
        return REFUSED


@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_has_numbas_result_types(operation):
    function = lw.device(OPERATIONS[operation])
    expected = {operands: intended(operation, operands, result) for operands, result in recorded(operation).items()}
    assert len(expected) in (13, 13 * 13)
    assert {operands: result_type(function, operands) for operands in expected} == expected
