// LibTorch's names for our types, devices and sizes.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/Device.h>
#include <c10/core/ScalarType.h>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/executor/backend.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/extents.h"

namespace nvfuser_bench::compiler {

inline c10::ScalarType scalarType(DataType dtype) {
  switch (dtype) {
    case DataType::Float:
      return c10::kFloat;
    case DataType::Half:
      return c10::kHalf;
    case DataType::BFloat16:
      return c10::kBFloat16;
    case DataType::Bool:
      return c10::kBool;
    case DataType::Int32:
      return c10::kInt;
    case DataType::Int64:
      return c10::kLong;
    case DataType::Float8E4M3:
      return c10::kFloat8_e4m3fn;
    case DataType::Float8E5M2:
      return c10::kFloat8_e5m2;
  }
  throw std::logic_error("internal error: no such data type");
}

// The inverse of scalarType().
inline DataType dataTypeOf(c10::ScalarType type) {
  for (const DataType dtype : allDataTypes()) {
    if (scalarType(dtype) == type) {
      return dtype;
    }
  }
  refuse("a fusion cannot take a tensor of the type ", type);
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
