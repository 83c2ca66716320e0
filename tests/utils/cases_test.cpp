// Tests how registrations and flags select the cases that run.
#include <gmock/gmock.h>

#include "baselines/batch_norm.h"
#include "tests/support/refusal.h"
#include "utils/cases/limits.h"
#include "utils/cases/selection.h"

namespace nvfuser_bench {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

const Family kScale = Family(
                          [](Fusion& fusion, DataType dtype) {
                            fusion.output("y", fusion.input("x", dtype, {"i", "j"}) * 2);
                          },
                          [](const Shape& shape) { return std::vector{normal(shape)}; })
                          .axes({"rows", "columns"})
                          .baseline(baselines::batchNorm)
                          .baseline("cuDNN", baselines::batchNormCudnn, cudaOnly);

class Cases : public testing::Test {
 protected:
  Cases() { registry.define("Scale_fp32", kScale, DataType::Float); }

  std::vector<Case> select(const std::vector<std::string>& flags, bool onCuda = false) {
    definitions = registry.resolve();
    options = parseOptions(flags, registry.options());
    return selectCases(definitions, options, onCuda);
  }

  std::vector<Shape> shapes(const std::vector<std::string>& flags) {
    std::vector<Shape> found;
    for (const Case& selected : select(flags)) {
      found.push_back(selected.shape);
    }
    return found;
  }

  Registry registry;
  ShapeTable* table = registry.addTable({"Scale_fp32"});
  std::vector<Definition> definitions;
  Options options;
};

TEST_F(Cases, ABuiltInFamilyGivesWayToAUsersOfTheSameStem) {
  table->Args({1, 2});
  registry.addBuiltIn("Scale", kScale, /*hasBackward=*/true)->Args({3, 4});
  registry.addBuiltIn("Other", kScale, /*hasBackward=*/false)->Args({5, 6});
  registry.addTable({"Other_bf16"})->Args({7, 8});
  EXPECT_THAT(mapped(select({}), [](const Case& each) { return each.name(); }),
              ElementsAre("Scale_fp32/1/2", "Other_fp32/5/6", "Other_fp16/5/6", "Other_bf16/5/6",
                          "Other_bf16/7/8"));
}

TEST_F(Cases, TablesExpandAsInGoogleBenchmarkAndHoldNoShapeTwice) {
  table->Ranges({{2, 32}, {3, 3}})->RangeMultiplier(2)->Ranges({{8, 16}, {3, 4}});
  registry.addTable({"Scale_fp32"})->Args({2, 3})->ArgsProduct({{5}, {6, 7}});
  EXPECT_EQ(shapes({}), (std::vector<Shape>{
                            {2, 3}, {8, 3}, {32, 3}, {16, 3}, {8, 4}, {16, 4}, {5, 6}, {5, 7}}));
}

TEST_F(Cases, RowsAreNamedAndCudnnIsOffBesideItsOwnRow) {
  table->Args({2, 3});
  registry.addVariant("Scale_fp32", {"Mine", baselines::batchNorm});
  const std::vector<Row> rows = select({}, /*onCuda=*/true)[0].rows;
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0].name, "NvFuserScheduler_Scale_fp32/2/3/manual_time");
  EXPECT_EQ(rows[1].name, "Baseline_Scale_fp32/2/3/manual_time");
  EXPECT_EQ(rows[2].name, "Baseline_Scale_cuDNN_fp32/2/3/manual_time");
  EXPECT_EQ(rows[3].name, "Mine_Scale_fp32/2/3/manual_time");
  EXPECT_FALSE(rows[1].allowsCudnn);
  EXPECT_EQ(select({})[0].rows.size(), 3);
  EXPECT_EQ(select({"--benchmark_filter=-^(Base|Nv)"})[0].rows.at(0).name, rows[3].name);
}

TEST_F(Cases, ShapesAndAxesReplaceTheTable) {
  table->Args({2, 3})->Args({4, 3});
  EXPECT_THAT(shapes({"--shapes", "5x6,5x6"}), ElementsAre(Shape{5, 6}));
  EXPECT_THAT(shapes({"--axis=rows=7"}), ElementsAre(Shape{7, 3}));
  EXPECT_EQ(shapes({"--axis=rows=7,8", "--axis", "columns=1,2"}),
            (std::vector<Shape>{{7, 1}, {8, 1}, {7, 2}, {8, 2}}));
  EXPECT_REFUSAL("they have rows, columns", select({"--axis=depth=1"}));
  EXPECT_REFUSAL("like 1x2x3", select({"--shapes=1x2,1x2x3"}));
}

TEST_F(Cases, WrongRegistrationsAreNamed) {
  const auto resolveAfter = [&](const std::function<void(Registry&)>& mistake) {
    Registry copy = registry;
    mistake(copy);
    copy.resolve();
  };
  EXPECT_REFUSAL("defined twice", resolveAfter([](Registry& r) {
                   r.define("Scale_fp32", kScale, DataType::Float);
                 }));
  EXPECT_REFUSAL("must end in _fp16",
                 resolveAfter([](Registry& r) { r.define("Other_fp32", kScale, DataType::Half); }));
  EXPECT_REFUSAL("Typo_fp32 is used", resolveAfter([](Registry& r) { r.addTable({"Typo_fp32"}); }));
  EXPECT_REFUSAL("takes 2 positive",
                 resolveAfter([](Registry& r) { r.addTable({"Scale_fp32"})->Arg(1); }));
  EXPECT_REFUSAL("no range runs",
                 resolveAfter([](Registry& r) { r.addTable({"Scale_fp32"})->Range(9, 1); }));
  table->Args({2, 3});
  registry.addVariant("Scale_fp32", {"Baseline", baselines::batchNorm});
  EXPECT_REFUSAL("registered twice", select({}));
}

