"""The gdb extension. It runs in gdb's own Python, so it imports neither lanewise nor NumPy: `source load.py` there."""
