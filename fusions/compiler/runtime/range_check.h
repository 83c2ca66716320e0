// Looks for an index or a length that is out of range. Other kernels only skip such a value. This
// one writes it to a word of the host's memory, so that the host need not wait for a GPU to learn
// that all is well.
#pragma once

#include "fusions/compiler/runtime/position.h"

namespace nvfuser_bench::runtime {

constexpr Size kAllInRange = 0x7fffffffffffffff;

template <class Integer, int kLoopsAround, int kBlockThreads>
struct RangeCheck {
  static constexpr int kTensors = 1;
  static constexpr int kCounts = 4;
  static constexpr int kKeptLoops = kLoopsAround;
  static constexpr int kOuterLoops = 0;
  static constexpr int kThreads = kBlockThreads;

  // Checks the elements first, first + step, ...
  static void run(const Arguments<RangeCheck>& arguments, Size first, Size step) {
    const Size end = arguments.count[1];
    const bool ignores = arguments.count[2] != 0;
    const Size ignored = arguments.count[3];
    const auto& tensor = arguments.tensor[0];
    const Size elements = tripCount<0, kKeptLoops + 1>(arguments);
    for (Size element = first; element < elements; element += step) {
      Position<RangeCheck, Size> place;
      place.template locate<0, kKeptLoops + 1>(arguments, element);
      const auto value =
          static_cast<Size>(static_cast<const Integer*>(tensor.data)[place.offsetIn(tensor)]);
      if ((value < 0 || value >= end) && !(ignores && value == ignored)) {
        *static_cast<volatile Size*>(arguments.workspace) = smaller(value, kAllInRange - 1);
        return;
      }
    }
  }
};

}  // namespace nvfuser_bench::runtime
