#include "utils/capture/file/reader.h"

#include <ATen/ops/tensor.h>
#include <c10/util/strides.h>

#include <unordered_map>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/terminal.h"
#include "utils/capture/file/allowed_operators.h"
#include "utils/capture/file/dataflow.h"
#include "utils/capture/file/values_in_json.h"

namespace nvfuser_bench::capture {

namespace {

constexpr const char* kFormatKey = "nvfuser_bench_workload";
constexpr int64_t kFormat = 1;
constexpr int64_t kMostFileBytes = 64 * kMiB;
constexpr size_t kMostCalls = 200'000;
constexpr size_t kMostTensorsOfACall = 4096;
constexpr size_t kMostDimensions = 16;
constexpr int64_t kMostElements = int64_t{1} << 40;
constexpr size_t kLongestText = 2000;

// Adds `place` to the message of whatever `read` throws.
void reading(const std::string& place, const std::function<void()>& read) {
  try {
    read();
  } catch (const c10::Error& error) {
    refuse(place, ": ", error.what_without_backtrace());
  } catch (const Error& error) {
    refuse(place, ": ", error.what());
  }
}

std::string nameIn(const Json& json) {
  if (textIn(json).size() > kLongestText) {
    refuse("a name or note is longer than ", kLongestText, " bytes");
  }
  return textIn(json);
}

bool isSet(const Json& object, const char* key) {
  return object.contains(key) && truthIn(object[key]);
}

Shape extentsIn(const Json& json) {
  if (listIn(json).size() > kMostDimensions) {
    refuse("a tensor has more than ", kMostDimensions, " dimensions");
  }
  const Shape extents = mapped(json, integerIn);
  if (anyOf(extents, [](int64_t each) { return each < 0 || each > kMostElements; })) {
    refuse("sizes and strides must lie from 0 to 2^40, unlike [", join(extents, ", "), "]");
  }
  return extents;
}

std::optional<Contents> contentsIn(const Json& json, const CapturedTensor& tensor) {
  if (json.contains("values")) {
    const Json::array_t& values = listIn(json["values"]);
    if (std::ssize(values) != tensor.count()) {
      refuse("it has ", values.size(), " values for ", tensor.count(), " elements");
    }
    const at::Tensor flat = tensor.isFloating() ? at::tensor(mapped(values, numberIn), c10::kDouble)
                                                : at::tensor(mapped(values, integerIn));
    return Contents{flat.view(tensor.sizes).to(tensor.dtype)};
  }
  if (!json.contains("range")) {
    return std::nullopt;
  }
  const Shape range = mapped(listIn(json["range"]), integerIn);
  if (range.size() != 2 || range[0] > range[1]) {
    refuse("a range is its least number and then its greatest");
  }
  Contents contents{.least = range[0], .most = range[1]};
  if (json.contains("besides")) {
    contents.besides = integerIn(memberOf(json["besides"], "value"));
    contents.share = numberIn(memberOf(json["besides"], "share"));
  }
  if (!(contents.share >= 0 && contents.share <= 1)) {
    refuse("a share must lie from 0 to 1");
  }
  return contents;
}

CapturedTensor tensorIn(const Json& json) {
  CapturedTensor tensor;
  tensor.name = nameIn(memberOf(json, "name"));
  tensor.dtype = typeIn(memberOf(json, "dtype"));
  tensor.sizes = extentsIn(memberOf(json, "sizes"));
  double elements = 1;
  for (const int64_t size : tensor.sizes) {
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
  }
  if (elements > static_cast<double>(kMostElements)) {
    refuse("a tensor of ", join(tensor.sizes, " x "), " is past the limit of 2^40 elements");
  }
  const c10::DimVector dense = c10::contiguous_strides(tensor.sizes);
  tensor.strides =
      json.contains("strides") ? extentsIn(json["strides"]) : Shape(dense.begin(), dense.end());
  if (tensor.strides.size() != tensor.sizes.size()) {
    refuse("a tensor needs as many strides as sizes");
  }
  tensor.contents = contentsIn(json, tensor);
  return tensor;
}

std::string plainNameOf(const c10::OperatorHandle& op) {
  std::string name = op.schema().name().substr(std::strlen("aten::"));
  if (name.ends_with('_') && !name.ends_with("__")) {
    name.pop_back();
  }
  return name;
}

class Reader {
 public:
  CapturedModel read(const Json& file) && {
    model_.name = nameIn(memberOf(file, "name"));
    if (file.contains("notes")) {
      model_.notes = mapped(listIn(file["notes"]), nameIn);
    }
    const Json::array_t& calls = listIn(memberOf(file, "calls"));
    if (calls.empty() || calls.size() > kMostCalls) {
      refuse("it has ", calls.size(), " calls, and must have from 1 to ", kMostCalls);
    }
    for (const Json& input : listIn(memberOf(file, "inputs"))) {
      reading(concat("input ", model_.inputs.size()), [&] { addInput(input); });
    }
    for (const Json& call : calls) {
      reading(concat("call ", model_.calls.size()), [&] { addCall(call); });
    }
    for (const Json& output : listIn(memberOf(file, "outputs"))) {
      model_.outputs.push_back(tensorNamed(output));
      model_.tensors[model_.outputs.back()].isOutput = true;
    }
    model_.loss = file.contains("loss") ? tensorNamed(file["loss"]) : kNone;
    analyseDataflow(model_);
    return std::move(model_);
  }

