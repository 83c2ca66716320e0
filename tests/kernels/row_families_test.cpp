#include <gmock/gmock.h>

#include "baselines/bias_gelu.h"
#include "baselines/layer_norm.h"
#include "baselines/softmax.h"
#include "fusions/bias_gelu.h"
#include "fusions/layer_norm.h"
#include "fusions/softmax.h"
#include "tests/support/kernel_test.h"
#include "utils/operation/binding.h"

namespace nvfuser_bench {
namespace {

struct RowFamily {
  const char* name;
  void (*setup)(Fusion&, DataType);
  Tensors (*reference)(const Tensors&);
};

void PrintTo(const RowFamily& family, std::ostream* out) { *out << family.name; }

Tensors inputsOf(const compiler::Graph& graph, int64_t rows, int64_t hidden) {
  Tensors inputs;
  for (const compiler::NodeId id : graph.inputs) {
    Shape sizes;
    for (const std::string& axis : graph[id].axes) {
      sizes.push_back(axis == "hidden" || axis == "key"  ? hidden
                      : axis == "row" || axis == "query" ? rows
                                                         : 1);
    }
    inputs.push_back(randomTensor(sizes, graph[id].dtype));
  }
  return inputs;
}

class RowFamilies : public testing::TestWithParam<RowFamily> {
 protected:
  static testing::AssertionResult isRight(int64_t rows, int64_t hidden, DataType dtype) {
    const compiler::Graph graph = graphOf(GetParam().setup, dtype);
    return matchesBothWays(graph, inputsOf(graph, rows, hidden), GetParam().reference);
  }

