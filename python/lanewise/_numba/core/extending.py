"""Where `numba.extending` takes its names from."""

from lanewise._numba.extending import __all__, __getattr__, overload  # noqa: F401
