#include "baselines/gated_activation.h"

#include "benchmarks/built_in.h"
#include "fusions/gated_activation.h"

namespace nvfuser_bench {
namespace {

std::vector<Input> gatedInputs(const Shape& shape) { return {normal(shape), normal(shape)}; }

const auto kSwiGlu = Family(setupSwiGlu, gatedInputs)
                         .axes({"rows", "hidden"})
                         .baseline(baselines::swiGlu)
                         .reference(references::swiGlu);
NVFUSER_BUILT_IN(SwiGLU, kSwiGlu)
    ->ArgsProduct({{1, 64, 8192}, {4864, 14336, 18944}})
    ->Args({2048, 8192});

const auto kGeGlu = Family(setupGeGlu, gatedInputs)
                        .axes({"rows", "hidden"})
                        .baseline(baselines::geGlu)
                        .reference(references::geGlu);
NVFUSER_BUILT_IN(GeGLU, kGeGlu)->ArgsProduct({{8192}, {6912, 14336}})->Args({2048, 6912});

}  // namespace
}  // namespace nvfuser_bench
