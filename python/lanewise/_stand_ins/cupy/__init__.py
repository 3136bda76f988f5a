"""A CuPy that forwards to NumPy and SciPy. `modules` builds what `import cupy` gives, from the table in `names`."""
