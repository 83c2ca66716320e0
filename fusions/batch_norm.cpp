#include "fusions/batch_norm.h"

namespace nvfuser_bench {

namespace {

constexpr double kBatchNormEps = 1e-5;

struct BatchNormInputs {
  Value x, weight, bias, runningMean, runningVariance;
};

BatchNormInputs declareBatchNormInputs(Fusion& fusion, DataType dtype) {
  const auto perChannel = [&](const char* name) {
    return fusion.input(name, DataType::Float, {"channel"});
  };
  return {fusion.input("x", dtype, {"batch", "channel", "height", "width"}), perChannel("weight"),
          perChannel("bias"), perChannel("running_mean"), perChannel("running_variance")};
}

}  // namespace

Value normalisedInput(Fusion& fusion, DataType dtype) {
  const auto [x, weight, bias, runningMean, runningVariance] =
      declareBatchNormInputs(fusion, dtype);
  return batchNorm(x, weight, bias, runningMean, runningVariance, /*momentum=*/0.1, kBatchNormEps);
}

void setupBatchNorm(Fusion& fusion, DataType dtype) {
  fusion.output("y", cast(normalisedInput(fusion, dtype), dtype));
}

void setupBatchNormAddRelu(Fusion& fusion, DataType dtype) {
  const Value normalised = normalisedInput(fusion, dtype);
  const Value residual = fusion.input("residual", dtype, normalised.axes());
  fusion.output("y", cast(relu(normalised + residual), dtype));
}

void built_in::setupBatchNormEval(Fusion& fusion, DataType dtype) {
  const auto [x, weight, bias, runningMean, runningVariance] =
      declareBatchNormInputs(fusion, dtype);
  const Value scale = (weight * rsqrt(runningVariance + kBatchNormEps)).named("scale");
  fusion.output("y", cast(relu((x - runningMean) * scale + bias), dtype));
}

}  // namespace nvfuser_bench
