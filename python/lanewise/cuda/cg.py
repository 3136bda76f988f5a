"""Cooperative groups."""

from lanewise._intrinsic import Intrinsic

this_grid = Intrinsic("cuda.cg.this_grid", "The group of all threads of the launch. Its sync() waits for them all.")
