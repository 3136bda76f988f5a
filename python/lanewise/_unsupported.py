"""What a stand-in says when it is asked for more than it has."""

from lanewise._core import Error


class UnsupportedError(Error, AttributeError):
    """As an `AttributeError`, it lets `hasattr` answer."""


def unsupported(owner: str, name: str) -> UnsupportedError:
    package = owner.partition(".")[0]
    return UnsupportedError(
        f"{owner}.{name} is unsupported: lanewise stands in for {package} here, and does not support that"
    )
