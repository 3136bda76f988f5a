"""Half-precision functions for kernels: `hadd`, `hfma`, `hlt`, `hsqrt` and the rest."""
# `make reference` writes this file with tools/write_declarations.py. Edit that.
# mypy: disable-error-code="empty-body"

from lanewise._intrinsic import in_kernels, missing_from

globals()["__getattr__"] = missing_from("cuda.fp16")  # Type checkers, which do not see this, catch a wrong name.


@in_kernels
def habs(x: float) -> float:
    """The magnitude: (float16) -> float16."""


@in_kernels
def hadd(x: float, y: float) -> float:
    """`x + y`: (float16, float16) -> float16."""


@in_kernels
def hceil(x: float) -> float:
    """The whole number at or above: (float16) -> float16."""


@in_kernels
def hcos(x: float) -> float:
    """The cosine: (float16) -> float16."""


@in_kernels
def hdiv(x: float, y: float) -> float:
    """`x / y`: (float16, float16) -> float16."""


@in_kernels
def heq(x: float, y: float) -> bool:
    """`x == y`: (float16, float16) -> bool."""


@in_kernels
def hexp(x: float) -> float:
    """`e ** x`: (float16) -> float16."""


@in_kernels
def hexp10(x: float) -> float:
    """`10 ** x`: (float16) -> float16."""


@in_kernels
def hexp2(x: float) -> float:
    """`2 ** x`: (float16) -> float16."""


@in_kernels
def hfloor(x: float) -> float:
    """The whole number at or below: (float16) -> float16."""


@in_kernels
def hfma(x: float, y: float, z: float) -> float:
    """`x * y + z`, rounded once: (float16, float16, float16) -> float16."""


@in_kernels
def hge(x: float, y: float) -> bool:
    """`x >= y`: (float16, float16) -> bool."""


@in_kernels
def hgt(x: float, y: float) -> bool:
    """`x > y`: (float16, float16) -> bool."""


@in_kernels
def hle(x: float, y: float) -> bool:
    """`x <= y`: (float16, float16) -> bool."""


@in_kernels
def hlog(x: float) -> float:
    """The natural logarithm: (float16) -> float16."""


@in_kernels
def hlog10(x: float) -> float:
    """The logarithm to base 10: (float16) -> float16."""


@in_kernels
def hlog2(x: float) -> float:
    """The logarithm to base 2: (float16) -> float16."""


@in_kernels
def hlt(x: float, y: float) -> bool:
    """`x < y`: (float16, float16) -> bool."""


@in_kernels
def hmax(x: float, y: float) -> float:
    """The larger: (float16, float16) -> float16."""


@in_kernels
def hmin(x: float, y: float) -> float:
    """The smaller: (float16, float16) -> float16."""


@in_kernels
def hmul(x: float, y: float) -> float:
    """`x * y`: (float16, float16) -> float16."""


@in_kernels
def hne(x: float, y: float) -> bool:
    """`x != y`: (float16, float16) -> bool."""


@in_kernels
def hneg(x: float) -> float:
    """`-x`: (float16) -> float16."""


@in_kernels
def hrcp(x: float) -> float:
    """`1 / x`: (float16) -> float16."""


@in_kernels
def hrint(x: float) -> float:
    """The nearest whole number, with ties to even: (float16) -> float16."""


@in_kernels
def hrsqrt(x: float) -> float:
    """`1 / sqrt(x)`: (float16) -> float16."""


@in_kernels
def hsin(x: float) -> float:
    """The sine: (float16) -> float16."""


@in_kernels
def hsqrt(x: float) -> float:
    """The square root: (float16) -> float16."""


@in_kernels
def hsub(x: float, y: float) -> float:
    """`x - y`: (float16, float16) -> float16."""


@in_kernels
def htanh(x: float) -> float:
    """The hyperbolic tangent: (float16) -> float16."""


@in_kernels
def htrunc(x: float) -> float:
    """The whole part: (float16) -> float16."""
