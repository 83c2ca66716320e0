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
  const char* role = nullptr;  // of a matrix that the runtime moves; generated code uses the others
};

// A product's axes, each group from outermost to innermost.
struct ProductAxes {
  Axes batch;
  Axes rows;
  Axes columns;
  Axes depth;
};

// Its loops are: the batch as the kept ones; the depths and then the rows as the outer ones; the
// columns as the inner one. Attention's depths are its two head sizes, and its rows the queries.
struct TiledKernel {
  const Segment& segment;
  DataType dtype;
  std::vector<TiledTensor> tensors{};  // the matrices first
  std::vector<NodeId> counts{};
  ProductAxes axes{};
  // Nothing where the axes of a group are not evenly spaced in some tensor.
  std::optional<LoopNest> nest{};
  Sizes alignments{};

  int64_t rows() const { return nest->outer.back().extent; }
  int64_t columns() const { return nest->inner.extent; }
  int64_t depth(int index = 0) const { return nest->outer[index].extent; }
};

// Why a scheduler declines a kernel without a nest.
constexpr const char* kUnevenAxes = "some axes of a matrix are not evenly spaced in memory";

// Also gives a layout to each buffer that the kernel writes, in the order of its operands.
TiledKernel describeTiled(const Program& program, const Segment& segment, const Extents& extents,
                          std::vector<Layout>& buffers);

}  // namespace nvfuser_bench::compiler
