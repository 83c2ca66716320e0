#pragma once

#include "utils/operation/operation.h"
#include "utils/registry/extensions.h"
#include "utils/registry/registry.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

struct Row {
  enum class Kind { Fused, Baseline, User, Peer };

  std::string name;
  Kind kind;
  std::string label{};              // Empty for a fused row, which shows its schedule.
  Implementation implementation{};  // Empty for a fused row. A peer's is the baseline.
  bool allowsCudnn = true;
  Implementation withoutDropout{};  // The form to check if this one hides its dropout mask.
  int64_t index = 0;                // The position in the selection, before sharding.
  std::string origin{};             // The file and line that define a Python variant.
  std::shared_ptr<const Peer> peer{};

  bool isOurs() const { return kind == Kind::Fused || kind == Kind::Baseline; }
};

// A case is one family, in one type, at one shape. Its rows share their inputs, their check and
// their roofline.
struct Case {
  const Definition* definition;
  std::shared_ptr<const Operation> operation;
  Shape shape;
  bool namedByUser;
  std::vector<Row> rows;
  std::shared_ptr<const Operation> withoutDropout{};
  // Why the family's own functions failed. Such a case cannot run, and may have no operation.
  std::string fault{};
  std::shared_ptr<const Definition> ownDefinition{};  // Of a family that is recorded for each case.

  // For example ResNet_BatchNorm_fp16/256/64/112.
  std::string name() const;

  // Describes a row of this case for the reporters.
  ListedRow listed(const Row& row) const;

  std::vector<Input> inputs() const { return definition->family.description().inputs(shape); }

  // These two throw Error if the fusion refuses the shape.
  compiler::Extents extents() const;
  compiler::Cost cost() const;
};

}  // namespace nvfuser_bench
