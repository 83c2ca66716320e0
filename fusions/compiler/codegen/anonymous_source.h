#pragma once

#include <string>

namespace nvfuser_bench::compiler {

constexpr const char* kAnonymousEntry = "fused_kernel";

// Returns `source` with its values and tensors renamed to v_1, v_2, ..., and its entry point `name`
// renamed to kAnonymousEntry. Many kernels of a model differ only in names, and then compile once.
std::string anonymousSource(const std::string& source, const std::string& name);

}  // namespace nvfuser_bench::compiler
