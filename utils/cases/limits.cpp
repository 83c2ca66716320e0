#include "utils/cases/limits.h"

#include <cmath>
#include <iomanip>

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/ir/attention.h"
#include "fusions/compiler/ir/data_type.h"
#include "utils/check/chunking.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

namespace {

constexpr int64_t kCpuMaxBytes = 2 * kGiB;
// A case costs about twenty calls, counting its float64 check. Backward rows get twice this limit.
constexpr int64_t kCpuMaxGflop = 40;
constexpr double kMaxCallSeconds = 2;
// The number of float64 tensors that a reference and its comparison hold at once.
constexpr int64_t kReferenceTensors = 8;

// Estimates the memory of a forward pass's matrix products and look-ups, and of the values computed
// from them, in float32. Attention scores count only with dropout, since ATen does not store them
// otherwise.
int64_t activationBytes(const compiler::Graph& graph, const compiler::Extents& extents) {
  constexpr int64_t kBytesPerElement = 16;
  const auto attentions = compiler::findAttention(graph);
  int64_t elements = 0;
  for (compiler::NodeId id = 0; id < graph.size(); ++id) {
    const bool isScore = anyOf(attentions, [&](const auto& each) { return each.scores == id; });
    const bool hasMask = anyOf(
        graph.masks, [&](const auto& mask) { return graph[mask.passes].axes == graph[id].axes; });
    if (graph[id].op == compiler::Op::Gather ||
        (graph[id].op == compiler::Op::Product && (hasMask || !isScore))) {
      elements += extents.count(graph[id].axes);
    }
  }
  return kBytesPerElement * elements;
}

int64_t inputBytes(const Operation& operation, const compiler::Extents& extents) {
  int64_t bytes = 0;
  for (const TensorForm& form : operation.inputs()) {
    bytes += extents.count(form.axes) * compiler::info(form.dtype).bytes;
  }
  return bytes;
}

}  // namespace

// Estimates a case's peak memory. It adds up the inputs, each row's results and saved values, one
// more call's bytes (for a baseline's temporaries or the roofline's copy), the activations, and the
// reference's chunk.
int64_t Limits::bytesNeeded(const Case& selected) const {
  const Operation& operation = *selected.operation;
  const compiler::Extents extents = selected.extents();
  // Not the case's own cost, which leaves out the parts of its inputs that need no reading.
  const compiler::Cost cost = operation.cost(extents);
  const int64_t chunk = chunkingOf(operation, extents, checkedElements(onCuda_)).elements;
  const int64_t perRow = operation.derivative ? cost.bytes() : cost.bytesWritten;
  return std::max(cost.bytesRead, inputBytes(operation, extents)) +
         std::ssize(selected.rows) * perRow + cost.bytes() +
         (operation.derivative ? 2 : 1) * activationBytes(operation.fusion, extents) +
         (options_.verify && operation.isFused()
              ? kReferenceTensors * chunk * int64_t{sizeof(double)}
              : 0);
}

std::optional<std::string> Limits::reasonToLeaveOut(const Case& selected) const {
  if (!selected.operation->isFused() &&
      !selected.operation->recorded->unfused->whyUntimed.empty()) {
    return selected.operation->recorded->unfused->whyUntimed;
  }
  int64_t bytes = 0;
  try {
    bytes = selected.cost().bytes();
  } catch (const Error& error) {
    return concat("invalid shape: ", error.what());
  }
  if (const int64_t needed = bytesNeeded(selected); needed > freeBytes_) {
    return concat("needs about ", spellBytes(needed), " of memory, and ", spellBytes(freeBytes_),
                  " is free; --shapes or --axis can choose a smaller shape");
  }
  const int64_t limit =
      options_.maxBytes.value_or(onCuda_ || selected.namedByUser ? INT64_MAX : kCpuMaxBytes);
  if (bytes > limit) {
    const std::string enough =
        bytes > kGiB ? concat(ceilDiv(bytes, kGiB), "GiB") : concat(ceilDiv(bytes, kMiB), "MiB");
    return concat("moves more than ", spellBytes(limit), "; --max_bytes=", enough,
                  " brings it back");
  }
  const bool isCpuTable = !onCuda_ && !selected.namedByUser && options_.axes.empty();
  const int64_t cpuLimit = kCpuMaxGflop * (selected.operation->derivative ? 2 : 1);
  const int64_t gflopLimit = options_.maxGflop.value_or(isCpuTable ? cpuLimit : INT64_MAX);
  if (const int64_t gflop = std::llround(std::ceil(selected.cost().flops / 1e9));
      gflop > gflopLimit) {
    return concat("computes more than ", gflopLimit, " GFLOP; --max_gflop=", gflop,
                  " brings it back");
  }
  return std::nullopt;
}

double Limits::callSeconds(const Case& selected) const {
  return options_.maxCallSeconds.value_or(selected.namedByUser ? INFINITY : kMaxCallSeconds);
}

std::optional<std::string> Limits::reasonToLeaveOut(const Case& selected,
                                                    double secondsPerCall) const {
  if (secondsPerCall <= callSeconds(selected)) {
    return std::nullopt;
  }
  return concat("one call takes about ", std::setprecision(2), secondsPerCall,
                " s; --max_call_seconds=", std::llround(2 * secondsPerCall + 1), " brings it back");
}

}  // namespace nvfuser_bench
