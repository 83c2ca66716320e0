#pragma once

#include "utils/operation/operation.h"

namespace nvfuser_bench {

// Operation::cost(), less what the timed values of the integer inputs make needless: the rows of a
// table that no index names, and the keys and values past each length.
compiler::Cost neededCost(const Operation& operation, const std::vector<Input>& inputs);

}  // namespace nvfuser_bench
