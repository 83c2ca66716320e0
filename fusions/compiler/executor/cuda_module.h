#pragma once

#include <cstdint>
#include <string>

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"

struct CUmod_st;
struct CUfunc_st;
struct CUevent_st;

namespace nvfuser_bench::compiler {

// A compiled kernel on one GPU. Launches go to LibTorch's current stream for that GPU.
class CudaFunction {
 public:
  CudaFunction(const std::string& cubin, const std::string& name, int device);
  ~CudaFunction();
  CudaFunction(const CudaFunction&) = delete;
  CudaFunction& operator=(const CudaFunction&) = delete;

  // Opts in to whatever such blocks need beyond CUDA's defaults.
  void allow(const BlockShape& block) const;

  // `parameters` has the address of each of the kernel's parameters. They are copied at once. An
  // `early` launch may start before the one in front of it ends, so its kernel must wait for that.
  void launch(int64_t blocks, const BlockShape& block, void** parameters, bool early = false) const;

  // How many clusters of such blocks the GPU runs at once.
  int residentClusters(const BlockShape& block) const;

 private:
  int device_;
  CUmod_st* module_ = nullptr;
  CUfunc_st* function_ = nullptr;
};

// True from the driver of CUDA 12.5 on. The two functions below need that.
bool hasContextEvents();
// Makes all later work of the current context wait for `event`, on whichever stream it is queued.
void makeAllStreamsWait(CUevent_st* event);
// Captures in `event` all the work that the current context has queued so far.
void recordAllStreams(CUevent_st* event);

}  // namespace nvfuser_bench::compiler
