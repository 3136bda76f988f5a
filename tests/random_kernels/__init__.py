"""Seeded random kernels, each run by lanewise and by plain Python. `python -m random_kernels --help` runs thousands."""