TEST_F(Cases, AFamilyDeclaresItsOwnOptions) {
  const Family rounded = kScale.option("rounding", "of the result", {"nearest", "up", "down"});
  registry.define("Up_fp32", rounded.onlyIf("rounding=up", true), DataType::Float);
  registry.define("Nearest_fp32", rounded.onlyIf("rounding=up", false), DataType::Float);
  registry.addTable({"Up_fp32", "Nearest_fp32"})->Args({2, 3});
  EXPECT_EQ(select({}).at(0).name(), "Nearest_fp32/2/3");
  EXPECT_EQ(select({"--rounding=up"}).at(0).name(), "Up_fp32/2/3");
  EXPECT_EQ(select({"--rounding=up", "--rounding=nearest"}).at(0).name(), "Nearest_fp32/2/3");
  EXPECT_THAT(helpText(registry.options()),
              testing::ContainsRegex("--rounding=nearest.up.down +of the result"));
  EXPECT_REFUSAL("expected one of nearest, up, down", select({"--rounding=sideways"}));
  EXPECT_REFUSAL("does not apply to --model", select({"--rounding=up", "--model=simple_model"}));
  EXPECT_REFUSAL("unknown flag '--mask'", select({"--mask"}));
}

TEST_F(Cases, AConditionAloneMakesAnOption) {
  registry.define("Masked_fp32", kScale.onlyIf("mask", true).onlyIf("activation=gelu", true),
                  DataType::Float);
  registry.addTable({"Masked_fp32"})->Args({2, 3});
  EXPECT_EQ(select({"--mask", "--activation=gelu"}).at(0).name(), "Masked_fp32/2/3");
  EXPECT_REFUSAL("no row matches", select({"--mask"}));
}

TEST(FamilyOptions, WrongDeclarationsAreNamed) {
  const auto parse = [](const Family& family) { parseOptions({}, collectOptions({family})); };
  const Family rounded = kScale.option("rounding", "", {"nearest", "up"});
  EXPECT_REFUSAL("--device, which is already a flag", parse(kScale.option("device", "")));
  EXPECT_REFUSAL("not 'no-bias'", parse(kScale.option("no-bias", "")));
  EXPECT_REFUSAL("different choices", parse(rounded.option("rounding", "")));
  EXPECT_REFUSAL("takes nearest, up", parse(rounded.onlyIf("rounding=down", true)));
  EXPECT_REFUSAL("that is the default", parse(rounded.onlyIf("rounding=nearest", true)));
  EXPECT_REFUSAL("takes a choice", parse(rounded.onlyIf("rounding", true)));
  EXPECT_REFUSAL("is a switch", parse(kScale.option("mask", "").onlyIf("mask=causal", true)));
}

TEST_F(Cases, ArithmeticCanBeLimited) {
  table->Args({1 << 16, 1 << 15});
  const Case large = select({"--max_bytes=1TiB", "--max_gflop=1"})[0];
  EXPECT_THAT(Limits(options, true, INT64_MAX).reasonToLeaveOut(large),
              Optional(HasSubstr("more than 1 GFLOP; --max_gflop=3 brings")));
}

TEST_F(Cases, DefaultLimitsSpareGpusAndShapesThatTheUserNames) {
  constexpr int64_t kFree = int64_t{64} << 30;
  table->Args({1 << 15, 1 << 14});
  const Case large = select({})[0];
  EXPECT_THAT(Limits(options, false, kFree).reasonToLeaveOut(large),
              Optional(HasSubstr("--max_bytes=4GiB")));
  EXPECT_EQ(Limits(options, true, kFree).reasonToLeaveOut(large), std::nullopt);
  EXPECT_THAT(Limits(options, true, kFree).reasonToLeaveOut(large, 3),
              Optional(HasSubstr("--max_call_seconds=7")));

  const Case named = select({"--shapes=32768x16384"})[0];
  EXPECT_EQ(Limits(options, false, kFree).reasonToLeaveOut(named), std::nullopt);
  EXPECT_EQ(Limits(options, false, kFree).reasonToLeaveOut(named, 3), std::nullopt);
  EXPECT_THAT(Limits(options, false, kFree / 16).reasonToLeaveOut(named),
              Optional(HasSubstr("4 GiB is free")));
}

TEST(Options, TakeEitherSpellingAndUnits) {
  const Options options = parseOptions({"--max-bytes", "1.5GiB", "--benchmark-min-time=100x",
                                        "--verify", "false", "--device=cuda:3", "--cache=warm"});
  EXPECT_EQ(options.maxBytes, 3 << 29);
  EXPECT_EQ(options.sampleCount, 100);
  EXPECT_FALSE(options.verify);
  EXPECT_FALSE(options.coldCache);
  EXPECT_EQ(options.device.index, 3);
  EXPECT_EQ(parseOptions({"--benchmark_min_time=0.5s"}).sampleSeconds, 0.5);
  EXPECT_EQ(parseOptions({"--benchmark_min_time=0.5"}).sampleSeconds, 0.5);
}

}  // namespace
}  // namespace nvfuser_bench
