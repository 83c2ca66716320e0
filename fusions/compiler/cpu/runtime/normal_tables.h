// The tails of the normal CDF and of GELU's slope as 32 polynomials of degree 4, for AVX-512, which
// looks up a table of 32 floats in one instruction. The look-ups leave the multipliers free, and no
// division is needed.
#pragma once

#include "fusions/compiler/cpu/runtime/value.h"

namespace nvfuser_bench::runtime {

// Approximates Phi(-a) - kDensities * a * phi(a) for a >= 0, where Phi is the normal CDF and phi
// its density. The last piece is exactly 0.
template <int kDensities>
class NormalTail {
 public:
  constexpr NormalTail() {
    constexpr double kNear = 0.293892626;  // The five Chebyshev nodes are 0, +-kNear and +-kFar.
    constexpr double kFar = 0.475528258;
    for (int piece = 0; piece < kPieces - 1; ++piece) {
      const auto at = [&](double t) { return exact((piece + t) / kPerUnit); };
      // The odd and the even part are each linear in the square of t.
      const auto fit = [&](int power, double near, double far) {
        const double slope = (far - near) / (kFar * kFar - kNear * kNear);
        coefficients_[power + 2][piece] = static_cast<float>(slope);
        coefficients_[power][piece] = static_cast<float>(near - slope * kNear * kNear);
      };
      const auto odd = [&](double t) { return (at(t) - at(-t)) / (2 * t); };
      const auto even = [&](double t) { return (at(t) + at(-t) - 2 * at(0)) / (2 * t * t); };
      coefficients_[0][piece] = static_cast<float>(at(0));
      fit(1, odd(kNear), odd(kFar));
      fit(2, even(kNear), even(kFar));
    }
  }

  Value operator()(Value a) const {
    const Value place = map(native::lesser, splat(kPieces - 1), a * splat(kPerUnit));
    const native::Ints low = native::nearestInts(place.low);
    const native::Ints high = native::nearestInts(place.high);
    const auto coefficient = [&](int power) {
      return Value{native::lookUp(coefficients_[power], low),
                   native::lookUp(coefficients_[power], high)};
    };
    const Value t = map(native::distanceFromNearest, place);
    Value sum = coefficient(kDegree);
#pragma GCC unroll 4
    for (int power = kDegree - 1; power >= 0; --power) {
      sum = multiplyAdd(sum, t, coefficient(power));
    }
    return sum;
  }

 private:
  static constexpr int kPieces = 32;
  static constexpr int kDegree = 4;
  static constexpr float kPerUnit = 3.25f;

  // The exact function, from two power series whose terms do not alternate.
  static constexpr double exact(double a) {
    double inverseDensity = 0;
    double middle = 0;  // (Phi(a) - 1/2) / phi(a)
    double even = 2.5066282746310002;
    double odd = a;
    for (int n = 2; even > 1e-12 * inverseDensity; n += 2) {
      inverseDensity += even;
      middle += odd;
      even *= a * a / n;
      odd *= a * a / (n + 1);
    }
    // Far out, the difference of the two series would cancel.
    const double tail = a < 4 ? inverseDensity / 2 - middle : millsRatio(a);
    return (tail - kDensities * a) / inverseDensity;
  }

  // Phi(-a) / phi(a), as Laplace's continued fraction.
  static constexpr double millsRatio(double a) {
    double denominator = a;
    for (int n = 12; n > 0; --n) {
      denominator = a + n / denominator;
    }
    return 1 / denominator;
  }

  float coefficients_[kDegree + 1][kPieces] = {};
};

}  // namespace nvfuser_bench::runtime
