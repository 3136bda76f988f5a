#include "solvers/verdict.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "support/text.h"

namespace lanewise::solvers {
namespace {

/// The device counts in a float64.
constexpr int64_t kMostIterations = int64_t{1} << 53;

bool is_single(const Array& b) { return b.element() == Scalar::Float32; }

bool is_interval(Bounds bounds) {
  return 0 < bounds.smallest && bounds.smallest <= bounds.largest && std::isfinite(bounds.largest);
}

int64_t default_iterations(int64_t size, std::optional<Bounds> bounds, double epsilon) {
  constexpr int64_t kForEachUnknown = 10;
  constexpr double kMostForBounds = 1e5;
  if (!bounds || !is_interval(*bounds)) return kForEachUnknown * size;
  // Twice what Chebyshev's polynomials need to reach full precision, however few the unknowns.
  const double needed = std::sqrt(bounds->largest / bounds->smallest) * std::log(2 / epsilon);
  return std::max(kForEachUnknown * size, static_cast<int64_t>(std::min(needed, kMostForBounds)));
}

std::string brief(double value) {
  std::array<char, 16> text = {};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 3).ptr};
}

std::string brief(Bounds bounds) { return cat('(', brief(bounds.smallest), ", ", brief(bounds.largest), ')'); }

}  // namespace

Judge::Judge(const Array& b, const Options& options, std::optional<Bounds> bounds)
    : rtol_(options.rtol.value_or(is_single(b) ? 1e-5 : 1e-10)),
      atol_(options.atol),
      epsilon_(is_single(b) ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon()),
      bounds_(bounds),
      max_iterations_(
          std::min(options.maxiter.value_or(default_iterations(b.size(), bounds, epsilon_)), kMostIterations)) {}

std::optional<Round> Judge::next_round(const Measurement& now) {
  const double tolerance = std::max(rtol_ * now.b_norm, atol_);
  if (std::isfinite(now.b_norm) && std::isfinite(now.residual) && now.residual <= tolerance) return std::nullopt;
  reason_ = obstacle(now, tolerance);
  if (!reason_.empty()) return std::nullopt;
  last_residual_ = now.residual;

  Round round{.scale = std::ldexp(1.0, std::ilogb(now.residual)), .done = now.iterations, .limit = max_iterations_};
  // The estimate can fall for ever. It must stop short of underflow, which would look like a breakdown.
  const double reduction = std::max(tolerance / round.scale, epsilon_ * epsilon_);
  round.goal = reduction * reduction;
  if (bounds_) {
    round.radius = (bounds_->largest - bounds_->smallest) / 2;
    round.centre = bounds_->smallest + round.radius;
  }
  return round;
}

std::string Judge::obstacle(const Measurement& now, double tolerance) const {
  if (!std::isfinite(now.b_norm)) return "b is not finite: it holds a NaN or an infinity, or its norm overflows";
  if (bounds_ && !is_interval(*bounds_)) {
    return cat("wrong eigenvalue bounds ", brief(*bounds_), ": they must be finite, with 0 < smallest <= largest",
               std::isnan(bounds_->largest) ? "; an estimate is NaN if A is not finite and positive definite" : "");
  }
  if (bounds_ && now.stop == Stop::Diverged) {
    return cat("the iteration diverged: the bounds ", brief(*bounds_),
               " miss some of A's eigenvalues, or A is not symmetric and positive definite");
  }
  if (now.stop == Stop::NotFinite || !std::isfinite(now.residual)) {
    return "the residual is not finite: A or x0 holds a NaN or an infinity, or a value overflowed";
  }
  if (now.stop == Stop::Breakdown) return "breakdown: p'Ap <= 0, so A is not positive definite";

  const std::string gap = cat("the residual is ", brief(now.residual), " and the tolerance ", brief(tolerance));
  if (now.iterations >= max_iterations_) {
    return cat("too few iterations: after maxiter = ", max_iterations_, ", ", gap,
               bounds_ ? "; the smallest of the eigenvalue bounds may also be wrong" : "");
  }
  // A tolerance of zero asks for every iteration.
  if (tolerance > 0 && last_residual_ && now.residual >= *last_residual_) {
    return cat("stagnation: rounding errors allow no more progress; ", gap);
  }
  return {};
}

}  // namespace lanewise::solvers
