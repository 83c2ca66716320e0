#include "fusions/compiler/cuda/figures.h"

#include <iomanip>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

constexpr int kRegisterGranule = 8;
// Four schedulers each issue one instruction for a warp in each cycle.
constexpr int kIssueSlotsPerCycle = 128;

LaunchFigures figuresOfLaunch(const Launch& launch, const BlockShape& block, int registers,
                              const GpuDescription& gpu) {
  const int64_t fit = std::min<int64_t>(
      {kRegistersPerBlock / (block.threads * roundUp(registers, kRegisterGranule)),
       gpu.threads / block.threads, gpu.sharedBytes / (block.sharedBytes + kReservedSharedBytes)});
  const int64_t covered = gpu.coveredByClusters(block.cluster);
  return {
      .residentBlocks = fit,
      .waves = static_cast<double>(launch.blocks) / static_cast<double>(fit * covered),
      .multiprocessors = std::min(covered, launch.blocks),
      .bytesInFlight = std::min(fit, ceilDiv(launch.blocks, covered)) * launch.work.bytesInFlight,
      .serialTrips = launch.work.serialTrips};
}

// Takes the longest loops for the sweeps. Every other instruction counts once for each thread, on
// both sides of each branch.
double instructionsRun(const MachineCode& code, const KernelWork& work) {
  auto lengths =
      mapped(code.loops, [](const MachineCode::Loop& loop) { return loop.instructions; });
  std::ranges::sort(lengths, std::greater());
  int64_t inSweeps = 0;
  for (int64_t i = 0; i < std::min(work.sweepLoops, std::ssize(lengths)); ++i) {
    inSweeps += lengths[i];
  }
  return static_cast<double>(inSweeps * work.chunks +
                             (code.instructions - inSweeps) * work.threads);
}

}  // namespace

KernelFigures figuresOf(const Schedule& schedule, const Cubin& cubin, const GpuDescription& gpu) {
  KernelFigures figures;
  double bytes = 0;
  for (const Launch& launch : schedule.launches) {
    figures.launches.push_back(figuresOfLaunch(launch, schedule.block, cubin.registers, gpu));
    bytes += static_cast<double>(launch.work.bytes);
  }
  if (hasDisassembler()) {
    figures.code = disassemble(cubin.image);
  }
  if (schedule.work.leastBytes > 0) {
    figures.trafficRatio = bytes / static_cast<double>(schedule.work.leastBytes);
    figures.instructionsPerByte =
        figures.code ? instructionsRun(*figures.code, schedule.work) / bytes : 0;
    figures.issueShare = figures.instructionsPerByte * gpu.bytesPerSecond /
                         (gpu.cyclesPerSecond * gpu.multiprocessors * kIssueSlotsPerCycle);
  }
  return figures;
}

std::string describe(const KernelFigures& figures) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(2);
  int number = 0;
  for (const LaunchFigures& launch : figures.launches) {
    text << "  launch " << ++number << ": " << launch.residentBlocks << " resident on each of "
         << launch.multiprocessors << " SMs, " << launch.waves << " waves";
    if (launch.serialTrips > 0) {
      text << ", " << launch.bytesInFlight << " bytes in flight on each, " << launch.serialTrips
           << " serial trips";
    }
    text << '\n';
  }
  if (figures.trafficRatio > 0) {
    text << "  traffic: " << figures.trafficRatio << " times the least\n";
  }
  if (!figures.code) {
    return text.str() + "  code: not read; set NVFUSER_BENCH_NVDISASM to NVIDIA's nvdisasm\n";
  }
  text << "  code: " << figures.code->instructions << " instructions, "
       << figures.code->integerDivisions << " integer divisions, bulk accesses of "
       << figures.code->narrowestBulkAccess << " bytes";
  if (figures.instructionsPerByte > 0) {
    text << ", " << figures.instructionsPerByte << " instructions a byte, " << figures.issueShare
         << " of the issue slots";
  }
  for (const MachineCode::Loop& loop : figures.code->loops) {
    text << (loop.multipliesMatrices ? concat(", a matrix loop of ", loop.instructions) : "");
  }
  return text.str() + '\n';
}

}  // namespace nvfuser_bench::compiler
