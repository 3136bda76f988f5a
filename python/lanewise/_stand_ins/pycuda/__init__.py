"""PyCUDA for the CPU device. Its arrays are those of the CuPy stand-in, and its sources go to lanewise-nvcc."""

VERSION = (2025, 1)
VERSION_STATUS = ""
VERSION_TEXT = "2025.1"
