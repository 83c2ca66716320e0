// Takes the place of nvrtc.cpp in a build that found no NVRTC.
#include "base/errors.h"
#include "fusions/compiler/cuda/nvrtc.h"

namespace nvfuser_bench::compiler {

namespace {

[[noreturn]] void refuseWithoutNvrtc() {
  refuse("this build has no NVRTC; build it against a CUDA LibTorch, or install a CUDA toolkit");
}

}  // namespace

bool hasNvrtc() { return false; }

std::string describeNvrtc() { refuseWithoutNvrtc(); }

Cubin compileCuda(const std::string& /*source*/, int /*architecture*/, KernelCache& /*cache*/) {
  refuseWithoutNvrtc();
}

Cubin compileCudaWithLines(const std::string& /*source*/, int /*architecture*/,
                           const std::filesystem::path& /*folder*/) {
  refuseWithoutNvrtc();
}

}  // namespace nvfuser_bench::compiler
