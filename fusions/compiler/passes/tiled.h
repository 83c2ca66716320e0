// The tensors and loops of a kernel that multiplies matrices: a product, or attention.
#pragma once

#include "fusions/compiler/passes/loops.h"

namespace nvfuser_bench::compiler {

struct TiledTensor {
  BufferId buffer;
  NodeId value;
  bool written = false;
  bool random = false;
  bool positions = false;
  // For a matrix that the runtime header loads or stores, its name there, such as "a" or "q". Null
  // for a tensor that generated code accesses, such as a bias or a mask.
  const char* role = nullptr;
};

// A product's axes, each group from outermost to innermost.
struct ProductAxes {
  Axes batch;
  Axes rows;
  Axes columns;
  Axes depth;
};

// A product or an attention at given sizes. Its loop nest is used like this:
//
//               kept    outer                                        inner
//   product     batch   depth, rows                                  columns
//   attention   batch   head size of q, head size of v, queries      keys
//
// With grouped queries, the last of the kept loops run over a group, where k and v stand still.
struct TiledKernel {
  const Segment& segment;
  DataType dtype;
  std::vector<TiledTensor> tensors{};  // the matrices first
  std::vector<NodeId> counts{};
  ProductAxes axes{};
  // Empty if the axes of a group do not merge into one loop in every tensor.
  std::optional<LoopNest> nest{};
  int groupLoops = 0;
  Sizes alignments{};

  int64_t rows() const { return nest->outer.back().extent; }
  int64_t columns() const { return nest->inner.extent; }
  int64_t depth(int index = 0) const { return nest->outer[index].extent; }

  // For attention: the heads of k and v in the whole batch, and the heads of q that share each.
  int64_t keyHeads() const {
    return tripCount({nest->kept.begin(), nest->kept.end() - groupLoops});
  }
  int64_t groupSize() const { return tripCount({nest->kept.end() - groupLoops, nest->kept.end()}); }

  // True for forward attention with so few queries that reading k and v is most of its work. Its
  // keys are then split among the workers or blocks.
  bool isDecoding() const;
};

constexpr int64_t kMaxDecodedQueries = 64;

// For example "tiled attention, decoding, split 4".
std::string attentionLabel(const TiledKernel& kernel, int64_t splits);

// Why a scheduler declines a kernel without a nest.
constexpr const char* kUnevenAxes = "some axes of a matrix are not evenly spaced in memory";

// Also sets, in `buffers`, the layout of each tensor that the kernel writes. It follows the order
// of the operands.
TiledKernel describeTiled(const Program& program, const Segment& segment, const Extents& extents,
                          std::vector<Layout>& buffers);

}  // namespace nvfuser_bench::compiler
