// Turns ATen's positional dimensions into the named axes of the fusion language.
//
// Each dimension starts as an unknown of its own. An operator that matches two dimensions unifies
// them, and a reshape breaks one into factors. The unknowns that remain unbroken become the axes:
//
//   x: [2, 256, 768]          x: [a, b, (c, d)]
//   y = x.view(512, 12, 64)   y: [(a, b), c, d]
//
// So a view changes only which axes stand at which position, and costs the fusion nothing.
#pragma once

#include <cstdint>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::capture {

using Dim = int;
using Dims = std::vector<Dim>;

class Dimensions {
 public:
  Dim add(int64_t size);
  Dims addAll(const std::vector<int64_t>& sizes);
  int64_t sizeOf(Dim dim) const { return entries_[dim].size; }
  std::vector<int64_t> sizesOf(const Dims& dims) const;

  // Says that both lists walk the same elements in the same order. Refuses if no common factors do
  // that, as for [6, 4] and [4, 6].
  void unify(const Dims& one, const Dims& other);
  // Keeps a dimension from being broken into factors, for operators that need a single axis.
  void keepSingle(Dim dim);
  // The dimension of a piece of `whole`. Pieces of equal size share it, so that they can meet.
  Dim pieceOf(Dim whole, int64_t size);

  // The unbroken factors, outermost first. A size of 1 has none.
  Dims leavesOf(const Dims& dims) const;
  Dims allLeaves() const;
  bool overlap(const Dims& one, const Dims& other) const;

  // Names are final only once every operator has been unified.
  Axes axesOf(const Dims& dims) const;

 private:
  struct Entry {
    int64_t size;
    Dims parts{};  // Its factors, or the one dimension that it was unified with.
    bool isSingle = false;
  };

  void split(Dim leaf, int64_t outerSize);

  std::vector<Entry> entries_;
  std::vector<std::pair<Dim, Dim>> pieces_;  // whole and piece
};

}  // namespace nvfuser_bench::capture
