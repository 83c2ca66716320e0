// A substitute for a profiler, which prints each push and pop of an NVTX range. NVTX loads it
// through NVTX_INJECTION64_PATH.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>

namespace {

int push(const char* name) { return std::fprintf(stderr, "nvtx %d push %s\n", gettid(), name); }
int pop() { return std::fprintf(stderr, "nvtx %d pop\n", gettid()); }

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t tableOf) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(tableOf(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable functions = nullptr;
  unsigned count = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &functions, &count);
  *functions[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *functions[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}
