// Every plan that --autotune can pick gives the right result. NVFUSER_BENCH_EVERY_KERNEL adds the
// cases that are marked as nightly.
#include "fusions/compiler/pipeline/other_plans.h"

#include <c10/util/ScopeExit.h>
#include <gmock/gmock.h>

#include "base/process.h"
#include "baselines/batch_norm.h"
#include "baselines/bias_gelu.h"
#include "baselines/layer_norm.h"
#include "baselines/softmax.h"
#include "fusions/attention.h"
#include "fusions/batch_norm.h"
#include "fusions/bias_gelu.h"
#include "fusions/layer_norm.h"
#include "fusions/softmax.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

// Takes the plan number `turn` of all that the real tuner would time first.
class TakingTurns final : public compiler::Tuner {
 public:
  TakingTurns() : Tuner({}, "", compiler::KernelCache::standard()) {}

  compiler::Plan tune(const compiler::Subject& subject, const Prepare& /*prepare*/) override {
    if (plans.empty()) {
      const compiler::Plan rules = plan(subject.programs, subject.inputs, subject.target);
      std::vector<compiler::Plan> forms = otherForms(subject, rules);
      forms.insert(forms.begin(), rules);
      for (const compiler::Plan& form : forms) {
        plans.push_back(form);
        for (size_t kernel = 0; kernel < form.kernels.size(); ++kernel) {
          std::ranges::move(otherChoices(subject, form, kernel), std::back_inserter(plans));
        }
      }
    }
    return plans.at(turn);
  }

  std::vector<compiler::Plan> plans;
  size_t turn = 0;
};

enum class When { Always, Nightly, OnGpu };

struct TunedCase {
  const char* name;
  std::function<compiler::Graph()> graph;
  Implementation reference;
  std::map<std::string, int64_t> sizes;
  When forward = When::Nightly;
  When backward = When::Nightly;
  bool channelsLast = false;
  // An emulated GPU then has four multiprocessors, no clusters and 4 MiB of L2.
  bool onSmallGpu = false;
  const char* cudaReaches = "";  // a word that some candidate's label has in the emulator
};

void PrintTo(const TunedCase& tuned, std::ostream* out) { *out << tuned.name; }

class EveryCandidate : public testing::TestWithParam<TunedCase> {
 protected:
  static Tensors drawInputs(const compiler::Graph& graph) {
    Tensors inputs = mapped(graph.inputs, [&](compiler::NodeId id) {
      const auto sizeOf = [](const std::string& axis) { return GetParam().sizes.at(axis); };
      const at::Tensor x = randomTensor(mapped(graph[id].axes, sizeOf), graph[id].dtype);
      return graph[id].name == "running_variance" ? x.abs() : x;
    });
    if (GetParam().channelsLast) {
      inputs[0] = inputs[0].contiguous(c10::MemoryFormat::ChannelsLast);
    }
    return inputs;
  }

  static void checkAll(bool isBackward, When when) {
    if (when == When::Nightly && environment("NVFUSER_BENCH_EVERY_KERNEL").empty()) {
      GTEST_SKIP() << "nightly";
    }
    if (when == When::OnGpu && testBackend().cudaDevice() < 0) {
      GTEST_SKIP() << "large enough for rounds on a real GPU, and too large for the emulator";
    }
    emulator::EmulatedBackend* const emulated = testEmulator();
    const auto whole = emulated != nullptr ? std::optional(emulated->gpu) : std::nullopt;
    const auto restore = c10::make_scope_exit([&] {
      testBackend().tuner.reset();
      if (emulated != nullptr) {
        emulated->gpu = *whole;
        emulated->refusesSpills = true;
      }
    });
    if (emulated != nullptr) {
      emulated->refusesSpills = false;  // the tuner passes over those
      if (GetParam().onSmallGpu) {
        emulated->gpu = {90, 4, 228 << 10, 2048, {}, 4 << 20};
      }
    }
    const Operation operation(GetParam().graph(), isBackward);
    const Tensors inputs = withRandomGradients(operation, drawInputs(operation.fusion));
    testBackend().tuner = std::make_unique<TakingTurns>();
    auto& tuner = dynamic_cast<TakingTurns&>(*testBackend().tuner);
    std::string labels;
    do {
      EXPECT_TRUE(matchesReference(operation, inputs, GetParam().reference))
          << describeDecisions(tuner.plans.at(tuner.turn));
      labels += tuner.plans[tuner.turn].label() + ';';
    } while (++tuner.turn < tuner.plans.size());
    EXPECT_GE(tuner.plans.size(), 2);
    if (emulated != nullptr && testsClusters() != GetParam().onSmallGpu) {
      EXPECT_THAT(labels, testing::HasSubstr(GetParam().cudaReaches));
    }
  }
};

