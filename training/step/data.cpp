#include "training/step/data.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/normal.h>

#include <random>

#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::training {

namespace {

using compiler::scalarType;

constexpr double kDeviation = 0.02;

at::Generator generatorFor(int64_t seed, int64_t length, int64_t number) {
  std::seed_seq parts{seed, length, number};
  return at::make_generator<at::CPUGeneratorImpl>(std::mt19937(parts)());
}

}  // namespace

Tensors drawWeights(const Model& model, const Precision& precision, int64_t seed) {
  const at::Generator generator = generatorFor(seed, 0, 0);
  return mapped(model.parameters, [&](const Parameter& parameter) {
    return at::normal(parameter.mean, kDeviation, parameter.sizes, generator)
        .to(scalarType(precision.input))
        .to(scalarType(parameter.typeIn(precision.model)));
  });
}

Tensors placeParameters(const Engine& engine, const Tensors& weights) {
  Tensors placed(weights.size());
  for (size_t i = 0; i < weights.size(); ++i) {
    const Parameter& parameter = engine.setup().model.parameters[i];
    placed[i] =
        engine.place(weights[i].to(scalarType(parameter.typeIn(engine.setup().precision.model))))
            .requires_grad_(parameter.takesGradient());
  }
  return placed;
}

Batch placeBatch(const Engine& engine, DataType dtype, int64_t seed, int64_t length, int number) {
  at::Generator generator = generatorFor(seed, length, number);
  const Batch drawn = engine.setup().model.draw(length, generator);
  const auto place = [&](const at::Tensor& tensor) {
    if (!tensor.is_floating_point()) {
      return engine.place(tensor);
    }
    const at::Tensor rounded = tensor.detach().to(scalarType(dtype));
    return engine.place(rounded.to(scalarType(engine.setup().precision.input)))
        .requires_grad_(tensor.requires_grad());
  };
  return {mapped(drawn.inputs, place),
          drawn.gradient.defined() ? place(drawn.gradient) : at::Tensor()};
}

Shape possibleLengths(int64_t longest, bool isDynamic) {
  Shape lengths{longest};
  while (isDynamic && lengths.back() > kLengthStep) {
    lengths.push_back(lengths.back() - kLengthStep);
  }
  return lengths;
}

Shape drawLengths(const Shape& possible, int64_t count, int64_t seed) {
  // NumPy has this generator too, so the Python tools can draw the same lengths.
  std::mt19937 random(seed);
  Shape lengths(count);
  std::ranges::generate(lengths, [&] { return possible[random() % possible.size()]; });
  return lengths;
}

}  // namespace nvfuser_bench::training
