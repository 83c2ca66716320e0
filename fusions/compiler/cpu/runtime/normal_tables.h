// The normal CDF and GELU's slope as 32 polynomials of degree 4, for AVX-512, which looks up a
// table of 32 floats in one instruction. The look-ups leave the multipliers free, and no division
// is needed.
#pragma once

#include "fusions/compiler/cpu/runtime/value.h"

namespace nvfuser_bench::runtime {

// Approximates Phi(x) + kDensities * x * phi(x), where Phi is the normal CDF and phi its density.
// The outermost pieces are exactly 0 and 1.
template <int kDensities>
class NormalPieces {
 public:
  constexpr NormalPieces() {
    constexpr double kNear = 0.293892626;  // The five Chebyshev nodes are 0, +-kNear and +-kFar.
    constexpr double kFar = 0.475528258;
    for (int piece = 1; piece < kPieces - 1; ++piece) {
      const auto at = [&](double t) { return exact((piece + t - kMiddle) / kPerUnit); };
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
    coefficients_[0][kPieces - 1] = 1;
  }

  Value operator()(Value x) const {
    const Value scaled = multiplyAdd(x, splat(kPerUnit), splat(kMiddle));
    const Value place =
        map(native::larger, splat(0), map(native::lesser, splat(kPieces - 1), scaled));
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
  static constexpr float kPerUnit = 2.75f;
  static constexpr float kMiddle = 15.5f;

  // The exact function, from two power series whose terms do not alternate and so do not cancel.
  static constexpr double exact(double x) {
    double inverseDensity = 0;
    double ratio = kDensities * x;
    double even = 2.5066282746310002;
    double odd = x;
    for (int n = 2; even > 1e-12 * inverseDensity; n += 2) {
      inverseDensity += even;
      ratio += odd;
      even *= x * x / n;
      odd *= x * x / (n + 1);
    }
    return 0.5 + ratio / inverseDensity;
  }

  float coefficients_[kDegree + 1][kPieces] = {};
};

// These are templates, so that the compiler fills a table only for a kernel that uses it.

template <int kDensities = 0>
Value normalCdf(Value x) {
  static constexpr NormalPieces<kDensities> kPieces;
  return kPieces(x);
}

template <int kDensities = 1>
Value geluSlope(Value x) {
  return normalCdf<kDensities>(x);
}

}  // namespace nvfuser_bench::runtime
