// Tests the generators of integer and 8-bit inputs.
#include <ATen/ops/arange.h>
#include <gmock/gmock.h>

#include "fusions/layer_norm.h"
#include "tests/support/graphs.h"
#include "tests/support/refusal.h"
#include "utils/check/hard_inputs.h"
#include "utils/operation/input_pool.h"

namespace nvfuser_bench {
namespace {

at::Tensor generated(const Input& input, DataType dtype = DataType::Int64, int draw = 0) {
  static const InputPool kPool(c10::kCPU);
  const Operation operation(graphOf([&](Fusion& fusion) {
    fusion.output("y", fusion.input("ids", dtype, {"row", "column"}) + 1);
  }));
  const Tensors tensors = kPool.make(operation, {input});
  kPool.refill(tensors, operation, {input}, draw);
  return tensors[0];
}

int64_t occurrences(const at::Tensor& values, int64_t value) {
  return values.eq(value).sum().item<int64_t>();
}

TEST(IntegerInputs, FillTheirRangeEvenlyAndExactly) {
  constexpr int64_t kLow = (int64_t{1} << 60) + 1;
  const at::Tensor values = generated(Input::integers({100, 30}, kLow, kLow + 3)).sub(kLow);
  for (const int64_t value : {0, 1, 2}) {
    EXPECT_NEAR(occurrences(values, value), 1000, 100);
  }
  EXPECT_EQ(values.min().item<int64_t>(), 0);
  EXPECT_EQ(values.max().item<int64_t>(), 2);
}

TEST(IntegerInputs, FollowZipfsLaw) {
  const at::Tensor values = generated(Input::zipf({1000, 25}, 4), DataType::Int32);
  for (const int64_t id : {0, 1, 2, 3}) {
    EXPECT_NEAR(occurrences(values, id), 12'000.0 / (id + 1), 250);
  }
  EXPECT_EQ(occurrences(generated(Input::zipf({2, 3}, 1)), 0), 6);
}

TEST(IntegerInputs, AreSeededAndNewInEachDraw) {
  const Input input = Input::permutation({20, 5});
  const at::Tensor values = generated(input).flatten();
  EXPECT_TRUE(std::get<0>(values.sort()).equal(at::arange(100)));
  EXPECT_TRUE(values.equal(generated(input, DataType::Int32).flatten().to(c10::kLong)));
  EXPECT_FALSE(values.equal(generated(input, DataType::Int64, /*draw=*/1).flatten()));
}

TEST(IntegerInputs, HaveExactlyTheirShareReplaced) {
  const Input labels = Input::integers({41, 5}, 0, 9);
  EXPECT_EQ(occurrences(generated(labels.withShare(0.1, -100)), -100), 20);
  EXPECT_EQ(occurrences(generated(labels.withShare(1, -100)), -100), 205);
}

TEST(IntegerInputs, MistakesAreNamed) {
  EXPECT_REFUSAL("'ids' is int64, so it needs Input::integers", generated(normal({2, 2})));
  EXPECT_REFUSAL("int32, which cannot hold 2147483648",
                 generated(Input::integers({2, 2}, 0, (int64_t{1} << 31) + 1), DataType::Int32));
  EXPECT_REFUSAL("cannot vary", generated(Input::zipf({2, 2}, 5).varyingAlong(0)));
  EXPECT_REFUSAL("no whole numbers in [3, 3)", Input::integers({2}, 3, 3));
  EXPECT_REFUSAL("not 1.5", Input::zipf({2}, 3).withShare(1.5, 0));
  EXPECT_REFUSAL("applies only to", normal({2}).withShare(0.5, 0));
}

TEST(Float8Inputs, VaryStayFiniteAndTakeHardships) {
  for (const DataType dtype : {DataType::Float8E4M3, DataType::Float8E5M2}) {
    const at::Tensor large = generated(normal({9, 64}, 0, 1e5), dtype).to(c10::kFloat);
    EXPECT_TRUE(large.isfinite().all().item<bool>());

    const Operation operation(graphOf(setupRmsNorm, dtype));
    const std::vector<Input> descriptions{normal({30, 64}).varyingAlong(0), normal({64})};
    const Tensors inputs = InputPool(c10::kCPU).make(operation, descriptions);
    EXPECT_GT(inputs[0].to(c10::kFloat).mean(1).std().item<double>(), 0.5);
    impose(hardshipsOf(operation, descriptions)[0], operation, inputs);
    EXPECT_LT(inputs[0][0].to(c10::kFloat).abs().max().item<double>(), 0.02);
  }
}

}  // namespace
}  // namespace nvfuser_bench
