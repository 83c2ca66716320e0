#pragma once

#include <map>

#include "fusions/compiler/ir/attributes.h"

namespace nvfuser_bench::compiler {

// What a graph's views and joins say about the sizes of its axes.
struct SizeRules {
  std::map<std::string, int64_t> fixed;
  std::vector<Renaming> renamings;
  std::vector<Factors> products;
  std::vector<Pieces> sums;

  // Returns `known` with every axis whose size follows from theirs.
  Axes determinedBy(Axes known) const;
  // Returns `axes` with every axis that a chain of rules connects to one of them.
  Axes connectedTo(Axes axes) const;

  // Adds the sizes that follow from `sizes`. Refuses sizes that break a rule.
  void solve(std::map<std::string, int64_t>& sizes) const;

 private:
  // The axes of each rule. If all but one of them have a size, so has the last.
  std::vector<Axes> equations() const;
};

}  // namespace nvfuser_bench::compiler
