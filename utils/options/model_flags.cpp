// The help text and the effect of the flags that apply to --model.
#include "base/errors.h"
#include "utils/options/flags.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

namespace {

using Text = const std::string&;

constexpr int64_t kMaxSteps = 1'000'000;

DataType parseType(Text value) {
  static const std::map<std::string, DataType> kSpellings{
      {"fp32", DataType::Float},    {"float32", DataType::Float},     {"float", DataType::Float},
      {"fp16", DataType::Half},     {"float16", DataType::Half},      {"half", DataType::Half},
      {"bf16", DataType::BFloat16}, {"bfloat16", DataType::BFloat16},
  };
  const auto found = kSpellings.find(value.starts_with("torch.") ? value.substr(6) : value);
  if (found == kSpellings.end()) {
    refuse("expected fp32, fp16 or bf16, or a spelling such as float16 or torch.bfloat16");
  }
  return found->second;
}

template <auto kField>
void setSwitch(Options& options, Text value) {
  options.training.*kField = parseBool(value);
}

}  // namespace

const std::vector<Flag>& modelFlags() {
  using T = TrainingOptions;
  static const std::vector<Flag> kFlags{
      {"jit_script", "", "also runs TorchScript's graph executor", setSwitch<&T::jitScript>},
      {"aot_autograd", "", "also runs this project's compiler", setSwitch<&T::aotAutograd>},
      {"ltc", "", "also runs the Lazy Tensor Core", setSwitch<&T::ltc>},
      {"skip_eager", "", "does not time eager", setSwitch<&T::skipEager>},
      {"warmup_steps", "N", "untimed steps; default 10, or 30 if dynamic, and fewer on a CPU",
       [](Options& o, Text v) { o.training.warmupSteps = parseInteger(v, 0, kMaxSteps); }},
      {"steps", "N", "timed steps; default 20, and fewer on a CPU",
       [](Options& o, Text v) { o.training.steps = parseInteger(v, 1, kMaxSteps); }},
      {"grad_accum_steps", "N", "steps for each update; default 1, or 4 for the whole BERT",
       [](Options& o, Text v) { o.training.accumulationSteps = parseInteger(v, 1, kMaxSteps); }},
      {"seed", "N", "of weights, batches and dropout; default 42",
       [](Options& o, Text v) { o.training.seed = parseInteger(v, 0, UINT32_MAX); }},
      {"amp", "", "fp32 parameters, fp16 inputs, autocast and loss scaling", setSwitch<&T::amp>},
      {"max_fp16_perf", "", "fp16 parameters and inputs, and loss scaling",
       setSwitch<&T::maxFp16Perf>},
      {"grad_scaler", "", "dynamic loss scaling", setSwitch<&T::gradScaler>},
      {"input_dtype", "fp32|fp16|bf16", "with fp32 parameters, a 16-bit type turns autocast on",
       [](Options& o, Text v) { o.training.inputType = parseType(v); }},
      {"model_dtype", "fp32|fp16|bf16", "of the parameters, and by default of the inputs",
       [](Options& o, Text v) { o.training.modelType = parseType(v); }},
  };
  return kFlags;
}

}  // namespace nvfuser_bench
