#include "fusions/compiler/codegen/schedule.h"

#include "base/text.h"

namespace nvfuser_bench::compiler {

std::string describeSchedule(const StagedKernel& kernel, const Schedule& schedule, int64_t splits) {
  if (!kernel.reduces()) {
    return schedule.nest.fold > 1 ? concat("pointwise, fold ", schedule.nest.fold) : "pointwise";
  }
  const bool severalRuns = tripCount(schedule.nest.outer) > 1;
  std::vector<std::string> parts{schedule.tile == TileKind::Columns          ? "columns"
                                 : schedule.tile == TileKind::PackedRows     ? "packed rows"
                                 : schedule.tile == TileKind::TransposedRows ? "transposed rows"
                                 : severalRuns                               ? "channels"
                                                                             : "rows"};
  if (schedule.nest.fold > 1) {
    parts.push_back(concat("fold ", schedule.nest.fold));
  }
  if (kernel.partialSums() > 0) {
    parts[0] += " and columns";
  }
  if (kernel.hasInnerSums()) {
    parts.emplace_back("inner sums");
  }
  if (schedule.holdsSlice) {
    parts.emplace_back("held");
  }
  if (schedule.block.cluster > 1) {
    parts.push_back(concat("cluster ", schedule.block.cluster));
  }
  if (splits > 1) {
    parts.push_back(concat("split ", splits));
  }
  return join(parts, ", ");
}

}  // namespace nvfuser_bench::compiler
