"""Arrays for the reference. They refuse whatever a GPU leaves undefined, so that a result means one thing."""

import numpy as np


class Undefined(Exception):
    """The program has no single right result: it races, strays out of bounds, or runs too long."""


def wrap(value, bits, signed=True):
    bias = signed << bits - 1
    return (int(value) + bias) % (1 << bits) - bias


SEVERAL = object()


class Allocation:
    """Elements, with who has touched each. `machine` says which thread is running."""

    def __init__(self, machine, dtype, values):
        self.machine = machine
        self.dtype = np.dtype(dtype)
        self.values = values
        self.accesses = {}  # element: {kind: (block, epoch, thread)}

    def touch(self, element, kind):
        """Accesses of one kind commute, stores aside. Any others must be by one thread, or have a barrier between."""
        block, epoch, thread = self.machine.block, self.machine.epoch, self.machine.thread
        seen = self.accesses.setdefault(element, {})
        for other, (other_block, other_epoch, other_thread) in seen.items():
            ordered = other_block == block and (other_epoch < epoch or other_thread == thread)
            if not ordered and (other != kind or kind == "store"):
                raise Undefined(f"a {kind} races with a {other}")
        last_block, last_epoch, last_thread = seen.get(kind, (block, epoch, thread))
        alone = last_epoch < epoch or last_thread == thread
        seen[kind] = (block if last_block == block else SEVERAL, epoch, thread if alone else SEVERAL)

    def load(self, element, kind="load"):
        self.touch(element, kind)
        if self.values[element] is None:
            raise Undefined("a load of memory that was never written")
        return self.values[element]

    def store(self, element, value, kind="store"):
        self.touch(element, kind)
        self.values[element] = wrap(value, 8 * self.dtype.itemsize, self.dtype.kind == "i")


class Array:
    """A view of an allocation. NumPy does the indexing, on the elements' numbers."""

    def __init__(self, allocation, elements):
        self.allocation = allocation
        self.elements = elements
        self.shape, self.size = elements.shape, elements.size

    def __len__(self):
        return len(self.elements)

    def __iter__(self):
        return (self[k] for k in range(len(self)))

    def find(self, index):
        try:
            return self.elements[index]
        except (IndexError, OverflowError) as error:
            raise Undefined(error) from None

    def __getitem__(self, index):
        found = self.find(index)
        return Array(self.allocation, found) if isinstance(found, np.ndarray) else self.allocation.load(int(found))

    def __setitem__(self, index, value):
        self.allocation.store(int(self.find(index)), value)

    def update(self, index, kind, function):
        """An atomic operation."""
        element = int(self.find(index))
        old = self.allocation.load(element, kind)
        self.allocation.store(element, function(old), kind)
        return old

    def to_numpy(self):
        return np.array(self.allocation.values, self.allocation.dtype).reshape(self.shape)
