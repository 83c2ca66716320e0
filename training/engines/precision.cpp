#include "training/engines/precision.h"

#include "base/errors.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::training {

namespace {

[[noreturn]] void refuseConflict(const std::string& conflict) {
  refuse(conflict,
         ". The precisions are:\n"
         "  (no flag)                 fp32\n"
         "  --amp                     fp32 parameters, fp16 autocast, loss scaling\n"
         "  --amp --input_dtype=bf16  fp32 parameters, bf16 autocast\n"
         "  --max_fp16_perf           fp16 parameters and inputs, loss scaling\n"
         "  --model_dtype=fp16|bf16   parameters and inputs of that type\n"
         "  --input_dtype=fp16|bf16   fp32 parameters, autocast to that type\n"
         "and --grad_scaler adds loss scaling to any of them");
}

Precision askedByPreset(const TrainingOptions& options) {
  const bool isBf16Amp = options.amp && options.inputType == DataType::BFloat16;
  const Precision preset{options.amp ? DataType::Float : DataType::Half,
                         isBf16Amp ? DataType::BFloat16 : DataType::Half};
  const auto conflictsWith = [&](const auto&... other) {
    refuseConflict(concat(options.amp ? "--amp" : "--max_fp16_perf", " conflicts with ", other...));
  };
  if (options.amp && options.maxFp16Perf) {
    conflictsWith("--max_fp16_perf");
  }
  if (options.modelType.value_or(preset.model) != preset.model) {
    conflictsWith("--model_dtype=", compiler::info(*options.modelType).name);
  }
  if (options.inputType.value_or(preset.input) != preset.input) {
    conflictsWith("--input_dtype=", compiler::info(*options.inputType).name);
  }
  if (preset.scalesLoss && options.gradScaler == false) {
    conflictsWith("--grad_scaler=false");
  }
  return {preset.model, preset.input, options.gradScaler.value_or(preset.scalesLoss)};
}

}  // namespace

std::string Precision::name() const {
  const bool isHalf = input == DataType::Half;
  return concat(!autocasts() ? compiler::info(model).name
                : isHalf     ? "amp"
                             : "amp_bf16",
                scalesLoss == isHalf ? ""
                : scalesLoss         ? "_scaled"
                                     : "_unscaled");
}

Precision choosePrecision(const TrainingOptions& options) {
  if (options.amp || options.maxFp16Perf) {
    return askedByPreset(options);
  }
  const DataType model = options.modelType.value_or(DataType::Float);
  const DataType input = options.inputType.value_or(model);
  if (model != DataType::Float && input != model) {
    refuseConflict(concat("--model_dtype=", compiler::info(model).name,
                          " conflicts with --input_dtype=", compiler::info(input).name));
  }
  return {model, input, options.gradScaler.value_or(false)};
}

}  // namespace nvfuser_bench::training
