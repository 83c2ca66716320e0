#include "baselines/rope.h"

#include "benchmarks/built_in.h"
#include "fusions/rope.h"

namespace nvfuser_bench {
namespace {

const std::vector<std::string> kRopeAxes{"batch", "seq", "heads", "kv_heads", "head_dim"};

// The tables are random, since real ones start with a row of ones that would hide mistakes.
std::vector<Input> ropeInputs(const Shape& shape) {
  const auto heads = [&](int64_t number) {
    return normal({shape[0], shape[1], number, shape[4]}).varyingAlong(1);
  };
  const Input table = uniform({shape[1], shape[4] / 2}, -1, 1);
  return {heads(shape[2]), heads(shape[3]), table, table};
}

std::vector<Input> qkNormRopeInputs(const Shape& shape) {
  std::vector<Input> inputs = ropeInputs(shape);
  inputs.insert(inputs.end(), 2, uniform({shape[4]}, 0.5, 1.5));
  return inputs;
}

const auto kRope = Family(setupRope, ropeInputs)
                       .axes(kRopeAxes)
                       .baseline(baselines::rope)
                       .reference(references::rope);
NVFUSER_BUILT_IN(RoPE, kRope)
    ->Args({2, 8192, 32, 8, 128})
    ->Args({1, 4096, 28, 4, 128})
    ->Args({4, 2048, 32, 8, 64})
    ->Args({64, 1, 32, 8, 128});

const auto kQkNormRope = Family(setupQkNormRope, qkNormRopeInputs)
                             .axes(kRopeAxes)
                             .baseline(baselines::qkNormRope)
                             .reference(references::qkNormRope);
NVFUSER_BUILT_IN(QKNormRoPE, kQkNormRope)->Args({1, 4096, 32, 8, 128})->Args({4, 2048, 16, 8, 128});

}  // namespace
}  // namespace nvfuser_bench
