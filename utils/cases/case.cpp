#include "utils/cases/case.h"

#include "base/text.h"
#include "utils/operation/input_layout.h"
#include "utils/operation/needed_cost.h"

namespace nvfuser_bench {

std::string Case::name() const {
  return definition->name() + join(shape, "", [](int64_t size) { return concat('/', size); });
}

ListedRow Case::listed(const Row& row) const {
  return {.name = row.name,
          .index = row.index,
          .family = definition->name(),
          .axes = definition->family.description().axes,
          .unit = definition->unit,
          .stem = definition->stem,
          .shape = shape,
          .variant = row.kind == Row::Kind::Fused ? kFusedVariant
                     : row.peer                   ? row.peer->name
                                                  : row.label,
          .isBaseline = row.kind == Row::Kind::Baseline,
          .multipliesMatrices = operation && operation->productDepth() > 0,
          .isPeer = row.kind == Row::Kind::Peer};
}

compiler::Extents Case::extents() const { return extentsOf(operation->fusion, inputs()); }

compiler::Cost Case::cost() const { return neededCost(*operation, inputs()); }

}  // namespace nvfuser_bench