 private:
  TensorId add(CapturedTensor tensor) {
    const auto id = static_cast<TensorId>(model_.tensors.size());
    if (!ids_.emplace(tensor.name, id).second) {
      refuse("two tensors are named '", tensor.name, "'");
    }
    tensor.base = id;
    model_.tensors.push_back(std::move(tensor));
    return id;
  }

  TensorId tensorNamed(const Json& name) const {
    const auto found = ids_.find(textIn(name));
    if (found == ids_.end()) {
      refuse("'", cut(textIn(name), 200), "' is no input and no result of an earlier call, ",
             "so the graph is cyclic or incomplete");
    }
    return found->second;
  }

  void addInput(const Json& json) {
    CapturedTensor tensor = tensorIn(json);
    tensor.needsGradient = isSet(json, "grad") && tensor.isFloating();
    model_.inputs.push_back(add(std::move(tensor)));
  }

  void addArguments(Call& call, const Json& given) const {
    const c10::FunctionSchema& schema = call.op.schema();
    if (!given.is_object()) {
      refuse("\"args\" is no object");
    }
    for (const auto& member : given.items()) {
      if (!schema.argumentIndexWithName(member.key())) {
        refuse(schema.name(), " has no argument '", cut(member.key(), 100), "'");
      }
    }
    for (const c10::Argument& declared : schema.arguments()) {
      Argument argument{.value = declared.default_value().value_or(c10::IValue())};
      if (given.contains(declared.name()) || !declared.default_value()) {
        const Json& json = memberOf(given, declared.name().c_str());
        reading(concat('\'', declared.name(), "' of ", schema.name()), [&] {
          argument =
              argumentIn(json, declared, [&](const Json& name) { return tensorNamed(name); });
        });
      }
      if (argument.tensors.size() > kMostTensorsOfACall) {
        refuse("it takes more than ", kMostTensorsOfACall, " tensors");
      }
      const std::vector<TensorId> tensors = without(argument.tensors, {kNone});
      call.operands = unionOf(call.operands, tensors);
      if (declared.alias_info() != nullptr && declared.alias_info()->isWrite()) {
        call.written = unionOf(call.written, tensors);
      }
      call.arguments.push_back(std::move(argument));
    }
  }

  // ATen rounds a number to a 16-bit tensor's type before it compares or stores it. The kernels and
  // the reference compute in wider types, so they need it rounded already.
  void roundComparedNumbers(Call& call) const {
    if (!call.hasName({"eq", "ne", "gt", "ge", "lt", "le", "masked_fill"}) ||
        call.operands.empty()) {
      return;
    }
    const c10::ScalarType type = model_.tensors[call.operands[0]].dtype;
    for (Argument& argument : call.arguments) {
      if ((type == c10::kHalf || type == c10::kBFloat16) && argument.value.isScalar()) {
        argument.value =
            at::tensor(argument.value.toScalar().toDouble(), c10::kDouble).to(type).item();
      }
    }
  }

  void addCall(const Json& json) {
    const auto id = static_cast<CallId>(model_.calls.size());
    const c10::OperatorHandle op = findOperator(textIn(memberOf(json, "op")));
    Call call{nameIn(memberOf(json, "module")), op, plainNameOf(op)};
    call.function = json.contains("function") ? nameIn(json["function"]) : "";
    call.isWithoutGradient = isSet(json, "no_grad");
    addArguments(call, memberOf(json, "args"));
    roundComparedNumbers(call);
    for (const TensorId operand : call.operands) {
      model_.tensors[operand].users.push_back(id);
    }
    const Json::array_t& results = listIn(memberOf(json, "results"));
    if (results.empty() || results.size() > kMostTensorsOfACall) {
      refuse("it must have from 1 to ", kMostTensorsOfACall, " results");
    }
    for (const Json& result : results) {
      call.results.push_back(add(tensorIn(result)));
      model_.tensors.back().producer = id;
      const std::vector<TensorId>& sources = call.written.empty() ? call.operands : call.written;
      if (isSet(result, "view") && !sources.empty()) {
        const size_t source = std::min(call.results.size(), sources.size()) - 1;
        model_.tensors.back().base = model_.tensors[sources[source]].base;
      }
    }
    model_.calls.push_back(std::move(call));
  }

  CapturedModel model_;
  std::unordered_map<std::string, TensorId> ids_;
};

}  // namespace

SharedModel parseWorkload(std::string_view text) {
  const Json file = parseJson(text);
  if (!file.is_object() || !file.contains(kFormatKey)) {
    refuse("it is no workload; `scripts/tools capture` writes one");
  }
  if (const int64_t format = integerIn(file[kFormatKey]); format != kFormat) {
    refuse("it has the format ", format, ", and this program reads ", kFormat,
           format > kFormat ? "; it needs a newer nvfuser_bench" : "");
  }
  CapturedModel model = Reader().read(file);
  model.digest = stableDigest(file.dump());
  return std::make_shared<CapturedModel>(std::move(model));
}

SharedModel readWorkload(const std::filesystem::path& path) {
  std::error_code error;
  const auto bytes = std::filesystem::file_size(path, error);
  if (error) {
    refuse("it is no file that can be read: ", error.message());
  }
  if (bytes > kMostFileBytes) {
    refuse("it is larger than ", kMostFileBytes / kMiB, " MiB");
  }
  return parseWorkload(readFile(path));
}

}  // namespace nvfuser_bench::capture
