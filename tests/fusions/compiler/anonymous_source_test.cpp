#include "fusions/compiler/codegen/anonymous_source.h"

#include <gtest/gtest.h>

namespace nvfuser_bench::compiler {
namespace {

TEST(AnonymousSource, KeepsAllButTheNames) {
  EXPECT_EQ(
      anonymousSource("// axes\n#include <a>\nnorm() { x_1 = exp2(mean_7 - x_1) * 0.5f; }", "norm"),
      "#include <a>\nfused_kernel() { v_1 = exp2(v_2 - v_1) * 0.5f; }");
}

TEST(AnonymousSource, DoesNotConfuseANameWithItsOwnNumbering) {
  EXPECT_EQ(anonymousSource("#include v_2 v_1 v_2", "k"), "#include v_1 v_2 v_1");
}

}  // namespace
}  // namespace nvfuser_bench::compiler
