"""The device's own random numbers, so that drawing them leaves the host's sequence alone. They are not a GPU's."""

import re
from collections.abc import Callable
from typing import Any

import torch

__all__ = [
    "default_generators",
    "get_rng_state",
    "get_rng_state_all",
    "initial_seed",
    "manual_seed",
    "manual_seed_all",
    "seed",
    "seed_all",
    "set_rng_state",
    "set_rng_state_all",
]

_HostGenerator: Any = torch.Generator
_OFFSET = 0x9E3779B9
_RANDOM = re.compile(
    r".*(dropout|attention|lstm|gru|rnn_|rrelu|gumbel_softmax|fractional_max_pool|lowrank|normal_$|uniform_$).*|rand.*"
    r"|(bernoulli|binomial|cauchy|exponential|geometric|multinomial|normal|poisson|_standard_gamma|_sample_dirichlet)_?"
)


class _AnyGenerator(type(_HostGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _HostGenerator)


class Generator(_HostGenerator, metaclass=_AnyGenerator):  # type: ignore[misc]
    """Takes the place of `torch.Generator`. An object of this very class is the device's."""

    device = torch.device("cuda")

    def __new__(cls, device: Any = "cpu") -> Any:
        return super().__new__(cls) if torch.device(device).type == "cuda" else _HostGenerator(device)

    def __init__(self, device: Any = "cpu") -> None:
        pass


_device = Generator("cuda")
_device.seed()
default_generators = (_device,)


def draws(name: str) -> bool:
    return _RANDOM.fullmatch(name) is not None


def drawing_on_device(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Not every function takes a generator, so the default one borrows the device's state."""
    given = keywords.get("generator")
    if given is not None:
        if type(given) is not Generator:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        return function(*arguments, **keywords)
    host = torch.default_generator
    hosts_state = host.get_state()
    host.set_state(_device.get_state())
    try:
        return function(*arguments, **keywords)
    finally:
        _device.set_state(host.get_state())
        host.set_state(hosts_state)


def manual_seed(seed: int) -> None:
    # With one seed, the host and a GPU draw different numbers.
    _device.manual_seed(int(seed) % 2**64 ^ _OFFSET)


def initial_seed() -> int:
    return int(_device.initial_seed()) ^ _OFFSET


def seed() -> None:
    _device.seed()


def get_rng_state(device: Any = "cuda") -> Any:
    return _device.get_state()


def set_rng_state(new_state: Any, device: Any = "cuda") -> None:
    _device.set_state(new_state)


def get_rng_state_all() -> list[Any]:
    return [get_rng_state()]


def set_rng_state_all(new_states: Any) -> None:
    set_rng_state(*new_states)


manual_seed_all, seed_all = manual_seed, seed
