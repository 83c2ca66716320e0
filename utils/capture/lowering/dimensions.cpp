#include "utils/capture/lowering/dimensions.h"

#include <numeric>

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench::capture {

namespace {

[[noreturn]] void refuseFactors() {
  refuse("it reshapes a dimension that another operator needs in one piece");
}

}  // namespace

Dim Dimensions::add(int64_t size) {
  if (size < 1) {
    refuse("it has an empty tensor");
  }
  entries_.push_back({size});
  return static_cast<Dim>(entries_.size()) - 1;
}

Dims Dimensions::addAll(const std::vector<int64_t>& sizes) {
  return mapped(sizes, [&](int64_t size) { return add(size); });
}

std::vector<int64_t> Dimensions::sizesOf(const Dims& dims) const {
  return mapped(dims, [&](Dim dim) { return sizeOf(dim); });
}

Dims Dimensions::leavesOf(const Dims& dims) const {
  Dims leaves;
  for (const Dim dim : dims) {
    if (!entries_[dim].parts.empty()) {
      std::ranges::copy(leavesOf(entries_[dim].parts), std::back_inserter(leaves));
    } else if (sizeOf(dim) > 1) {
      leaves.push_back(dim);
    }
  }
  return leaves;
}

Dims Dimensions::allLeaves() const {
  Dims all(entries_.size());
  std::iota(all.begin(), all.end(), 0);
  return unionOf({}, leavesOf(all));
}

bool Dimensions::overlap(const Dims& one, const Dims& other) const {
  return intersects(leavesOf(one), leavesOf(other));
}

Axes Dimensions::axesOf(const Dims& dims) const {
  return mapped(leavesOf(dims), [](Dim leaf) { return concat('d', leaf); });
}

void Dimensions::split(Dim leaf, int64_t outerSize) {
  if (sizeOf(leaf) % outerSize != 0) {
    refuse("it matches a dimension of ", sizeOf(leaf), " with one of ", outerSize);
  }
  if (entries_[leaf].isSingle) {
    refuseFactors();
  }
  const Dims parts{add(outerSize), add(sizeOf(leaf) / outerSize)};
  entries_[leaf].parts = parts;
}

// Each round settles the first pair of leaves that differ.
void Dimensions::unify(const Dims& one, const Dims& other) {
  while (true) {
    const Dims these = leavesOf(one);
    const Dims those = leavesOf(other);
    const auto [a, b] = std::ranges::mismatch(these, those);
    if (a == these.end() && b == those.end()) {
      return;
    }
    if (a == these.end() || b == those.end()) {
      refuse("it matches the sizes [", join(sizesOf(one), ", "), "] with [",
             join(sizesOf(other), ", "), "]");
    }
    if (sizeOf(*a) == sizeOf(*b)) {
      const auto [first, second] = std::minmax(*a, *b);
      entries_[first].isSingle |= entries_[second].isSingle;
      entries_[second].parts = {first};
    } else {
      split(sizeOf(*a) > sizeOf(*b) ? *a : *b, std::min(sizeOf(*a), sizeOf(*b)));
    }
  }
}

void Dimensions::keepSingle(Dim dim) {
  const Dims leaves = leavesOf({dim});
  if (leaves.size() > 1) {
    refuseFactors();
  }
  for (const Dim leaf : leaves) {
    entries_[leaf].isSingle = true;
  }
}

Dim Dimensions::pieceOf(Dim whole, int64_t size) {
  for (const auto& [known, piece] : pieces_) {
    if (overlap({known}, {whole}) && sizeOf(piece) == size) {
      return piece;
    }
  }
  return pieces_.emplace_back(whole, add(size)).second;
}

}  // namespace nvfuser_bench::capture
