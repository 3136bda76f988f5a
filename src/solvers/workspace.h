// What the two drivers share: the memory of one solve, its launch shapes, and the decisions that the host makes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "lanewise/solvers.h"
#include "solvers/shapes.h"
#include "solvers/verdict.h"

namespace lanewise::solvers {

/// One of several processes, which each hold some rows of the matrix and all of every vector.
struct Share {
  int rank = 0, ranks = 1;
  std::optional<int64_t> entries = {};  ///< Of the whole matrix, if it is sparse.
  /// Gives every rank all of `array`, of which rank k has just computed `edges[k]` to `edges[k + 1]`.
  std::function<void(const Queue& queue, const Array& array, const Extents& edges)> gather = {};
};

/// Of the product with a square matrix, which is sparse if it has a number of `entries`.
ProductShape system_shape(Device device, int64_t size, std::optional<int64_t> entries);

/// The arguments of the kernels that iterate, in order. python/lanewise/solvers/_iterations.py says what they hold.
struct Operands {
  Array r, p, q, d, weights, curvatures, sums, state, report, history;

  std::vector<Array> all() const { return {r, p, q, d, weights, curvatures, sums, state, report, history}; }
};

class Workspace {
 public:
  /// For Chebyshev's iteration if there are `bounds`, else for conjugate gradients. With a `share`, `a` is its rows.
  Workspace(const Queue& queue, const Matrix& a, const Array& b, const Options& options, std::optional<Bounds> bounds,
            Share share = {});

  /// Waits for the kernel `measure`, and judges what it found.
  std::optional<Round> next_round();
  /// Whether the round needs no more iterations, now that `count` more are queued. It waits only to stay within two
  /// batches of the device.
  bool has_enough(int64_t count);
  /// Moves to a queue that no other thread can submit to, as a capture needs.
  void take_own_queue();
  /// After a kernel has written this rank's rows of `vector`, and perhaps its blocks' `curvatures`.
  void gather(const Array& vector, bool with_curvatures) const;
  bool broke_down() const { return last_.stop == Stop::Breakdown || last_.stop == Stop::NotFinite; }
  Result result() const;

 private:
  /// First, because it checks the inputs before any other member works on them.
  struct Plan {
    Plan(Device device, const Matrix& a, const Array& b, const Options& options, const Share& share);

    ProductShape whole;
    Split split;
  } plan_;
  Share share_;
  Judge judge_;

 public:
  Queue queue;
  const bool is_chebyshev;
  /// The CPU uses the host's arrays in place, and a plain launch would wait for those.
  const bool needs_submit;
  /// A round replays a graph of `batch` iterations once it has launched this many.
  const int64_t direct_iterations, batch;
  const LaunchShape vector_launch, product_launch;
  const int64_t block_rows, first_block;

  const std::vector<Array> matrix;
  const std::optional<Array> x0;
  const Array b, x;
  const Operands operands;
  const Array image;  ///< Ax, in float64.
  const Array norms;  ///< Of each block's part of b and of the residual.

 private:
  Stop stop() const;

  Measurement last_;
  std::optional<double> first_residual_;
  const bool keeps_history_;
  bool has_own_queue_ = false;
  int64_t queued_ = 0;
  std::optional<Event> last_batch_;
};

}  // namespace lanewise::solvers
