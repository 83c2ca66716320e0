// Each registered block, at a small shape. Every option is off, and then on; the mixtures run
// where NVFUSER_BENCH_EVERY_KERNEL is set.
#include <gmock/gmock.h>

#include "base/process.h"
#include "fusions/compiler/executor/torch_types.h"
#include "tests/support/kernel_test.h"
#include "utils/cases/selection.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

struct Block {
  std::string stem;
  Shape shape;
  std::vector<std::string> flags;
};

void PrintTo(const Block& block, std::ostream* out) { *out << block.stem; }

class Transformer : public testing::TestWithParam<Block> {};

TEST_P(Transformer, OutputsAndGradientsMatchFloat64) {
  static const std::vector<Definition> definitions = Registry::global().resolve();
  const auto& [stem, shape, flags] = GetParam();
  const bool everyKernel = !environment("NVFUSER_BENCH_EVERY_KERNEL").empty();
  const InputPool pool(compiler::deviceOf(testBackend()));
  const unsigned all = (1U << flags.size()) - 1;
  for (unsigned chosen = 0; chosen <= all; chosen += everyKernel ? 1 : std::max(all, 1U)) {
    Options options;
    options.filter = "NvFuserScheduler_" + stem + (everyKernel ? "" : ".*_bf16");
    options.shapes = {shape};
    for (size_t i = 0; i < flags.size(); ++i) {
      options.conditions[flags[i]] = (chosen >> i & 1) != 0;
    }
    const std::vector<Case> cases = selectCases(definitions, options, /*onCuda=*/false);
    EXPECT_EQ(cases.size(), everyKernel ? 6 : 2);
    for (const Case& selected : cases) {
      EXPECT_TRUE(matchesReference(*selected.operation,
                                   pool.make(*selected.operation, selected.inputs()),
                                   selected.definition->family.description().reference))
          << selected.name();
    }
  }
}

const std::vector<std::string> kMhaFlags{"mask", "no_bias"};
const std::vector<std::string> kLayerFlags{"no_attn_bias", "activation=gelu", "no_attn_dropout"};

const std::vector<Block> kBlocks{{"FeedForward", {2, 19, 128}, {}},
                                 {"MHA_Self", {2, 19, 128, 2}, kMhaFlags},
                                 {"MHA_EncDec", {2, 19, 27, 128, 2}, kMhaFlags},
                                 {"MHA_Arb", {2, 19, 27, 128, 2}, kMhaFlags},
                                 {"EncoderLayer", {2, 19, 128, 2}, kLayerFlags},
                                 {"DecoderLayer", {2, 19, 128, 2}, kLayerFlags},
                                 {"EncDecLayer", {2, 19, 27, 128, 2}, kLayerFlags}};

INSTANTIATE_TEST_SUITE_P(Kernels, Transformer, testing::ValuesIn(kBlocks),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nvfuser_bench
