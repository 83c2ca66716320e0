// A model is written once, over blocks. Each engine runs the blocks in its own way.
#pragma once

#include <ATen/core/Generator.h>

#include "baselines/model_blocks.h"
#include "fusions/model_blocks.h"
#include "nvfuser_bench/benchmark.h"

namespace nvfuser_bench::training {

// One computation in both forms, as a family has them.
struct Block {
  const char* name;
  void (*setup)(Fusion& fusion, const BlockTypes& types, double dropout);
  at::Tensor (*throughAten)(const Tensors& inputs, const baselines::ModelOptions& options);
};

// Starts as normal values. Ones and zeros would hide faults.
struct Parameter {
  // A table is a weight that ATen looks rows up in. A statistic is float32, and takes no gradient.
  enum class Kind { Weight, Table, Float32Weight, Statistic };

  std::string name;
  Shape sizes;
  double mean = 0;
  Kind kind = Kind::Weight;
  std::string layer{};

  double elements() const;
  bool takesGradient() const { return kind != Kind::Statistic; }
  DataType typeIn(DataType model) const {
    return kind < Kind::Float32Weight ? model : DataType::Float;
  }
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
  at::Tensor gradient{};  // of the output, unless that is a loss
};

// What one step takes at some length.
struct Demand {
  double flops;
  double activations;  // the most elements that eager holds at once, beside parameters
};

struct Model {
  std::vector<Parameter> parameters;
  std::function<at::Tensor(const Pass& pass, const Tensors& inputs)> forward;
  // In float32 and int64, on the host.
  std::function<Batch(int64_t length, at::Generator& generator)> draw{};
  std::function<Demand(int64_t length)> demand{};
  bool hasRelu = false;

  int add(const std::string& layer, Parameter parameter);
  Layer addLayer(const std::string& name, const Block& block, const std::vector<Parameter>& own);

  // The weight and bias of a linear layer, or of a norm.
  static std::vector<Parameter> linear(const std::string& name, const Shape& to, const Shape& from);
  static std::vector<Parameter> norm(int64_t size);
};

std::vector<Parameter> joined(const std::vector<std::vector<Parameter>>& lists);

// The defaults are BERT-large's.
struct ModelSizes {
  int64_t batch = 64;
  int64_t seq = 128;  // the longest, where it is drawn
  int64_t layers = 24;
  int64_t embed = 1024;
  int64_t heads = 16;
  int64_t vocabulary = 30528;
  int64_t image = 56;
};

}  // namespace nvfuser_bench::training
