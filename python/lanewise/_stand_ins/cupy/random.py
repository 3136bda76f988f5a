"""cupy.random, on NumPy's generators. The numbers are not cuRAND's."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._stand_ins.cupy.forwarding import Function, Host, forward, named

_DISTRIBUTIONS = """beta binomial chisquare choice dirichlet exponential f gamma geometric gumbel hypergeometric laplace
    logistic lognormal logseries multinomial multivariate_normal negative_binomial noncentral_chisquare noncentral_f
    normal pareto permutation poisson power rand randint randn random_sample rayleigh shuffle standard_cauchy
    standard_exponential standard_gamma standard_normal standard_t triangular uniform vonmises wald weibull
    zipf""".split()
_OF_A_GENERATOR = """beta binomial chisquare dirichlet exponential f gamma geometric hypergeometric integers logseries
    poisson power random standard_exponential standard_gamma standard_normal uniform""".split()

__all__ = [
    "XORWOW",
    "BitGenerator",
    "Generator",
    "MRG32k3a",
    "Philox4x3210",
    "RandomState",
    "bytes",
    "default_rng",
    "get_random_state",
    "random",
    "random_integers",
    "ranf",
    "reset_states",
    "sample",
    "seed",
    "set_random_state",
]
__all__ += _DISTRIBUTIONS


def _drawing(name: str, takes_dtype: bool) -> Function:
    """CuPy's legacy distributions all take a `dtype`, after NumPy's parameters."""

    def draw(generator: Any, *arguments: Any, **keywords: Any) -> Any:
        dtype = keywords.pop("dtype", None) if takes_dtype else None
        if takes_dtype and arguments and isinstance(arguments[-1], type | np.dtype | str):
            arguments, dtype = arguments[:-1], arguments[-1]
        drawn = getattr(generator, name)(*arguments, **keywords)
        if drawn is None or dtype is None:
            return drawn if drawn is None else np.asarray(drawn)
        result = np.asarray(drawn, dtype)
        if name in ("rand", "random_sample"):  # Rounding must not reach 1.
            np.minimum(result, np.nextafter(result.dtype.type(1), result.dtype.type(0)), out=result)
        return result

    def method(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return forward(
            f"cupy.random.{name}",
            draw,
            Host.NONE if name == "shuffle" else Host.ALL,
            (self._host, *arguments),
            keywords,
        )

    return method


class RandomState:
    def __init__(self, seed: Any = None, method: object = None) -> None:
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        self._host = np.random.RandomState(np.random.MT19937(_entropy(seed)))


def _entropy(seed: Any) -> Any:
    return seed.get().ravel() if hasattr(seed, "get") else seed


class BitGenerator:
    def __init__(self, seed: Any = None, *, size: int = -1) -> None:
        self._host = np.random.PCG64(_entropy(seed))
        self._seed_seq = self._host.seed_seq  # dask spawns from it


class XORWOW(BitGenerator): ...


class MRG32k3a(BitGenerator): ...


class Philox4x3210(BitGenerator): ...


class Generator:
    def __init__(self, bit_generator: BitGenerator) -> None:
        self.bit_generator, self._host = bit_generator, np.random.Generator(bit_generator._host)


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(seed if isinstance(seed, BitGenerator) else XORWOW(seed))


_state = [RandomState()]


def get_random_state() -> RandomState:
    return _state[0]


def set_random_state(rs: RandomState) -> None:
    _state[0] = rs


def reset_states() -> None:
    set_random_state(RandomState())


def seed(seed: Any = None) -> None:
    _state[0].seed(seed)


def _on_the_shared_state(name: str) -> Function:
    def call(*arguments: Any, **keywords: Any) -> Any:
        return getattr(_state[0], name)(*arguments, **keywords)

    return named(call, f"cupy.random.{name}", getattr(np.random, name))


for _name in _DISTRIBUTIONS:
    setattr(RandomState, _name, _drawing(_name, takes_dtype=_name != "randint"))
    globals()[_name] = _on_the_shared_state(_name)
for _name in _OF_A_GENERATOR:
    setattr(Generator, _name, _drawing(_name, takes_dtype=_name == "uniform"))
random = ranf = sample = globals()["random_sample"]
bytes = np.random.bytes


def random_integers(low: int, high: int | None = None, size: Any = None) -> Any:
    return globals()["randint"](*((1, low + 1) if high is None else (low, high + 1)), size)
