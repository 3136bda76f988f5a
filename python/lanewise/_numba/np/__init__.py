"""What programs import from numba.np and numba.cuda.np."""
