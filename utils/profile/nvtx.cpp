#include "utils/profile/nvtx.h"

#include <ATen/record_function.h>

#include "base/errors.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define NVFUSER_BENCH_HAS_NVTX
#endif

namespace nvfuser_bench {

NvtxRanges::NvtxRanges() {
#ifdef NVFUSER_BENCH_HAS_NVTX
  callback_ = at::addGlobalCallback(at::RecordFunctionCallback(
      [](const at::RecordFunction& function) -> std::unique_ptr<at::ObserverContext> {
        nvtxRangePushA(function.name());
        return nullptr;
      },
      [](const at::RecordFunction& /*function*/, at::ObserverContext* /*context*/) {
        nvtxRangePop();
      }));
#else
  refuse(
      "this build found no NVTX headers; install the nvidia-nvtx wheel beside torch, or set "
      "CUDA_HOME to a CUDA toolkit, and build again");
#endif
}

NvtxRanges::~NvtxRanges() { at::removeCallback(callback_); }

}  // namespace nvfuser_bench
