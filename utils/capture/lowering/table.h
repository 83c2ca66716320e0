// The ATen operators that the fusion language can express, each with the rule that lowers it.
#pragma once

#include "utils/capture/lowering/site.h"

namespace nvfuser_bench::capture {

// What an operator is to the cutting of regions. The last role among its calls names a region.
enum class Role {
  Layout,  // The same elements in another shape or order, as a view or as a copy.
  Part,    // A view of some of the elements, or of repeated ones.
  Cast,
  Comparison,  // Only these and the roles above may give truth values.
  Pointwise,
  Join,
  Activation,
  Lookup,
  Reduction,
  Window,
  Product,
  Attention,
};

struct Rule {
  Role role;
  std::function<std::vector<Term>(const Site&)> lower;
};

// Returns null if the operator has none.
const Rule* ruleFor(const Call& call);

}  // namespace nvfuser_bench::capture
