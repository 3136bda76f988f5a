// Iterative solvers for Ax = b, where A is symmetric and positive definite. See docs/solvers.md.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lanewise/array.h"
#include "lanewise/queue.h"
#include "lanewise/saved.h"

namespace lanewise::solvers {

/// Compressed rows, as in SciPy: row i has `data[k]` in column `indices[k]`, for `indptr[i] <= k < indptr[i + 1]`.
/// Both index arrays hold integers of 32 bits, or both of 64. Columns may come in any order, and repeats add up.
struct CsrMatrix {
  Array data, indices, indptr;
};

using Matrix = std::variant<Array, CsrMatrix>;

enum class Preconditioner : uint8_t { None, Jacobi };

struct Options {
  std::optional<Array> x0 = {};
  /// The goal is `|b - Ax| <= max(rtol * |b|, atol)`. If absent, 1e-10 in float64 and 1e-5 in float32.
  std::optional<double> rtol = {};
  double atol = 0;
  /// If absent, ten for each unknown, or more if Chebyshev's bounds call for it.
  std::optional<int64_t> maxiter = {};
  Preconditioner preconditioner = Preconditioner::None;
  bool history = false;
};

/// They enclose the eigenvalues of A or, with Jacobi's preconditioner, those of A over its diagonal.
struct Bounds {
  double smallest, largest;
};

struct Result {
  Array x;  ///< On the queue's device.
  bool converged = false;
  int64_t iterations = 0;
  double residual = 0;      ///< The true `|b - Ax|`, computed in float64.
  std::string reason = {};  ///< Why it did not converge.
  std::vector<double> history =
      {};  ///< If asked for: the residual at the start, and its estimate after each iteration.
};

/// `kernels` holds what `lanewise.solvers.save_kernels` saved. The arrays are all float32 or all float64, on the host
/// or on the queue's device, and stay as they are. A solver starts after the queue's earlier work and returns when it
/// is complete. It throws `LaunchError`, before any work, for a wrong shape, type or option.
Result cg(const KernelSet& kernels, const Queue& queue, const Matrix& a, const Array& b, const Options& options = {});
Result chebyshev(const KernelSet& kernels, const Queue& queue, const Matrix& a, const Array& b, Bounds bounds,
                 const Options& options = {});

}  // namespace lanewise::solvers
