#include "baselines/transpose.h"

#include "benchmarks/built_in.h"
#include "fusions/transpose.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> transposeInputs(const Shape& shape) { return {normal(shape), normal(shape)}; }

const auto kTranspose = Family(setupTranspose, transposeInputs)
                            .axes({"batch", "rows", "columns"})
                            .baseline(baselines::transpose);
NVFUSER_BUILT_IN_FORWARD(Transpose, kTranspose)
    ->Args({1, 8192, 8192})
    ->Args({64, 1024, 768})
    ->Args({256, 3136, 64})
    ->Args({1, 4099, 1023});

}  // namespace
}  // namespace nvfuser_bench
