#pragma once

#include <stdexcept>

#include "base/text.h"
#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench {

// Throws Error, with the parts joined as its message. Use it for a mistake of the user's.
template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error(concat(parts...));
}

// Throws std::logic_error unless the condition holds. Use it for what only a bug of ours can break.
inline void internalCheck(bool holds, const char* what) {
  if (!holds) {
    throw std::logic_error(concat("internal error: ", what));
  }
}

}  // namespace nvfuser_bench
