#include "fusions/compiler/ir/size_rules.h"

#include <utility>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

namespace {

using KnownSizes = std::map<std::string, int64_t>;

Axes unknownAmong(Axes axes, const KnownSizes& sizes) {
  std::erase_if(axes, [&](const std::string& axis) { return sizes.contains(axis); });
  return axes;
}

// For example "'kv_head' (3) x 'group'".
std::string withSizes(const Axes& axes, const char* separator, const KnownSizes& sizes) {
  return join(axes, separator, [&](const std::string& axis) {
    return concat('\'', axis, '\'', sizes.contains(axis) ? concat(" (", sizes.at(axis), ')') : "");
  });
}

void solveRule(const Renaming& rule, KnownSizes& sizes) {
  for (const auto& [axis, other] : {std::pair(rule.from, rule.to), {rule.to, rule.from}}) {
    if (sizes.contains(axis) && sizes.emplace(other, sizes[axis]).first->second != sizes[axis]) {
      refuse("'", axis, "' and '", other, "' name one axis, but have the sizes ", sizes[axis],
             " and ", sizes[other]);
    }
  }
}

// Combines the known sizes of `parts` in floating point, so that overflow can be refused.
int64_t knownTotal(const Axes& parts, const KnownSizes& sizes, double total, auto combine) {
  for (const std::string& part : without(parts, unknownAmong(parts, sizes))) {
    total = combine(total, static_cast<double>(sizes.at(part)));
  }
  if (total > static_cast<double>(kMaxElements)) {
    refuse("the axes ", withSizes(parts, ", ", sizes), " are past the limit of 2^48 elements");
  }
  return static_cast<int64_t>(total);
}

void solveRule(const Factors& rule, KnownSizes& sizes) {
  const Axes unknown = unknownAmong(rule.parts, sizes);
  const int64_t known = knownTotal(rule.parts, sizes, 1, std::multiplies());
  bool holds = true;
  if (unknown.empty()) {
    holds = sizes.emplace(rule.whole, known).first->second == known;
  } else if (unknown.size() == 1 && sizes.contains(rule.whole)) {
    holds = known > 0 && sizes[rule.whole] % known == 0;
    if (holds) {
      sizes[unknown[0]] = sizes[rule.whole] / known;
    }
  }
  if (!holds) {
    refuse("axis ", withSizes({rule.whole}, "", sizes), " cannot be split into ",
           withSizes(rule.parts, " x ", sizes));
  }
}

// An unknown piece can occur several times, as in half + half.
void solveRule(const Pieces& rule, KnownSizes& sizes) {
  const Axes unknown = unknownAmong(rule.parts, sizes);
  const int64_t known = knownTotal(rule.parts, sizes, 0, std::plus());
  bool holds = true;
  if (unknown.empty()) {
    holds = sizes.emplace(rule.whole, known).first->second == known;
  } else if (unionOf({}, unknown).size() == 1 && sizes.contains(rule.whole)) {
    const int64_t rest = sizes[rule.whole] - known;
    holds = rest >= 0 && rest % std::ssize(unknown) == 0;
    if (holds) {
      sizes[unknown[0]] = rest / std::ssize(unknown);
    }
  }
  if (!holds) {
    refuse("axis ", withSizes({rule.whole}, "", sizes), " cannot be cut into ",
           withSizes(rule.parts, " + ", sizes));
  }
}

}  // namespace

std::vector<Axes> SizeRules::equations() const {
  auto all = mapped(renamings, [](const Renaming& rule) { return Axes{rule.from, rule.to}; });
  for (const Factors& rule : products) {
    all.push_back(unionOf({rule.whole}, rule.parts));
  }
  for (const Pieces& rule : sums) {
    all.push_back(unionOf({rule.whole}, rule.parts));
  }
  return all;
}

// Each round of these loops settles at least one more rule, or else none ever will.

Axes SizeRules::determinedBy(Axes known) const {
  for (const auto& [axis, size] : fixed) {
    appendUnique(known, axis);
  }
  const std::vector<Axes> all = equations();
  for (size_t round = 0; round < all.size(); ++round) {
    for (const Axes& equation : all) {
      known = without(equation, known).size() == 1 ? unionOf(known, equation) : known;
    }
  }
  return known;
}

Axes SizeRules::connectedTo(Axes axes) const {
  const std::vector<Axes> all = equations();
  for (size_t round = 0; round < all.size(); ++round) {
    for (const Axes& equation : all) {
      axes = intersects(axes, equation) ? unionOf(axes, equation) : axes;
    }
  }
  return axes;
}

void SizeRules::solve(KnownSizes& sizes) const {
  for (const auto& [axis, size] : fixed) {
    if (const int64_t known = sizes.emplace(axis, size).first->second; known != size) {
      refuse("axis '", axis, "' is taken apart into ", size, ", but has the size ", known);
    }
  }
  // The last round adds nothing, and so checks every rule against the final sizes.
  for (size_t before = SIZE_MAX; std::exchange(before, sizes.size()) != sizes.size();) {
    const auto solveOne = [&](const auto& rule) { solveRule(rule, sizes); };
    std::ranges::for_each(renamings, solveOne);
    std::ranges::for_each(products, solveOne);
    std::ranges::for_each(sums, solveOne);
  }
}

}  // namespace nvfuser_bench::compiler
