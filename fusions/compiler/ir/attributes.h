// What a node holds besides its operands, type and axes. op.h says which operator takes which.
#pragma once

#include <bit>
#include <compare>
#include <variant>

#include "fusions/compiler/ir/pointwise_ops.h"

namespace nvfuser_bench::compiler {

// Numbers compare by their bits, so that -0 differs from 0 and a NaN equals itself.
struct Number {
  double value;

  uint64_t bits() const { return std::bit_cast<uint64_t>(value); }
  bool operator==(const Number& other) const { return bits() == other.bits(); }
  auto operator<=>(const Number& other) const { return bits() <=> other.bits(); }
};

struct CountedAxes {
  Axes axes;

  auto operator<=>(const CountedAxes&) const = default;
};

// Nodes with the same stream draw the same numbers from one seed. That lets a backward graph
// compute the forward graph's dropout mask again.
struct RandomStream {
  int number;

  auto operator<=>(const RandomStream&) const = default;
};

struct Along {
  std::string axis;

  auto operator<=>(const Along&) const = default;
};

struct Renaming {
  std::string from;
  std::string to;

  auto operator<=>(const Renaming&) const = default;
};

// One position along an axis, which the result then lacks.
struct Part {
  std::string axis;
  int index;

  auto operator<=>(const Part&) const = default;
};

// An axis whose size is the product of those of `parts`, which are listed outermost first.
struct Factors {
  std::string whole;
  Axes parts;

  auto operator<=>(const Factors&) const = default;
};

// An axis that consists of `parts`, one after the other. A part can occur more than once.
struct Pieces {
  std::string whole;
  Axes parts;

  auto operator<=>(const Pieces&) const = default;
};

struct Piece {
  Pieces of;
  int index;

  const std::string& axis() const { return of.parts[index]; }
  auto operator<=>(const Piece&) const = default;
};

// The axes that a reduction or a product combines, which the result then lacks.
struct ReducedAxes {
  Axes axes;

  auto operator<=>(const ReducedAxes&) const = default;
};

// `axis` takes the place of the axes `summed`.
struct Scattering {
  Axes summed;
  std::string axis;

  auto operator<=>(const Scattering&) const = default;
};

// 0 is the lowest.
struct DigitPlace {
  int place;

  auto operator<=>(const DigitPlace&) const = default;
};

using Attributes =
    std::variant<std::monostate, Number, CountedAxes, RandomStream, Along, PointwiseOp, Renaming,
                 Part, Factors, Pieces, Piece, ReducedAxes, Scattering, DigitPlace>;

// Makes one visitor of several lambdas. A visit then fails to compile if it misses a type.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace nvfuser_bench::compiler
