// The public bridge to LibTorch's autograd.
#include "nvfuser_bench/autograd.h"

#include <ATen/core/grad_mode.h>
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/kernel_test.h"

namespace nvfuser_bench {
namespace {

using testing::ElementsAre;

// y = x * x * w, whether that is positive, and a count of the calls.
FusedFunction weightedSquare() {
  Fusion fusion;
  const Value x = fusion.input("x", DataType::Float, {"i"});
  const Value y = x * x * fusion.input("w", DataType::Float, {"i"});
  const Value calls = fusion.input("calls", DataType::Float, {});
  update(calls, calls + 1);
  fusion.output("positive", cast(y > 0, DataType::Bool));
  fusion.output("y", y);
  return FusedFunction(fusion);
}

class Autograd : public testing::Test {
 protected:
  at::Tensor x = tensorOf({1, 2}, {2}).requires_grad_();
  at::Tensor w = tensorOf({3, -4}, {2});
  at::Tensor calls = tensorOf({0}, {});
};

TEST_F(Autograd, JoinsOtherOperatorsAndOutlivesItsFunction) {
  const Tensors outputs = weightedSquare()({x.mul(2), w, calls});
  EXPECT_THAT(valuesOf(outputs[0]), ElementsAre(1, 0));
  EXPECT_THAT(valuesOf(outputs[1].detach()), ElementsAre(12, -64));
  outputs[1].sum().backward();
  EXPECT_THAT(valuesOf(x.grad()), ElementsAre(24, -64));
  EXPECT_FALSE(w.grad().defined());
  EXPECT_THAT(valuesOf(calls), ElementsAre(1));
}

TEST_F(Autograd, DerivesWhatEachCallRequires) {
  const FusedFunction function = weightedSquare();
  function({x.detach(), w.requires_grad_(), calls})[1].sum().backward();
  EXPECT_THAT(valuesOf(w.grad()), ElementsAre(1, 4));
  const c10::NoGradGuard withoutHistory;
  EXPECT_FALSE(function({x, w, calls})[1].requires_grad());
}

TEST_F(Autograd, ServesThreadsAtOnce) {
  const FusedFunction function = weightedSquare();
  const auto train = [&] {
    for (int step = 0; step < 50; ++step) {
      function({x, w, calls})[1].sum().backward();
    }
  };
  std::thread other(train);
  train();
  other.join();
  EXPECT_THAT(valuesOf(x.grad()), ElementsAre(600, -1600));
}

TEST_F(Autograd, EachBackwardPassHasItsOwnCallsMask) {
  Fusion fusion;
  fusion.output("y", dropout(fusion.input("x", DataType::Float, {"i"}), 0.5));
  const FusedFunction function(fusion);
  const at::Tensor ones = randomTensor({256}).fill_(1).requires_grad_();
  const at::Tensor first = function({ones})[0];
  const at::Tensor second = function({ones})[0];
  first.backward(ones.detach());
  EXPECT_TRUE(ones.grad().equal(first));
  EXPECT_FALSE(second.equal(first));
}

TEST_F(Autograd, RefusesWhatItWouldGetWrong) {
  const FusedFunction function = weightedSquare();
  EXPECT_REFUSAL("takes 3 inputs", function({x}));
  EXPECT_REFUSAL("'w' must be a dense tensor", function({x, {}, calls}));
  EXPECT_REFUSAL("updated in place", function({x, w, calls.clone().requires_grad_()}));
  EXPECT_REFUSAL("create_graph", function({x, w, calls})[1].sum().backward({}, true, true));

  const at::Tensor savesCalls = x.mul(calls).sum();
  const at::Tensor savesW = function({x, w, calls})[1].sum();
  w.add_(1);
  EXPECT_THROW(savesCalls.backward(), c10::Error);
  EXPECT_THROW(savesW.backward(), c10::Error);
}

}  // namespace
}  // namespace nvfuser_bench
