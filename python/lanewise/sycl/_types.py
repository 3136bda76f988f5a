"""numba-dpex's types, and signatures that hold them."""

from typing import Any

from lanewise import types
from lanewise.sycl._launch import LocalAccessor


def USMNdArray(ndim: int, layout: str = "C", dtype: Any = None, *placement: Any, **options: Any) -> types.Array:
    """The type of an array. Where its memory lies is no part of it."""
    element = dtype if hasattr(dtype, "is_precise") or isinstance(dtype, types.Type) else types.from_dtype(dtype)
    return types.Array(element, ndim, layout)


DpnpNdArray = usm_ndarray = USMNdArray


class ItemType(types.Type):
    """The type of the first parameter of a kernel that runs over a `Range` of `ndim` dimensions."""

    def __init__(self, ndim: int) -> None:
        if ndim not in (1, 2, 3):
            raise ValueError(f"a range has 1 to 3 dimensions, not {ndim!r}")
        self.ndim = ndim
        self.kind = type(self).__name__.removesuffix("Type")
        self.name = f"{self.kind}({ndim})"


class NdItemType(ItemType):
    """The type of the first parameter of a kernel that runs over an `NdRange` of `ndim` dimensions."""


class KernelSignature(types.Signature):
    """`args` are what a launch passes: the item is left out, and a local accessor is None."""

    def __init__(self, written: Any, item: str | None) -> None:
        """`item` is "Item" or "NdItem" if the kernel is known to take one."""
        signature = types.as_signature(written)
        parameters = signature.args
        self.item, self.dimensions = item or "", 0
        if parameters and isinstance(parameters[0], ItemType):
            self.item, self.dimensions, parameters = parameters[0].kind, parameters[0].ndim, parameters[1:]
        self.accessors = [each if isinstance(each, LocalAccessor) else None for each in parameters]
        passed = (types.none if isinstance(each, LocalAccessor) else each for each in parameters)
        super().__init__(signature.return_type, tuple(passed))
