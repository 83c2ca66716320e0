#pragma once

#include <string>

namespace nvfuser_bench::compiler {

constexpr const char* kAnonymousEntry = "fused_kernel";

// The source with its values and tensors numbered in order, and its entry `name` as
// kAnonymousEntry. Kernels that differ only in names, as many in a layer do, then compile once.
std::string anonymousSource(const std::string& source, const std::string& name);

}  // namespace nvfuser_bench::compiler
