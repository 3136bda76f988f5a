// When a solve ends, and why.
//
// A solve is a series of rounds. Each starts from the true residual, scaled to a norm near 1, and iterates on the
// device until its own estimate of the residual is small enough. Rounding makes that estimate drift, so only the true
// residual ends a solve. One round is usual.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lanewise/solvers.h"

namespace lanewise::solvers {

/// Why the device ended a round. python/lanewise/solvers/_iterations.py has the same numbers.
enum class Stop : uint8_t { NotYet, Done, Breakdown, NotFinite, Diverged };

struct Measurement {
  double b_norm = 0, residual = 0;
  int64_t iterations = 0;
  Stop stop = Stop::NotYet;
};

/// What the kernels need to know of a round.
struct Round {
  double scale = 1;  ///< A power of two near the residual's norm.
  double goal = 0;   ///< For the square of the scaled residual.
  int64_t done = 0, limit = 0;
  double centre = 1, radius = 0;  ///< Of Chebyshev's interval.
};

class Judge {
 public:
  Judge(const Array& b, const Options& options, std::optional<Bounds> bounds);

  /// The round to run after this measurement, if the solve goes on.
  std::optional<Round> next_round(const Measurement& now);

  int64_t max_iterations() const { return max_iterations_; }
  /// Once the solve has ended, empty if it converged.
  const std::string& reason() const { return reason_; }

 private:
  std::string obstacle(const Measurement& now, double tolerance) const;

  double rtol_, atol_, epsilon_;
  std::optional<Bounds> bounds_;
  int64_t max_iterations_;
  std::optional<double> last_residual_;
  std::string reason_;
};

}  // namespace lanewise::solvers
