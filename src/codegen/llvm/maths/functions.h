// C's maths functions as straight code. tests/cpu/test_math_accuracy.py has the error that each may have.
#pragma once

#include <limits>

#include "codegen/llvm/maths/real.h"

namespace lanewise::cpu::maths {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

// exponentials.cpp
Real exp(Real x);
Real exp2(Real x);
Real exp10(Real x);
Real expm1(Real x);
Real sinh(Real x);
Real cosh(Real x);
Real tanh(Real x);
Real pow(Real x, Real y);

/// `mantissa` times 2 to the power of `exponent`, which may lie up to twice as far out as a normal number's.
struct Scaled {
  Real mantissa;
  Rounded exponent;

  Real value() const;
};

/// Wrong by little more than its last rounding, so a result that the type can hold is exact.
Scaled precise_exp(Pair x);

// logarithms.cpp
Real log(Real x);
Real log2(Real x);
Real log10(Real x);
Real log1p(Real x);
Real logb(Real x);
Real asinh(Real x);
Real acosh(Real x);
Real atanh(Real x);

/// These two need a finite `x` above 0. The first leaves out the last addition of `log`. The second has about twelve
/// more bits than the type, which is what a power that does not overflow can lose.
Pair log_in_parts(Real x);
Pair precise_log(Real x);

// trigonometry.cpp
Real sin(Real x);
Real cos(Real x);
Real tan(Real x);
Real asin(Real x);
Real acos(Real x);
Real atan(Real x);
Real atan2(Real y, Real x);

// special.cpp
Real erf(Real x);
Real erfc(Real x);
Real tgamma(Real x);
Real lgamma(Real x);

// algebraic.cpp
Real cbrt(Real x);
Real hypot(Real x, Real y);
Real fmod(Real x, Real y);
Real remainder(Real x, Real y);
Real nextafter(Real x, Real y);
/// `n` is a whole number.
Real ldexp(Real x, Real n);

}  // namespace lanewise::cpu::maths
