// The operators of the IR, and the table of their traits.
//
// To add an operator, add its enumerator and build. Switches over Op have no default, and a missing
// case is an error, so the compiler names each place that must handle it. A function of single
// elements needs no new Op: it is a row in pointwise_ops.cpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace nvfuser_bench::compiler {

// The name after each colon is the type of the node's attributes, from attributes.h.
enum class Op {
  Input,
  Constant,     // Number
  Count,        // CountedAxes: the number of elements that they span
  Random,       // RandomStream: whole numbers drawn evenly from [0, 65536)
  Position,     // Along: 0, 1, 2, ...
  Cast,         // rounds to the node's type
  Pointwise,    // PointwiseOp
  Broadcast,    // repeats or transposes its operand to have the node's axes
  Rename,       // Renaming
  Select,       // Part
  Split,        // Factors: reshapes one axis into several
  Slice,        // Piece
  Digit,        // DigitPlace: one digit of an integer, in base 2^22
  Stack,        // Along: operand i becomes position i of a new axis
  Merge,        // Factors: reshapes several axes into one
  Concatenate,  // Pieces
  Product,      // ReducedAxes: a matrix product, plus its third operand if it has one
  Gather,       // Along: the elements of a table, at the indices in its second operand
  ScatterAdd,   // Scattering: adds up values, at the indices in its second operand
  Sum,          // ReducedAxes
  Max,          // ReducedAxes
  Mean,         // ReducedAxes: shares an accumulator with a Variance of the same operand
  Variance,     // ReducedAxes
  OnlineMax,    // ReducedAxes: shares an accumulator with an OnlineSum of the same operand
  OnlineSum,    // ReducedAxes: the sum of exp(x - m), where m is the finite float nearest max(x)
  PartialSum,   // ReducedAxes: cuts them into parts, and gives the sum of each along its first axis
};

// How the elements of a result depend on those of the operands. Most passes need to know no more.
enum class OpKind {
  Source,       // has no operands
  Elementwise,  // each element needs only the same element of each operand
  View,         // reads its operand's memory in another way, and moves no data
  Join,         // lays its operands side by side in one buffer
  Product,      // multiplies matrices
  Indexed,      // moves elements between places that an integer tensor names
  Reduction,    // combines the elements of its operand along some axes
};

struct OpInfo {
  const char* name;  // in the printed IR and in generated source
  OpKind kind;
  size_t fewestOperands;
  size_t mostOperands;
};

constexpr OpInfo info(Op op) {
  // clang-format off
  switch (op) {
    case Op::Input:       return {"input",       OpKind::Source,      0, 0};
    case Op::Constant:    return {"constant",    OpKind::Source,      0, 0};
    case Op::Count:       return {"count",       OpKind::Source,      0, 0};
    case Op::Random:      return {"random",      OpKind::Source,      0, 0};
    case Op::Position:    return {"position",    OpKind::Source,      0, 0};
    case Op::Cast:        return {"cast",        OpKind::Elementwise, 1, 1};
    case Op::Pointwise:   return {"pointwise",   OpKind::Elementwise, 1, 3};
    case Op::Broadcast:   return {"broadcast",   OpKind::Elementwise, 1, 1};
    case Op::Rename:      return {"rename",      OpKind::View,        1, 1};
    case Op::Select:      return {"select",      OpKind::View,        1, 1};
    case Op::Split:       return {"split",       OpKind::View,        1, 1};
    case Op::Slice:       return {"slice",       OpKind::View,        1, 1};
    case Op::Digit:       return {"digit",       OpKind::View,        1, 1};
    case Op::Stack:       return {"stack",       OpKind::Join,        1, SIZE_MAX};
    case Op::Merge:       return {"merge",       OpKind::Join,        1, 1};
    case Op::Concatenate: return {"concatenate", OpKind::Join,        1, SIZE_MAX};
    case Op::Product:     return {"product",     OpKind::Product,     2, 3};
    case Op::Gather:      return {"gather",      OpKind::Indexed,     2, 2};
    case Op::ScatterAdd:  return {"scatter_add", OpKind::Indexed,     2, 2};
    case Op::Sum:         return {"sum",         OpKind::Reduction,   1, 1};
    case Op::Max:         return {"max",         OpKind::Reduction,   1, 1};
    case Op::Mean:        return {"mean",        OpKind::Reduction,   1, 1};
    case Op::Variance:    return {"variance",    OpKind::Reduction,   1, 1};
    case Op::OnlineMax:   return {"online_max",  OpKind::Reduction,   1, 1};
    case Op::OnlineSum:   return {"online_sum",  OpKind::Reduction,   1, 1};
    case Op::PartialSum:  return {"partial_sum", OpKind::Reduction,   1, 1};
  }
  // clang-format on
  throw std::logic_error("internal error: no such operator");
}

// Ends a switch whose remaining cases cannot occur, such as a product in elementwise code.
[[noreturn]] inline void throwUnexpected(Op op, const std::string& place) {
  throw std::logic_error("internal error: " + place + " cannot take a " + info(op).name + " node");
}

}  // namespace nvfuser_bench::compiler