TEST_P(EveryCandidate, Forward) { checkAll(/*isBackward=*/false, GetParam().forward); }
TEST_P(EveryCandidate, Backward) { checkAll(/*isBackward=*/true, GetParam().backward); }

auto inType(void (*setup)(Fusion&, DataType), DataType dtype = kHalf) {
  return [=] { return graphOf(setup, dtype); };
}

std::map<std::string, int64_t> planes(int64_t batch, int64_t channels, int64_t size) {
  return {{"batch", batch}, {"channel", channels}, {"height", size}, {"width", size}};
}

std::map<std::string, int64_t> matrix(int64_t rows, int64_t hidden) {
  return {{"row", rows}, {"hidden", hidden}};
}

std::map<std::string, int64_t> oneHead(int64_t queries, int64_t keys, int64_t dim) {
  return {{"batch", 1}, {"head", 1}, {"query", queries}, {"key", keys}, {"dim", dim}};
}

compiler::Graph causalAttention() {
  return graphOf([](Fusion& fusion) { setupAttention(fusion, kHalf, {.isCausal = true}); });
}

compiler::Graph linearLayer() {
  return graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"row", "in"});
    const Value weight = fusion.input("weight", kFloat, {"out", "in"});
    fusion.output("y", tanh(matmul(x, weight, {"row", "out"}) * 0.125));
  });
}

const std::vector<TunedCase> kTunedCases{
    {"Planes7", inType(setupBatchNorm), references::batchNorm, planes(70, 24, 7), When::Nightly,
     When::Always},
    {"Planes14", inType(setupBatchNorm), references::batchNorm, planes(140, 6, 14), When::Nightly,
     When::Nightly, false, false, "cluster"},
    {"Planes28", inType(setupBatchNorm, kFloat), references::batchNorm, planes(40, 7, 28)},
    {"LongChannels", inType(setupBatchNorm), references::batchNorm, planes(12, 5, 112),
     When::Always, When::Nightly, false, true, "in rounds"},
    {"PastL2", inType(setupBatchNorm), references::batchNorm, planes(64, 25, 112), When::OnGpu,
     When::OnGpu},
    {"ChannelsLast", inType(setupBatchNorm), references::batchNorm, planes(24, 136, 14),
     When::Nightly, When::Nightly, true, false, "split"},
    {"AddRelu", inType(setupBatchNormAddRelu), references::batchNormAddRelu, planes(40, 16, 7)},
    {"LayerNorm", inType(setupLayerNorm), references::layerNorm, matrix(40, 4096)},
    {"LongRmsNorm", inType(setupRmsNorm, kFloat), references::rmsNorm, matrix(3, 40'000)},
    {"BiasGelu", inType(setupBiasGelu), references::biasGelu, matrix(300, 520)},
    {"DropoutNorm", inType(setupBiasDropoutAddLayerNorm), references::biasDropoutAddLayerNorm,
     matrix(50, 1000)},
    {"ShortSoftmax", inType(setupSoftmaxInner), references::softmaxInner, matrix(9000, 4)},
    {"LongSoftmax", inType(setupSoftmaxInner), references::softmaxInner, matrix(3, 32'776)},
    {"OuterSoftmax", inType(setupSoftmaxOuter), references::softmaxOuter, matrix(200, 700)},
    {"Attention", causalAttention, nullptr, oneHead(150, 137, 64), When::Always},
    {"WideAttention", causalAttention, nullptr, oneHead(256, 128, 128)},
    {"Product", linearLayer, nullptr, {{"row", 300}, {"in", 70}, {"out", 301}}},
};

INSTANTIATE_TEST_SUITE_P(Kernels, EveryCandidate, testing::ValuesIn(kTunedCases),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nvfuser_bench
