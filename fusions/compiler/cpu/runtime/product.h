// A matrix product, blocked for the caches as in Goto and van de Geijn (2008). Generated code
// applies the bias and what follows to each strip of rows while its sums are still in the core's
// cache.
#pragma once

#include "fusions/compiler/cpu/runtime/paired_terms.h"
#include "fusions/compiler/cpu/runtime/tile_worker.h"

namespace nvfuser_bench::runtime {

template <class Generated>
class Product : public TileWorker<Generated> {
  using Base = TileWorker<Generated>;
  using Base::kColumns;
  using Base::kDepth;
  using Base::kRows;
  using Terms = FastestTerms<typename Generated::Element>;

 public:
  using Base::Base;

  template <class Kernel>
  void run(Kernel& kernel) {
    const Size across = ceilDiv(this->extent(kColumns), tileColumns());
    const Size down = ceilDiv(this->extent(kRows), tileRows());
    for (auto [tile, end] = this->shareOf(this->arguments.tiling.tiles); tile < end; ++tile) {
      this->selectBatch(tile / (across * down));
      runTile(kernel, tile / across % down * tileRows(), tile % across * tileColumns());
    }
  }

 private:
  static constexpr Size kStripRows = 192;
  static constexpr Size kStepWords = 256;
  static constexpr Size kStepDepth = kStepWords * Terms::kPerWord;
  static constexpr bool kTransposed = Generated::kTransposedA;
  static constexpr Size kARow = (kTransposed ? kStripRows : kStepWords) + kRowPadding;

  Size tileRows() const { return this->arguments.tiling.splitLength; }
  Size tileColumns() const { return this->arguments.tiling.tileWidth; }

  template <class Kernel>
  void runTile(Kernel& kernel, Size firstRow, Size column) {
    const Size rows = smaller(tileRows(), this->extent(kRows) - firstRow);
    const Size columns = smaller(tileColumns(), this->extent(kColumns) - column);
    for (Size step = 0; step == 0 || step < this->extent(kDepth); step += kStepDepth) {
      const Size depth = smaller(kStepDepth, this->extent(kDepth) - step);
      Terms::packRight(kernel.b.over(kDepth, kColumns, step, column), b_, depth, columns);
      for (Size strip = 0; strip < rows; strip += kStripRows) {
        const Size height = smaller(kStripRows, rows - strip);
        const auto a = kernel.a.over(kRows, kDepth, firstRow + strip, step);
        kTransposed ? Terms::packRight(a.transposed(), a_, depth, height)
                    : Terms::packLeft(a, a_, height, depth);
        const auto sums = sums_.from(hasSteps() ? strip : 0, 0);
        multiply<Terms, /*kLieFarAway=*/true>(Elements < kTransposed ? 1 : kARow,
                                              kTransposed ? kARow : 1 > {a_.data}, b_, sums, height,
                                              columns, depth, step > 0);
        if (step + depth == this->extent(kDepth)) {
          finish(kernel, sums, firstRow + strip, column, height, columns);
        }
      }
    }
  }

  template <class Kernel>
  void finish(Kernel& kernel, Panels<kPanel> sums, Size firstRow, Size column, Size rows,
              Size columns) {
    this->seek(kernel, firstRow, column);
    for (Size row = 0; row < rows; ++row) {
      Base::forColumns(row, columns, [&](auto at) {
        kernel.forOperands([&](auto& operand) { operand.prefetch(at); });
        kernel.finish(at, loadFloats(sums.at(row, at.column)));
      });
    }
  }

  bool hasSteps() const { return this->extent(kDepth) > kStepDepth; }

  Panels<kARow> a_ = this->template allocatePanels<kARow>(kTransposed ? kStepWords : kStripRows, 0);
  Panels<kPanel> b_ =
      this->allocatePanels(smaller(kStepWords, this->extent(kDepth)), tileColumns());
  Panels<kPanel> sums_ = this->allocatePanels(
      hasSteps() ? tileRows() : smaller(kStripRows, tileRows()), tileColumns());
};

}  // namespace nvfuser_bench::runtime
