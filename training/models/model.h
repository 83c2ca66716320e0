// A model is written once, as a sequence of blocks. Each engine runs the blocks in its own way.
#pragma once

#include <ATen/core/Generator.h>

#include "baselines/model_blocks.h"
#include "fusions/model_blocks.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench::training {

// A block is one computation in two forms: as a fusion, and through ATen.
struct Block {
  const char* name;
  void (*setup)(Fusion& fusion, const BlockTypes& types, double dropout);
  at::Tensor (*throughAten)(const Tensors& inputs, const baselines::ModelOptions& options);
};

// A parameter starts as normally distributed values around `mean`, since exact ones and zeros would
// hide faults from the check.
struct Parameter {
  // A Statistic, such as a running mean, is float32 and takes no gradient.
  enum class Kind { Weight, Float32Weight, Statistic };

  std::string name;
  Shape sizes;
  double mean = 0;
  Kind kind = Kind::Weight;
  std::string layer{};

  double elements() const;
  bool takesGradient() const { return kind != Kind::Statistic; }
  DataType typeIn(DataType model) const { return kind == Kind::Weight ? model : DataType::Float; }
};

struct Layer {
  const Block* block;
  std::vector<int> parameters;
};

// One forward pass under some engine.
struct Pass {
  const Tensors& parameters;
  baselines::ModelOptions options;
  std::function<at::Tensor(const Block& block, const Tensors& inputs)> runBlock;

  at::Tensor run(const Layer& layer, Tensors sources) const;
};

struct Batch {
  Tensors inputs;
  at::Tensor gradient{};  // The output's gradient. Undefined if the output is a loss.
};

// The arithmetic and the memory that one step needs at a given sequence length.
struct Demand {
  double flops;
  double activations;  // The most elements that eager holds at once, not counting parameters.
};

struct Model {
  std::vector<Parameter> parameters;
  std::function<at::Tensor(const Pass& pass, const Tensors& inputs)> forward;
  // Draws a batch on the host, in float32 and int64.
  std::function<Batch(int64_t length, at::Generator& generator)> draw{};
  std::function<Demand(int64_t length)> demand{};

  int add(const std::string& layer, Parameter parameter);
  Layer addLayer(const std::string& name, const Block& block, const std::vector<Parameter>& own);

  // These describe the weight and the bias of a linear layer, and of a norm.
  static std::vector<Parameter> linear(const std::string& name, const Shape& to, const Shape& from);
  static std::vector<Parameter> norm(int64_t size);
};

std::vector<Parameter> joined(const std::vector<std::vector<Parameter>>& lists);

// The defaults are BERT-large's.
struct ModelSizes {
  int64_t batch = 64;
  int64_t seq = 128;  // For a dynamic model, the longest length.
  int64_t layers = 24;
  int64_t embed = 1024;
  int64_t heads = 16;
  int64_t vocabulary = 30528;
  int64_t image = 56;
};

}  // namespace nvfuser_bench::training
