#pragma once

#include "utils/operation/operation.h"
#include "utils/registry/registry.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench {

struct Row {
  enum class Kind { Fused, Baseline, User };

  std::string name;
  Kind kind;
  std::string label{};              // empty for a fused row, whose schedule is its label
  Implementation implementation{};  // empty for a fused row
  bool allowsCudnn = true;
  Implementation withoutDropout{};  // checked in its place, where it hides a mask
  int64_t index = 0;                // in the selection, before it is split into shards
};

// One definition at one shape. Its rows share inputs, a check and a roofline.
struct Case {
  const Definition* definition;
  std::shared_ptr<const Operation> operation;
  Shape shape;
  bool namedByUser;
  std::vector<Row> rows;
  std::shared_ptr<const Operation> withoutDropout{};
  bool allowsGate = true;

  // For example ResNet_BatchNorm_fp16/256/64/112.
  std::string name() const;

  std::vector<Input> inputs() const { return definition->family.description().inputs(shape); }

  // These throw Error at a shape that the fusion refuses.
  compiler::Extents extents() const;
  compiler::Cost cost() const { return operation->cost(extents()); }
};

}  // namespace nvfuser_bench
