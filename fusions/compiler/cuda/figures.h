// The figures that bound a kernel's speed and need no GPU. They are counted, not measured.
#pragma once

#include <optional>

#include "fusions/compiler/codegen/schedule.h"
#include "fusions/compiler/cuda/description.h"
#include "fusions/compiler/cuda/machine_code.h"
#include "fusions/compiler/cuda/nvrtc.h"

namespace nvfuser_bench::compiler {

struct LaunchFigures {
  int64_t residentBlocks;  // on each multiprocessor
  double waves;
  int64_t multiprocessors;  // that get a block
  int64_t bytesInFlight;    // on each of those
  int64_t serialTrips;      // to memory, by one thread
};

struct KernelFigures {
  std::vector<LaunchFigures> launches{};
  std::optional<MachineCode> code{};  // nothing without a disassembler
  // These are 0 for attention, which arithmetic bounds, and for a kernel without large tensors.
  double trafficRatio = 0;  // the bytes planned, over those of moving each large tensor once
  double instructionsPerByte = 0;
  double issueShare = 0;  // of the issue slots, if memory ran at full bandwidth
};

KernelFigures figuresOf(const Schedule& schedule, const Cubin& cubin, const GpuDescription& gpu);

// A few indented lines.
std::string describe(const KernelFigures& figures);

}  // namespace nvfuser_bench::compiler
