"""Write src/codegen/llvm/polynomials.inc, the coefficients of the inlined maths functions. Needs mpmath.

python tools/fit_polynomials.py > src/codegen/llvm/polynomials.inc
"""

from collections.abc import Callable

import mpmath as mp
import numpy as np

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]


def fit(function: Function, low: float, high: float, terms: int, weight: Function = lambda _: 1) -> list[mp.mpf]:
    """Coefficients, highest power first, that make the largest weighted error nearly least (Lawson's iteration)."""
    count = 4 * terms
    points = [low + (high - low) * (1 - mp.cos(mp.pi * (k + 0.5) / count)) / 2 for k in range(count)]
    rows = mp.matrix([[weight(x) * x**power for power in reversed(range(terms))] for x in points])
    wanted = mp.matrix([weight(x) * function(x) for x in points])
    emphasis = [mp.mpf(1)] * count
    for _ in range(8):
        scaled = rows.T * mp.diag(emphasis)
        coefficients = mp.lu_solve(scaled * rows, scaled * wanted)
        errors = [abs(error) for error in rows * coefficients - wanted]
        emphasis = [old * error / max(errors) for old, error in zip(emphasis, errors, strict=True)]
    return list(coefficients)


def of_square(function: Function) -> Function:
    return lambda square: function(mp.sqrt(square))


def table(name: str, formula: str, coefficients: list[mp.mpf], dtype: type) -> None:
    print(f"// {formula}\nconstexpr double k{name}[] = {{")
    for coefficient in coefficients:
        print(f"    {dtype(coefficient)!s},")
    print("};")


def main() -> None:
    print("// Written by tools/fit_polynomials.py. The highest power comes first.")
    octant = (mp.pi / 4 + 0.01) ** 2
    for bits, dtype, (exp, log, sin, cos) in (32, np.float32, (5, 3, 3, 3)), (64, np.float64, (11, 7, 6, 6)):
        remainder = fit(lambda x: (mp.expm1(x) - x) / x**2, -0.347, 0.347, exp, abs)
        table(f"Exp{bits}", "exp(x) = 1 + x + x^2 P(x)", remainder, dtype)
        remainder = fit(of_square(lambda x: 2 * (mp.atanh(x) - x) / x**3), 0, 0.0295, log, abs)
        table(f"Log{bits}", "log((1 + x) / (1 - x)) = 2x + x^3 P(x^2)", remainder, dtype)
        remainder = fit(of_square(lambda x: (mp.sin(x) - x) / x**3), 0, octant, sin, abs)
        table(f"Sin{bits}", "sin(x) = x + x^3 P(x^2)", remainder, dtype)
        remainder = fit(of_square(lambda x: (mp.cos(x) - 1 + x**2 / 2) / x**4), 0, octant, cos, lambda x: x**2)
        table(f"Cos{bits}", "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)", remainder, dtype)
    small = fit(of_square(lambda x: mp.erf(x) / x - 1), 0, 1, 7)
    table("ErfSmall32", "erf(x) = x + x P(x^2) up to 1", small, np.float32)
    large = fit(lambda x: mp.log(mp.erfc(x + 1), 2), 0, 3, 7, lambda x: mp.erfc(x + 1))
    table("ErfLarge32", "erf(x) = 1 - 2^P(x - 1) from 1 to 4", large, np.float32)
    table("Power32", "2^x = 1 + x P(x)", fit(lambda x: (2**x - 1) / x, -0.5, 0.5, 5, abs), np.float32)


if __name__ == "__main__":
    main()
