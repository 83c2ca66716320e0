// LibTorch's names for our types, devices and sizes.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include <array>

#include "base/algorithms.h"
#include "fusions/compiler/executor/backend.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

constexpr std::array kScalarTypes{c10::kFloat, c10::kHalf, c10::kBFloat16, c10::kBool};

inline c10::ScalarType scalarType(DataType dtype) {
  return kScalarTypes.at(static_cast<size_t>(dtype));
}

// Of one of those four.
inline DataType dataTypeOf(c10::ScalarType type) {
  return static_cast<DataType>(std::ranges::find(kScalarTypes, type) - kScalarTypes.begin());
}

inline c10::Device deviceOf(const Backend& backend) {
  const auto index = static_cast<c10::DeviceIndex>(backend.cudaDevice());
  return index < 0 ? c10::Device(c10::kCPU) : c10::Device(c10::kCUDA, index);
}

// Tensors past the graph's inputs are ignored.
inline Extents extentsOf(const Graph& graph, std::vector<at::Tensor> inputs) {
  inputs.resize(graph.inputs.size());
  return {graph, mapped(inputs, [](const at::Tensor& input) { return input.sizes().vec(); })};
}

}  // namespace nvfuser_bench::compiler
