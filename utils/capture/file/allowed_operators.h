// A workload file is data, so it decides only which of these operators are called, and on what.
#pragma once

#include "utils/capture/file/captured_model.h"

namespace nvfuser_bench::capture {

// Finds a name such as "aten::add.Tensor". Refuses all but the tensor operators of ATen.
c10::OperatorHandle findOperator(const std::string& name);

// True if the operator is known to check its arguments, and to touch nothing else. Any other is
// never called for a file, and its region is named without a time.
bool isSafeToCall(const Call& call);

}  // namespace nvfuser_bench::capture
