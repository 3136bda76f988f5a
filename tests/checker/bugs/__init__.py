"""Planted bugs, a module for each kind. Each function runs its bug, or with `fixed` a twin that must be silent.

The comment `# !` marks the lines that the findings name.
"""

import numpy as np

FULL = 0xFFFFFFFF


def zeros(*shape, dtype=np.int32):
    return np.zeros(shape, dtype)


def count(size, dtype=np.int32):
    return np.arange(size, dtype=dtype)
