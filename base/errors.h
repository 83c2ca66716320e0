#pragma once

#include <stdexcept>

#include "base/text.h"
#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// For what the user got wrong.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error(concat(parts...));
}

// For what only a fault of ours can break.
inline void internalCheck(bool holds, const char* what) {
  if (!holds) {
    throw std::logic_error(concat("internal error: ", what));
  }
}

}  // namespace nvfuser_bench
