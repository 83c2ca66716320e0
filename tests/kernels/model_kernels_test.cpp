// The models' CUDA kernels, judged by eager's first step in float32.
#include <gmock/gmock.h>

#include "base/process.h"
#include "tests/support/kernel_test.h"
#include "training/models/bert.h"
#include "training/models/simple.h"
#include "training/models/transformer.h"
#include "training/step/data.h"
#include "training/step/first_step_check.h"

namespace nvfuser_bench::training {
namespace {

// Attention's tiles are whole at this length, as at the default one.
constexpr ModelSizes kNarrow{
    .batch = 2, .seq = 64, .layers = 1, .embed = 128, .heads = 2, .vocabulary = 100, .image = 9};
constexpr Precision kHalfAutocast{DataType::Float, DataType::Half};

// The kernels of a timed step, which draw and apply masks. This probability rounds to 0 in 16 bits,
// so the masks keep everything and eager without dropout is still the reference.
std::unique_ptr<Engine> makeWithOpenMasks(const EngineSetup& setup) {
  return makeAheadOfTime({setup.model, setup.precision, /*dropout=*/1e-6, setup.backend});
}

void expectRight(const Model& model, int64_t length, const Precision& precision,
                 MakeEngine* make = makeWithOpenMasks) {
  SCOPED_TRACE(precision.name() + ", from " + model.parameters[0].layer);
  const Tensors weights = drawWeights(model, precision, 1);
  const Verdict verdict =
      FirstStepCheck(model, precision, testBackend(), weights, 1, length).judge(make);
  EXPECT_TRUE(verdict.isAccurate()) << verdict.mismatch;
  EXPECT_LT(verdict.maxError, precision.input == DataType::Float ? 2e-5 : 0.06);
}

class ModelKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!testsCudaSource()) {
      GTEST_SKIP() << "for CUDA source";
    }
    if (testEmulator() != nullptr) {
      testEmulator()->setOrder(emulator::Order::Shuffled);
    }
  }
};

class EveryModelKernel : public ModelKernels {
 protected:
  void SetUp() override {
    if (environment("NVFUSER_BENCH_EVERY_KERNEL").empty()) {
      GTEST_SKIP() << "set NVFUSER_BENCH_EVERY_KERNEL=1";
    }
    ModelKernels::SetUp();
  }
};

// Masked attention, the feed-forward block, the embedding norm and both cross-entropies.
TEST_F(ModelKernels, OfBertUnderAutocast) {
  expectRight(bertModel(kNarrow), kNarrow.seq, kHalfAutocast);
}

// On a CPU, autocast leaves a norm's result in its operand's type.
TEST_F(ModelKernels, NormsWidenAsUnderCudasAutocast) {
  const Model model = feedForwardModel(kNarrow);
  const auto engine = makeWithOpenMasks({model, kHalfAutocast, 0, testBackend()});
  const Tensors inputs = placeBatch(*engine, DataType::Half, 1, kNarrow.seq, 0).inputs;
  const Tensors parameters = placeParameters(*engine, drawWeights(model, kHalfAutocast, 1));
  EXPECT_EQ(inputs[0].scalar_type(), c10::kHalf);
  EXPECT_EQ(engine->forward(parameters, inputs).scalar_type(), c10::kFloat);
}

void expectEveryModelRight(const Precision& precision) {
  for (const auto make :
       {simpleModel, simpleConvModel, attentionModel, feedForwardModel, oneLayerModel, bertModel}) {
    expectRight(make(kNarrow), kNarrow.seq, precision);
  }
}

TEST_F(EveryModelKernel, InFp32) { expectEveryModelRight({}); }
TEST_F(EveryModelKernel, InFp16) { expectEveryModelRight({DataType::Half}); }
TEST_F(EveryModelKernel, InBf16) { expectEveryModelRight({DataType::BFloat16}); }
TEST_F(EveryModelKernel, UnderFp16Autocast) { expectEveryModelRight(kHalfAutocast); }

TEST_F(EveryModelKernel, UnderBf16Autocast) {
  expectEveryModelRight({DataType::Float, DataType::BFloat16});
}

// A run checks its first step with these.
TEST_F(EveryModelKernel, WithoutDropout) {
  expectRight(bertModel(kNarrow), kNarrow.seq, kHalfAutocast, makeAheadOfTime);
}

// Rows of the default widths have other schedules. This and the next at once would take the
// emulator too long.
TEST_F(EveryModelKernel, AtTheDefaultWidthAndARaggedLength) {
  const ModelSizes wide{.batch = 2, .seq = 8, .layers = 1, .vocabulary = 100};
  expectRight(bertModel(wide), wide.seq, {DataType::Half});
}

TEST_F(EveryModelKernel, WithTheDefaultVocabulary) {
  const ModelSizes manyWords{.batch = 2, .seq = 8, .layers = 1, .embed = 128, .heads = 2};
  expectRight(bertModel(manyWords), manyWords.seq, kHalfAutocast);
}

}  // namespace
}  // namespace nvfuser_bench::training
