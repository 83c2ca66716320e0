#include "baselines/reduction.h"

#include "benchmarks/built_in.h"
#include "fusions/reduction.h"

namespace nvfuser_bench {
namespace {

void reductionShapes(ShapeTable* table) {
  for (const int64_t reduced : {8, 1024, 1048576}) {
    for (const int64_t kept : {8, 1024, 65536}) {
      if (reduced * kept <= int64_t{1} << 30) {
        table->Args({reduced, kept});
      }
    }
  }
}

std::vector<Input> innerSumInputs(const Shape& shape) { return {normal({shape[1], shape[0]})}; }
std::vector<Input> outerSumInputs(const Shape& shape) { return {normal(shape)}; }

const auto kInnerSum = Family(setupReductionInner, innerSumInputs)
                           .axes({"reduced", "kept"})
                           .baseline(baselines::reductionInner);
NVFUSER_BUILT_IN_FORWARD(Reduction_Inner, kInnerSum)->Apply(reductionShapes);

const auto kOuterSum = Family(setupReductionOuter, outerSumInputs)
                           .axes({"reduced", "kept"})
                           .baseline(baselines::reductionOuter);
NVFUSER_BUILT_IN_FORWARD(Reduction_Outer, kOuterSum)->Apply(reductionShapes);

}  // namespace
}  // namespace nvfuser_bench
