#include "utils/capture/lowering/site.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::capture {

namespace {

void requireKind(bool holds, const char* argument, const char* kind) {
  if (!holds) {
    refuse("its '", argument, "' is no ", kind);
  }
}

}  // namespace

void require(bool holds, const char* obstacle) {
  if (!holds) {
    refuse(obstacle);
  }
}

int positionIn(int64_t dimension, int rank) {
  require(dimension >= -rank && dimension < rank, "it names a dimension that its operand lacks");
  return static_cast<int>(dimension < 0 ? dimension + rank : dimension);
}

Axes RegionTerms::orderFor(const Axes& axes) const {
  const auto found =
      std::ranges::find_if(outputOrders, [&](const Axes& order) { return sameSet(order, axes); });
  return found == outputOrders.end() ? axes : *found;
}

bool Site::has(const char* argument) const {
  const Argument* found = call.find(argument);
  return found != nullptr && (found->kind != Argument::Kind::Plain || !found->value.isNone());
}

Term Site::tensor(const char* argument) const {
  requireKind(call[argument].kind == Argument::Kind::Tensor, argument, "tensor");
  return region.terms.at(call[argument].tensors[0]);
}

std::vector<Term> Site::tensors(const char* argument) const {
  requireKind(call[argument].kind == Argument::Kind::Tensors, argument, "list of tensors");
  return mapped(call[argument].tensors, [&](TensorId id) { return region.terms.at(id); });
}

Term Site::tensorOrNumber(const char* argument) const {
  if (call[argument].kind == Argument::Kind::Tensor) {
    return tensor(argument);
  }
  return Terms::make({}, [value = number(argument)] { return Value(value); });
}

double Site::number(const char* argument) const {
  const c10::IValue& value = call[argument].value;
  requireKind(value.isTensor() || value.isScalar(), argument, "number");
  return (value.isTensor() ? value.toTensor().item() : value.toScalar()).toDouble();
}

double Site::numberOr(const char* argument, double otherwise) const {
  return has(argument) ? number(argument) : otherwise;
}

int64_t Site::integer(const char* argument) const {
  requireKind(call[argument].value.isInt(), argument, "whole number");
  return call[argument].value.toInt();
}

Shape Site::integers(const char* argument) const {
  const c10::IValue& value = call[argument].value;
  return value.isIntList() ? value.toIntVector() : Shape{integer(argument)};
}

bool Site::flag(const char* argument) const { return numberOr(argument, 0) != 0; }

std::string Site::textOr(const char* argument, const std::string& otherwise) const {
  return has(argument) ? call[argument].value.toStringRef() : otherwise;
}

int Site::position(const char* argument, int rank) const {
  return positionIn(integer(argument), rank);
}

Term Site::first() const { return tensor(call.op.schema().arguments().at(0).name().c_str()); }

const CapturedTensor& Site::result(size_t index) const {
  return region.model.tensors[call.results.at(index)];
}

DataType Site::resultType() const { return compiler::dataTypeOf(result().dtype); }

}  // namespace nvfuser_bench::capture
