// The table of the storage types' traits. Arithmetic is float32 whatever the storage type.
//
// To add a type, add its enumerator and build: the compiler names each switch that must handle it.
// Each back end's runtime headers must also be able to load and store its `kernelType`.
#pragma once

#include <optional>
#include <vector>

#include "nvfuser_bench/fusion.h"

namespace nvfuser_bench::compiler {

enum class TypeKind {
  Floating,  // a cast rounds to it, and gradients flow through it
  Boolean,   // a cast gives 1 for anything but 0, and no gradient flows
  Integer,   // a cast rounds towards 0, and no gradient flows
};

struct DataTypeInfo {
  const char* name;        // in row names and the printed IR
  const char* kernelType;  // in generated source
  int bytes;
  TypeKind kind;
  DataType inProducts;  // the type in which a matrix product takes such an operand
};

// Returns nothing for a number that is no enumerator.
constexpr std::optional<DataTypeInfo> findInfo(DataType dtype) {
  using Row = DataTypeInfo;
  // clang-format off
  switch (dtype) {
    case DataType::Float:      return Row{"fp32",  "float",      4, TypeKind::Floating, DataType::Float};
    case DataType::Half:       return Row{"fp16",  "Half",       2, TypeKind::Floating, DataType::Half};
    case DataType::BFloat16:   return Row{"bf16",  "BFloat16",   2, TypeKind::Floating, DataType::BFloat16};
    case DataType::Bool:       return Row{"bool",  "Bool",       1, TypeKind::Boolean,  DataType::Float};
    case DataType::Int32:      return Row{"int32", "Int32",      4, TypeKind::Integer,  DataType::Float};
    case DataType::Int64:      return Row{"int64", "Int64",      8, TypeKind::Integer,  DataType::Float};
    case DataType::Float8E4M3: return Row{"e4m3",  "Float8E4M3", 1, TypeKind::Floating, DataType::Float};
    case DataType::Float8E5M2: return Row{"e5m2",  "Float8E5M2", 1, TypeKind::Floating, DataType::Float};
  }
  // clang-format on
  return std::nullopt;
}

constexpr DataTypeInfo info(DataType dtype) { return findInfo(dtype).value(); }

constexpr bool isFloating(DataType dtype) { return info(dtype).kind == TypeKind::Floating; }
constexpr bool isInteger(DataType dtype) { return info(dtype).kind == TypeKind::Integer; }

// Read from the table, so that there is no second list to keep complete.
inline std::vector<DataType> allDataTypes() {
  std::vector<DataType> types;
  for (int number = 0; findInfo(static_cast<DataType>(number)); ++number) {
    types.push_back(static_cast<DataType>(number));
  }
  return types;
}

}  // namespace nvfuser_bench::compiler
