// What the workers of products and attention share: their position in a matrix, their packing
// buffers, and the types of their operands.
#pragma once

#include "fusions/compiler/cpu/runtime/functions.h"
#include "fusions/compiler/cpu/runtime/matrix.h"
#include "fusions/compiler/cpu/runtime/random.h"

namespace nvfuser_bench::runtime {

// Adds the constants that operands.h expects of a plan, so that tiled kernels can use the same
// inputs and outputs as the others.
template <class Generated>
struct OneSweep : Generated {
  static constexpr int kStages = 1;
  static constexpr bool kHeldInPlace = false;
  static constexpr bool kHeldFarAway = false;
  static constexpr bool kStreamsStores = false;
  static constexpr bool kHasOneOutput = false;
  static constexpr int kNearLeadBytes = 0;
  static constexpr bool kRealignsStores = false;
};

template <class Generated>
class TileWorker : public Worker<OneSweep<Generated>> {
  using Base = Worker<OneSweep<Generated>>;

 public:
  using Base::Base;
  using typename Base::Place;
  static constexpr bool kSweepsAlongRuns = true;
  static constexpr int kDepth = Generated::kKeptLoops;
  static constexpr int kRows = Base::kRun;
  static constexpr int kColumns = Base::kInner;

  Size extent(int loop) const { return this->arguments.extent[loop]; }
  Size valuesPerSweep() const { return 0; }

 protected:
  void selectBatch(Size batch) {
    this->origin.template locate<0, Generated::kKeptLoops>(this->arguments, batch);
  }

  // Allocates a packed matrix, rounded up to the whole panels and Values that pack() writes.
  template <Size kRowStride = kPanel>
  Panels<kRowStride> allocatePanels(Size rows, Size columns) {
    const Size height = ceilDiv<Size>(rows, kLanes) * kLanes;
    if constexpr (kRowStride == kPanel) {
      const Size stride = height * kPanel + kRowPadding;
      return {this->template allocatePrivate<float>(ceilDiv<Size>(columns, kPanel) * stride),
              stride};
    }
    return {this->template allocatePrivate<float>(height * kRowStride)};
  }

  // Moves the operands to an element, from which generated code then counts its rows and columns.
  template <class Kernel>
  void seek(Kernel& kernel, Size row, Size column) const {
    Place here;
    here.index[kRows] = row;
    here.index[kColumns] = column;
    Place ahead = here;
    ahead.index[kRows] += 2;
    kernel.forOperands([&](auto& operand) { operand.template seek<0>(this->origin, here, ahead); });
  }

  static void forColumns(Size row, Size columns, auto visit) {
    Size column = 0;
    for (; column + kLanes <= columns; column += kLanes) {
      visit(ElementAt<0, false>{{row, column, kLanes, 0}});
    }
    if (column < columns) {
      visit(ElementAt<0, true>{{row, column, static_cast<int>(columns - column), 0}});
    }
  }
};

template <class Tile, int kTensor>
class Matrix {
 public:
  explicit Matrix(Tile& tile) : tile_(tile) {}

  // The matrix that two loops span in the current batch, starting at `row` and `column`.
  auto over(int rowLoop, int columnLoop, Size row = 0, Size column = 0) const {
    using T = typename Tile::Plan::Element;
    const auto& tensor = tile_.arguments.tensor[kTensor];
    const Size offset = tile_.origin.offsetIn(tensor) + row * tensor.stride[rowLoop] +
                        column * tensor.stride[columnLoop];
    return Strided<T>{static_cast<T*>(tensor.data) + offset, tensor.stride[rowLoop],
                      tensor.stride[columnLoop]};
  }

 private:
  Tile& tile_;
};

template <class Tile, int kTensor, class T, Access kAccess, bool kAlongRows>
using TileInput = Input<Tile, kTensor, T, kAccess, kAlongRows ? Reuse::Streamed : Reuse::Shared, 0>;
template <class Tile, int kTensor, class T, Access kAccess, bool kAlongRows>
using TilePositions = TileInput<Tile, kTensor, T, kAccess, kAlongRows>;
template <class Tile, int kTensor, class T, Access kAccess>
using TileOutput = Output<Tile, kTensor, T, kAccess>;
template <class Tile, int kTensor, Access kAccess>
using TileRandom = Random<Tile, kTensor, kAccess>;

}  // namespace nvfuser_bench::runtime

// Defines a tiled kernel's entry point, which returns the size of its workspace.
#define NVFUSER_TILED_KERNEL(name)                                         \
  extern "C" __attribute__((flatten, visibility("default"))) Size name(    \
      const Arguments<Tile::Plan>* arguments, Size worker, Size workers) { \
    Tile tile(*arguments, worker, workers);                                \
    Kernel kernel{tile};                                                   \
    if (!tile.onlyMeasures()) {                                            \
      tile.run(kernel);                                                    \
    }                                                                      \
    return tile.workspaceBytes();                                          \
  }
