#include "baselines/transformer.h"

#include <ATen/ops/ones.h>
#include <ATen/record_function.h>
#include <gmock/gmock.h>

#include <set>

namespace nvfuser_bench {
namespace {

std::multiset<std::string> called;

// The baseline must call the flash kernel, as Python's nn.MultiheadAttention does for these inputs.
TEST(Baselines, AttentionTakesTheFlashPath) {
  const auto handle = at::addThreadLocalCallback(at::RecordFunctionCallback(
      [](const at::RecordFunction& function) -> std::unique_ptr<at::ObserverContext> {
        called.insert(function.name());
        return nullptr;
      }));
  const Tensors inputs{at::ones({10, 2, 32}), at::ones({3, 2, 16, 32}).requires_grad_(),
                       at::ones({3, 2, 16}), at::ones({32, 2, 16}), at::ones({32})};
  for (const bool isCausal : {false, true}) {
    baselines::transformer({Module::Kind::SelfAttention, isCausal}, inputs);
  }
  at::removeCallback(handle);
  EXPECT_EQ(called.count("aten::_scaled_dot_product_flash_attention_for_cpu"), 2);
  EXPECT_EQ(called.count("aten::bmm"), 0);
}

}  // namespace
}  // namespace nvfuser_bench