  // Every tensor of rows x hidden moves once at most, and each result of that size exactly once.
  static void expectOnePass(const Operation& operation, int64_t rows, int64_t hidden) {
    const Tensors inputs = withRandomGradients(operation, inputsOf(operation.fusion, rows, hidden));
    FusedVariant fused(operation, testBackend());
    const Binding binding = fused.bind(inputs);
    testEmulator()->startCounting();
    const Tensors results = binding.call();
    const emulator::Traffic all = testEmulator()->trafficIn(nullptr, SIZE_MAX);
    int64_t largeBytesRead = 0;
    for (const Tensors* tensors : {&inputs, &results}) {
      for (const at::Tensor& tensor : *tensors) {
        const auto traffic = testEmulator()->trafficIn(tensor.data_ptr(), tensor.nbytes());
        const auto bytes = static_cast<int64_t>(tensor.nbytes());
        EXPECT_EQ(traffic.bytesWritten, tensors == &results ? bytes : 0);
        if (tensor.numel() == rows * hidden && traffic.narrowestAccess > 0) {
          EXPECT_EQ(traffic.bytesRead, tensors == &inputs ? bytes : 0);
          EXPECT_EQ(traffic.narrowestAccess, 16);
          largeBytesRead += traffic.bytesRead;
        }
      }
    }
    testEmulator()->stopCounting();
    EXPECT_GT(largeBytesRead, 0);
    if (operation.roundedOutput()) {  // a saved output, which only the total shows
      EXPECT_EQ(all.bytesRead, 2 * largeBytesRead);
    }
  }
};

TEST_P(RowFamilies, ShortRows) {
  EXPECT_TRUE(isRight(108, 32, DataType::Half));
  EXPECT_TRUE(isRight(1501, 4, DataType::Float));
}

TEST_P(RowFamilies, ManyRowsOfAnOddLength) { EXPECT_TRUE(isRight(2501, 7, DataType::BFloat16)); }

TEST_P(RowFamilies, OddRows) { EXPECT_TRUE(isRight(41, 1023, DataType::BFloat16)); }
TEST_P(RowFamilies, LongRows) { EXPECT_TRUE(isRight(1, 70'000, DataType::Float)); }

TEST_P(RowFamilies, ReadAndWriteOnceAndWideUpTo16384) {
  if (testEmulator() == nullptr || GetParam().setup == setupSoftmaxOuter) {
    GTEST_SKIP() << "counted in the emulator, for contiguous rows";
  }
  for (const auto& [hidden, dtype] :
       {std::pair(768, DataType::Half), {16384, DataType::Half}, {16384, DataType::Float}}) {
    const compiler::Graph graph = graphOf(GetParam().setup, dtype);
    for (const bool isBackward : {false, true}) {
      SCOPED_TRACE(testing::Message() << hidden << (isBackward ? " backward" : " forward"));
      expectOnePass(Operation(graph, isBackward), 5, hidden);
    }
    EXPECT_TRUE(isRight(5, hidden, dtype));
  }
}

TEST(ShortRows, OnTheCpuArePackedOrTransposed) {
  if (testsCudaSource()) {
    GTEST_SKIP() << "for the CPU";
  }
  const compiler::Graph graph = graphOf(setupBiasDropoutAddLayerNorm, DataType::BFloat16);
  for (const auto& [hidden, label] :
       {std::pair(8, "packed rows, held"), {5, "transposed rows, held"}}) {
    const Tensors inputs = inputsOf(graph, 9001, hidden);
    EXPECT_EQ(labelOf(graph, inputs), label);
    EXPECT_TRUE(matchesBothWays(graph, inputs, references::biasDropoutAddLayerNorm));
  }
  const compiler::Graph pairs = graphOf(setupSoftmaxInner, DataType::Half);
  EXPECT_TRUE(matchesBothWays(pairs, inputsOf(pairs, 77, 2), references::softmaxInner));
}

// With partial sums, a block stays for many rows, and copies the next to shared memory while it
// works on the last. The emulator reaches that with few rows, on a GPU of four multiprocessors.
class PartialSums : public testing::Test {
 protected:
  void SetUp() override {
    if (!testsCudaSource() || !gpu().copiesToShared()) {
      GTEST_SKIP() << "for CUDA source, from sm_80";
    }
    if (testEmulator() != nullptr) {
      wholeGpu_ = testEmulator()->gpu;
      testEmulator()->gpu.multiprocessors = 4;
      testEmulator()->gpu.clusterCoverage.assign(testsClusters() ? 2 : 0, 4);
    }
  }

  void TearDown() override {
    if (wholeGpu_) {
      testEmulator()->gpu = *wholeGpu_;
    }
  }

  static compiler::GpuDescription gpu() {
    return std::get<compiler::GpuDescription>(testBackend().target());
  }

  // Checks the backward pass, and returns the schedule of its kernel over the rows.
  static compiler::Schedule checkedSchedule(const RowFamily& family, DataType dtype, int64_t rows,
                                            int64_t hidden) {
    const Operation backward(graphOf(family.setup, dtype), /*isBackward=*/true);
    const Tensors forwardInputs = inputsOf(backward.fusion, rows, hidden);
    const Tensors inputs = withRandomGradients(backward, forwardInputs);
    EXPECT_TRUE(matchesReference(backward, inputs, family.reference));
    const Tensors saved = runFused(backward.derivative->forward, forwardInputs);
    compiler::Executor executor(backward.timedGraph(), testBackend());
    return executor.planFor(backward.backwardInputs(inputs, saved)).kernels.at(0).schedule;
  }

  static bool copiesRowsAhead(const compiler::Schedule& schedule) {
    return contains(schedule.constants, std::pair<std::string, int64_t>("kStaged", 1));
  }

  static int64_t mostTilesPerPart(const compiler::Schedule& schedule) {
    return ceilDiv(schedule.launches.at(0).tiling.tiles, schedule.parts);
  }

 private:
  std::optional<compiler::GpuDescription> wholeGpu_;
};

TEST_F(PartialSums, ABlockRefillsItsSharedMemory) {
  const compiler::Schedule schedule =
      checkedSchedule({"LayerNorm", setupLayerNorm, references::layerNorm}, DataType::Half,
                      testEmulator() != nullptr ? 101 : 4096, 1024);
  EXPECT_THAT(schedule.label, testing::HasSubstr("rows and columns, held"));
  EXPECT_TRUE(copiesRowsAhead(schedule));
  EXPECT_GE(mostTilesPerPart(schedule), 2);
}

// A row takes one exchange and two mailboxes take turns, so the third row waits for the other
// parity, and the fifth for the first again.
TEST_F(PartialSums, AClusterStaysForManyRows) {
  if (!testsClusters()) {
    GTEST_SKIP() << "for clusters";
  }
  const compiler::Schedule schedule =
      checkedSchedule({"BiasDropoutAddLayerNorm", setupBiasDropoutAddLayerNorm,
                       references::biasDropoutAddLayerNorm},
                      DataType::Float, testEmulator() != nullptr ? 9 : 600, 16384);
  EXPECT_THAT(schedule.label, testing::HasSubstr("rows and columns, held, cluster"));
  EXPECT_TRUE(copiesRowsAhead(schedule));
  EXPECT_GE(mostTilesPerPart(schedule), 5);
}

const std::vector<RowFamily> kFamilies{
    {"LayerNorm", setupLayerNorm, references::layerNorm},
    {"RmsNorm", setupRmsNorm, references::rmsNorm},
    {"BiasGelu", setupBiasGelu, references::biasGelu},
    {"BiasDropoutAddLayerNorm", setupBiasDropoutAddLayerNorm, references::biasDropoutAddLayerNorm},
    {"SoftmaxInner", setupSoftmaxInner, references::softmaxInner},
    {"SoftmaxOuter", setupSoftmaxOuter, references::softmaxOuter},
    {"ScaleMaskSoftmaxDropout", setupScaleMaskSoftmaxDropout, references::scaleMaskSoftmaxDropout},
};

INSTANTIATE_TEST_SUITE_P(Kernels, RowFamilies, testing::ValuesIn(kFamilies),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nvfuser_bench
