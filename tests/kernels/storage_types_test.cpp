// Integers and 8-bit floats, against ATen's conversions and comparisons.
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include "fusions/compiler/executor/torch_types.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

class EightBits : public testing::TestWithParam<DataType> {};

TEST_P(EightBits, EveryCodeAndEveryTieConvertsAsInAten) {
  const c10::ScalarType type = compiler::scalarType(GetParam());
  const auto graph = graphOf([](Fusion& fusion) {
    fusion.output("wide", cast(fusion.input("codes", GetParam(), {"code"}), kFloat));
    fusion.output("narrow", cast(fusion.input("x", kFloat, {"value"}), GetParam()));
  });
  const at::Tensor codes = at::arange(256).to(c10::kByte).view(type);
  // Every bf16 number, which includes each tie, and its two neighbours in float32.
  const at::Tensor bits = at::arange(-32768, 32768, c10::kInt).mul(65536);
  const at::Tensor x = at::cat({bits, bits.add(1), bits.slice(0, 1).sub(1)}).view(c10::kFloat);
  const c10::Device device = compiler::deviceOf(testBackend());
  const Tensors results = runFused(graph, {codes.to(device), x.to(device)});
  EXPECT_TRUE(results[0].cpu().allclose(codes.to(c10::kFloat), 0, 0, /*equal_nan=*/true));
  EXPECT_TRUE(results[1].cpu().view(c10::kByte).equal(x.to(type).view(c10::kByte)));
}

INSTANTIATE_TEST_SUITE_P(StorageTypes, EightBits,
                         testing::Values(DataType::Float8E4M3, DataType::Float8E5M2));

TEST(StorageTypes, IntegersCompareExactly) {
  constexpr int64_t kPast24 = (1 << 24) + 1;
  constexpr int64_t kPast53 = (int64_t{1} << 53) + 1;
  const auto graph = graphOf([](Fusion& fusion) {
    const Value a = fusion.input("a", DataType::Int64, {"i"});
    const Value b = fusion.input("b", DataType::Int64, {"j"});
    const Value c = fusion.input("c", DataType::Int32, {"j"});
    fusion.output("wide", (a > b) + 2 * equal(a, b));
    fusion.output("mixed", (a > c) + 2 * equal(c, a));
    fusion.output("fixed", equal(a, kPast24) + 2 * (a > kPast24 - 0.5) + 4 * (-kPast24 > a));
  });
  const Shape values{0,           -1,           kPast24,         kPast24 - 1,
                     -kPast24,    -kPast24 - 1, 1 << 22,         kPast53,
                     kPast53 - 1, INT64_MAX,    INT64_MAX - 1,   INT64_MIN,
                     INT32_MAX,   INT32_MIN,    int64_t{1} << 44};
  const at::Tensor b = integersOf(values, {std::ssize(values)});
  const at::Tensor a = b.unsqueeze(1);
  const at::Tensor c = b.to(c10::kInt);
  const Tensors results = runFused(graph, {b, b, c});
  const auto code = [](const at::Tensor& x) { return x.to(c10::kFloat); };
  EXPECT_TRUE(results[0].equal(code(a.gt(b)).add(code(a.eq(b)), 2)));
  EXPECT_TRUE(results[1].equal(code(a.gt(c)).add(code(a.eq(c)), 2)));
  EXPECT_TRUE(results[2].equal(
      code(b.eq(kPast24)).add(code(b.ge(kPast24)), 2).add(code(b.lt(-kPast24)), 4)));
}

TEST(StorageTypes, ACastToAnIntegerRoundsTowardsZero) {
  const auto graph = graphOf([](Fusion& fusion) {
    const Value x = fusion.input("x", kFloat, {"i"});
    fusion.output("narrow", cast(x, DataType::Int32));
    fusion.output("wide", cast(x * 1024, DataType::Int64));
  });
  const at::Tensor x = randomTensor({100}).mul(1000);
  const Tensors results = runFused(graph, {x.index_fill(0, integersOf({7}, {1}), 1e9)});
  EXPECT_EQ(results[1][7].item<int64_t>(), 1'024'000'000'000);
  EXPECT_TRUE(results[0].slice(0, 8).equal(x.slice(0, 8).to(c10::kInt)));
  EXPECT_TRUE(results[1].slice(0, 8).equal(x.slice(0, 8).mul(1024).to(c10::kLong)));
}

}  // namespace
}  // namespace nvfuser_bench
