#pragma once

#include "fusions/compiler/runtime/arguments.h"

namespace nvfuser_bench::runtime {

// True if all lanes share an index, and take neighbouring elements of its row.
constexpr bool readsRows(Access ofTable, Access ofIndices) {
  return ofIndices == Access::Repeated && ofTable == Access::Contiguous;
}

// The table of a gather, which is tensor kTensor. The next tensor has its indices, and the counts
// from kCount on are the size and the stride of the axis that they go along.
template <class Plan, int kTensor, class T, class Integer, int kCount>
struct Table {
  const Arguments<Plan>& arguments;

  const auto& elements() const { return arguments.tensor[kTensor]; }
  const auto& indices() const { return arguments.tensor[kTensor + 1]; }

  Size indexAt(Size offset) const {
    return static_cast<Size>(static_cast<const Integer*>(indices().data)[offset]);
  }

  // An index that fails this is never followed, and gives 0.
  bool has(Size index) const {
    using Unsigned = unsigned long long;
    return static_cast<Unsigned>(index) < static_cast<Unsigned>(arguments.count[kCount]);
  }

  const T* address(Size index, Size offset) const {
    return static_cast<const T*>(elements().data) + (index * arguments.count[kCount + 1] + offset);
  }
};

}  // namespace nvfuser_bench::runtime
