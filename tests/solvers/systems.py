"""Systems to solve, and plain NumPy solvers to compare with."""

import numpy as np
from scipy import sparse


def dense(n, condition=50.0, dtype=np.float64):
    """Its eigenvalues are spread evenly from 1 to `condition`."""
    basis = np.linalg.qr(np.random.default_rng(n).standard_normal((n, n)))[0]
    A = basis * np.linspace(1, condition, n) @ basis.T
    return ((A + A.T) / 2).astype(dtype)


def poisson(side, dtype=np.float64):
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(line, line), dtype=dtype)


def poisson_bounds(side):
    smallest = 8 * np.sin(np.pi / (2 * side + 2)) ** 2
    return smallest, 8 - smallest


def vector(n, dtype=np.float64, seed=1):
    return np.random.default_rng(seed).standard_normal(n).astype(dtype)


def residual(A, x, b):
    return np.linalg.norm(b - A @ x.astype(np.float64))


def cg_iterations(A, b, rtol, weights=1.0):
    r = b.copy()
    p = z = weights * r
    for k in range(1, 10_000):
        q, rz = A @ p, r @ z
        r = r - rz / (p @ q) * q
        if np.linalg.norm(r) <= rtol * np.linalg.norm(b):
            return k
        z = weights * r
        p = z + (r @ z) / rz * p
    raise AssertionError


def chebyshev_residuals(A, b, bounds, count):
    """From the polynomials themselves, in A's eigenvectors."""
    values, basis = np.linalg.eigh(A)
    centre, radius = sum(bounds) / 2, (bounds[1] - bounds[0]) / 2
    polynomials = map(np.polynomial.Chebyshev.basis, range(count + 1))
    return [np.linalg.norm(T((centre - values) / radius) / T(centre / radius) * (basis.T @ b)) for T in polynomials]
