"""The kinds of memory that a kernel declares, and its atomic updates."""
# mypy: disable-error-code="empty-body"

from typing import Any, TypeAlias

from lanewise._intrinsic import in_kernels

Index: TypeAlias = int | tuple[int, ...]


class shared:
    """Memory that the threads of a block have in common."""

    @staticmethod
    @in_kernels
    def array(shape: Index, dtype: Any, alignment: int | None = None) -> Any:
        """An uninitialised array of a constant shape. Shape 0 takes the launch's bytes of shared memory."""


class local:
    """Memory that is private to a thread."""

    @staticmethod
    @in_kernels
    def array(shape: Index, dtype: Any, alignment: int | None = None) -> Any:
        """An uninitialised array of a constant shape."""


class const:
    """Memory that kernels only read."""

    @staticmethod
    @in_kernels
    def array_like(ndarray: Any) -> Any:
        """A copy of a captured NumPy array, made when the kernel compiles."""


class atomic:
    """Indivisible updates of `ary[idx]`. Each returns the old value."""

    @staticmethod
    @in_kernels
    def add(ary: Any, idx: Index, val: Any) -> Any:
        """Add `val` to `ary[idx]`, and return the old value."""

    @staticmethod
    @in_kernels
    def sub(ary: Any, idx: Index, val: Any) -> Any:
        """Subtract `val` from `ary[idx]`, and return the old value."""

    @staticmethod
    @in_kernels
    def min(ary: Any, idx: Index, val: Any) -> Any:
        """Store `val` if it is less than `ary[idx]`, and return the old value."""

    @staticmethod
    @in_kernels
    def max(ary: Any, idx: Index, val: Any) -> Any:
        """Store `val` if it is greater than `ary[idx]`, and return the old value."""

    @staticmethod
    @in_kernels
    def nanmin(ary: Any, idx: Index, val: Any) -> Any:
        """As `min`, but also replace a NaN, and return the old value."""

    @staticmethod
    @in_kernels
    def nanmax(ary: Any, idx: Index, val: Any) -> Any:
        """As `max`, but also replace a NaN, and return the old value."""

    @staticmethod
    @in_kernels
    def and_(ary: Any, idx: Index, val: Any) -> Any:
        """Do `ary[idx] &= val`, and return the old value."""

    @staticmethod
    @in_kernels
    def or_(ary: Any, idx: Index, val: Any) -> Any:
        """Do `ary[idx] |= val`, and return the old value."""

    @staticmethod
    @in_kernels
    def xor(ary: Any, idx: Index, val: Any) -> Any:
        """Do `ary[idx] ^= val`, and return the old value."""

    @staticmethod
    @in_kernels
    def inc(ary: Any, idx: Index, val: Any) -> Any:
        """Count up, from `val` going back to 0, and return the old value."""

    @staticmethod
    @in_kernels
    def dec(ary: Any, idx: Index, val: Any) -> Any:
        """Count down, from 0 going back to `val`, and return the old value."""

    @staticmethod
    @in_kernels
    def exch(ary: Any, idx: Index, val: Any) -> Any:
        """Store `val`, and return the old value."""

    @staticmethod
    @in_kernels
    def cas(ary: Any, idx: Index, old: Any, val: Any) -> Any:
        """Store `val` if `ary[idx]` equals `old`, and return the value that was there."""

    @staticmethod
    @in_kernels
    def compare_and_swap(ary: Any, old: Any, val: Any) -> Any:
        """`cas` on `ary[0]`."""
