"""CuPy, PyCUDA and PyTorch's `cuda` device, for the CPU device. See docs/cupy-and-pytorch.md.

The CPU device's memory is the host's, so NumPy, SciPy and PyTorch's CPU code compute on it in place. A stand-in only
forwards, in stream order, and keeps host and device apart as the real library does.
"""
