#include "utils/capture/file/values_in_json.h"

#include <ATen/ScalarOps.h>

#include <cmath>
#include <map>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/terminal.h"

namespace nvfuser_bench::capture {

namespace {

using Kind = Argument::Kind;

void expect(const Json& json, bool fits, const char* wanted) {
  if (!fits) {
    refuse("expected ", wanted, ", not ", cut(jsonLine(json), 60));
  }
}

template <class T>
T choiceIn(const Json& json, const std::map<std::string, T>& choices, const char* wanted) {
  expect(json, choices.contains(textIn(json)), wanted);
  return choices.at(textIn(json));
}

c10::Scalar scalarIn(const Json& json) {
  return json.is_boolean()          ? c10::Scalar(json.get<bool>())
         : json.is_number_integer() ? c10::Scalar(integerIn(json))
                                    : c10::Scalar(numberIn(json));
}

c10::MemoryFormat memoryFormatIn(const Json& json) {
  return choiceIn<c10::MemoryFormat>(json,
                                     {{"contiguous_format", c10::MemoryFormat::Contiguous},
                                      {"preserve_format", c10::MemoryFormat::Preserve},
                                      {"channels_last", c10::MemoryFormat::ChannelsLast},
                                      {"channels_last_3d", c10::MemoryFormat::ChannelsLast3d}},
                                     "a memory format");
}

c10::IValue plainListIn(const Json& json, c10::TypeKind element) {
  const Json::array_t& items = listIn(json);
  if (element == c10::TypeKind::IntType || element == c10::TypeKind::SymIntType) {
    return mapped(items, integerIn);
  }
  expect(json, element == c10::TypeKind::FloatType, "an argument that a workload can hold");
  return mapped(items, numberIn);
}

c10::IValue plainIn(const Json& json, const c10::Type& type) {
  using enum c10::TypeKind;
  switch (type.kind()) {
    case TensorType:
      return at::native::wrapped_scalar_tensor(scalarIn(json));
    case NumberType:
      return scalarIn(json);
    case IntType:
    case SymIntType:
      return integerIn(json);
    case FloatType:
      return numberIn(json);
    case BoolType:
      return truthIn(json);
    case StringType:
      return textIn(json);
    case ScalarTypeType:
      return typeIn(json);
    case MemoryFormatType:
      return memoryFormatIn(json);
    case LayoutType:
      return choiceIn<c10::Layout>(json, {{"strided", c10::kStrided}}, "the layout strided");
    case DeviceObjType:
      return c10::Device(textIn(json));
    case ListType:
      return plainListIn(json, type.containedType(0)->kind());
    default:
      refuse("a workload cannot hold an argument of the type ", type.str());
  }
}

}  // namespace

const Json& memberOf(const Json& object, const char* key) {
  expect(object, object.is_object(), "an object");
  if (!object.contains(key)) {
    refuse("\"", key, "\" is missing");
  }
  return object[key];
}

const Json::array_t& listIn(const Json& json) {
  expect(json, json.is_array(), "a list");
  return json.get_ref<const Json::array_t&>();
}

const std::string& textIn(const Json& json) {
  expect(json, json.is_string(), "a text");
  return json.get_ref<const std::string&>();
}

bool truthIn(const Json& json) {
  expect(json, json.is_boolean(), "true or false");
  return json;
}

int64_t integerIn(const Json& json) {
  const bool fits = json.is_number_unsigned() ? std::in_range<int64_t>(json.get<uint64_t>())
                                              : json.is_number_integer();
  expect(json, fits, "a whole number of 64 bits");
  return json;
}

double numberIn(const Json& json) {
  if (json.is_object()) {
    return choiceIn<double>(memberOf(json, "number"),
                            {{"inf", INFINITY}, {"-inf", -INFINITY}, {"nan", NAN}},
                            "inf, -inf or nan");
  }
  expect(json, json.is_number(), "a number");
  return json;
}

c10::ScalarType typeIn(const Json& json) {
  static const std::map<std::string, c10::ScalarType> kTypes{{"fp32", c10::kFloat},
                                                             {"fp16", c10::kHalf},
                                                             {"bf16", c10::kBFloat16},
                                                             {"fp64", c10::kDouble},
                                                             {"e4m3", c10::kFloat8_e4m3fn},
                                                             {"e5m2", c10::kFloat8_e5m2},
                                                             {"complex64", c10::kComplexFloat},
                                                             {"complex128", c10::kComplexDouble},
                                                             {"bool", c10::kBool},
                                                             {"uint8", c10::kByte},
                                                             {"int8", c10::kChar},
                                                             {"int16", c10::kShort},
                                                             {"int32", c10::kInt},
                                                             {"int64", c10::kLong}};
  return choiceIn(json, kTypes, "a data type, such as fp32");
}

Argument argumentIn(const Json& json, const c10::Argument& declared,
                    const std::function<TensorId(const Json&)>& tensorNamed) {
  c10::TypePtr type = declared.real_type();
  if (type->kind() == c10::TypeKind::OptionalType) {
    if (json.is_null()) {
      return {};
    }
    type = type->containedType(0);
  }
  if (type->kind() == c10::TypeKind::TensorType && json.is_string()) {
    return {.kind = Kind::Tensor, .tensors = {tensorNamed(json)}};
  }
  const bool takesNone = *type == *c10::ListType::ofOptionalTensors();
  if (!takesNone && *type != *c10::ListType::ofTensors()) {
    return {.value = plainIn(json, *type)};
  }
  Argument list{takesNone ? Kind::OptionalTensors : Kind::Tensors};
  for (const Json& item : listIn(json)) {
    list.tensors.push_back(takesNone && item.is_null() ? kNone : tensorNamed(item));
  }
  return list;
}

}  // namespace nvfuser_bench::capture
