// Lowers some captured calls to one Fusion.
#pragma once

#include <variant>

#include "utils/capture/lowering/arrangement.h"
#include "utils/capture/lowering/table.h"

namespace nvfuser_bench::capture {

struct LoweredRegion {
  // A mean over one axis, of the terms whose labels in one input are not ignored.
  struct Mean {
    std::string axis;
    size_t labels;
    int64_t ignored;
  };

  Fusion fusion{};
  std::vector<Arrangement> inputs{};
  std::vector<Arrangement> outputs{};
  std::vector<Arrangement> masks{};
  std::map<TensorId, Arrangement> tensors{};  // All of them, for the reference.
  Axes wholeAxes{};                           // The reference cannot take a slice along these.
  std::optional<Mean> mean{};
};

struct Obstacle {
  size_t call;  // Its position in the subgraph.
  std::string reason;
};

std::variant<LoweredRegion, Obstacle> lower(const CapturedModel& model, const Subgraph& part,
                                            bool dropsInAttention = true);

// Says what keeps a call out of any fusion, whatever its neighbours, or else nothing.
std::string obstacleTo(const CapturedModel& model, const Call& call);

}  // namespace nvfuser_bench::capture
