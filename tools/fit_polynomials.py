"""Write the constants and coefficients of the CPU's maths functions. Needs mpmath.

python tools/fit_polynomials.py > src/codegen/llvm/maths/polynomials.inc
"""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np

mp.mp.dps = 80
Function = Callable[[mp.mpf], mp.mpf]
Range = tuple[float, float]


class Fit(NamedTuple):
    """A polynomial P. Its error times `weight` is the relative error of the function that uses it."""

    name: str
    formula: str
    terms: tuple[int, int]  # for float32 and for float64, which may have no use for it
    span: Range
    function: Function
    weight: Function
    wide_span: Range | None = None  # for float64, if that is another


def fit(function: Function, span: Range, terms: int, weight: Function) -> tuple[list[mp.mpf], mp.mpf]:
    """Coefficients, highest power first, that make the largest weighted error nearly least, and that error.

    This is Lawson's iteration: least squares, with more emphasis each time on the points that are worst.
    """
    (low, high), count = span, 4 * terms
    points = [low + (high - low) * (1 - mp.cos(mp.pi * (k + 0.5) / count)) / 2 for k in range(count)]
    weights = [weight(x) for x in points]
    rows = np.array([[scale * x**power for power in reversed(range(terms))] for x, scale in zip(points, weights)])
    wanted = np.array([scale * function(x) for x, scale in zip(points, weights)])
    emphasis = np.full(count, mp.mpf(1))
    for _ in range(8):
        scaled = rows.T * emphasis
        coefficients = list(mp.lu_solve(mp.matrix((scaled @ rows).tolist()), mp.matrix((scaled @ wanted).tolist())))
        errors = abs(rows @ np.array(coefficients) - wanted)
        emphasis = emphasis * errors / max(errors)
    return coefficients, max(errors)


def of_square(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def odd_series(function: Function) -> Function:
    """P, where function(x) = x + x^3 P(x^2)."""
    return of_square(lambda x: (function(x) - x) / x**3)


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    a = 4 / (1 - t) - 2
    return mp.erfc(a) * mp.exp(a * a) * (a + 2)


def stirling(inverse: mp.mpf) -> mp.mpf:
    x = 1 / inverse
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def power_of_two(x: mp.mpf) -> mp.mpf:
    return (2**x - 1) / x


OCTANT = (0, (np.pi / 4 + 0.01) ** 2)
# fmt: off
FITS = [
    Fit("Exp", "exp(x) = 1 + x + x^2 P(x)", (5, 11), (-0.347, 0.347), lambda x: (mp.expm1(x) - x) / x**2, abs),
    Fit("Power", "2^x = 1 + x P(x)", (6, 11), (-0.5, 0.5), power_of_two, lambda x: abs(x) / 2**x),
    Fit("RoughPower", "The same, for a term of at most 0.16", (5, 0), (-0.5, 0.5), power_of_two, lambda x: abs(x) / 6),
    Fit("Log", "2 atanh(x) = 2x + x^3 P(x^2)", (3, 7), (0, 0.0295),
        of_square(lambda x: 2 * (mp.atanh(x) - x) / x**3), lambda x: x / 2),
    Fit("PreciseLog", "2 atanh(x / 2) = x + x^3 / 12 + x^5 P(x^2)", (3, 7), (0, 0.118),
        of_square(lambda x: (2 * mp.atanh(x / 2) - x - x**3 / 12) / x**5), lambda x: x**2),
    Fit("Atanh", "atanh(x) = x + x^3 P(x^2)", (3, 8), (0, 0.042), odd_series(mp.atanh), abs),
    Fit("Sin", "sin(x) = x + x^3 P(x^2)", (3, 6), OCTANT, odd_series(mp.sin), abs),
    Fit("Cos", "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)", (3, 6), OCTANT,
        of_square(lambda x: (mp.cos(x) - 1 + x**2 / 2) / x**4), lambda x: x**2),
    Fit("Asin", "asin(x) = x + x^3 P(x^2)", (5, 12), (0, 0.25), odd_series(mp.asin), abs),
    Fit("Atan", "atan(x) = x + x^3 P(x^2)", (5, 12), (0, 0.25), odd_series(mp.atan), abs),
    Fit("ErfSmall", "erf(x) = x + x P(x^2) up to 1", (7, 0), (0, 1),
        of_square(lambda x: mp.erf(x) / x - 1), lambda _: 1),
    Fit("ErfLarge", "erf(x) = 1 - 2^P(x - 1) from 1 to 4", (7, 0), (0, 3),
        lambda x: mp.log(mp.erfc(x + 1), 2), lambda x: mp.erfc(x + 1)),
    Fit("Erfc", "erfc(x) = exp(-x^2) u P(1 - 4u), where u = 1 / (x + 2)", (11, 0), (-1, 0.68),
        scaled_erfc, lambda t: 1 / scaled_erfc(t)),
    Fit("LogGamma", "lgamma(2 + x) = x P(x)", (9, 20), (-0.75, 0.25), lambda x: mp.loggamma(2 + x) / x, lambda _: 3),
    Fit("Stirling", "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x", (3, 6), (0, 4.25**-2),
        of_square(stirling), mp.sqrt, (0, 8.25**-2)),
]
# fmt: on
CONSTANTS = {
    "Ln2": mp.log(2),
    "Ln10": mp.log(10),
    "Log2OfE": 1 / mp.log(2),
    "Log10OfE": 1 / mp.log(10),
    "Log10Of2": mp.log10(2),
    "HalfPi": mp.pi / 2,
    "Twelfth": mp.mpf(1) / 12,
    "LogRootTwoPi": mp.log(2 * mp.pi) / 2,
}


def main() -> None:
    print("// Written by tools/fit_polynomials.py. The errors are relative, and leave out all rounding.")
    for name, value in CONSTANTS.items():
        print(f"inline constexpr Constant k{name} = {{{float(value).hex()}, {float(value - float(value)).hex()}}};")
    for name, formula, terms, span, function, weight, wide_span in FITS:
        print(f"\n// {formula}")
        for dtype, count, within in zip((np.float32, np.float64), terms, (span, wide_span or span)):
            if count == 0:
                continue
            coefficients, error = fit(function, within, count, weight)
            print(f"inline constexpr double k{name}{np.finfo(dtype).bits}[] = {{  // 2^{float(mp.log(error, 2)):.1f}")
            numbers = " ".join(f"{dtype(coefficient)!s}," for coefficient in coefficients)
            print(textwrap.indent(textwrap.fill(numbers, 116, break_on_hyphens=False), "    ") + "\n};")
        wide = f"k{name}64" if terms[1] else "{}"
        print(f"inline constexpr Polynomial k{name} = {{k{name}32, {wide}}};")


if __name__ == "__main__":
    main()
