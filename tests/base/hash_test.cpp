#include "base/hash.h"

#include <gtest/gtest.h>

namespace nvfuser_bench {
namespace {

TEST(StableHash, GivesTheKnownAnswersOfFnv1a) {
  EXPECT_EQ(stableHash(""), 0xcbf29ce484222325);
  EXPECT_EQ(stableHash("a"), 0xaf63dc4c8601ec8c);
  EXPECT_EQ(stableHash("foobar"), 0x85944171f73967e8);
}

TEST(StableHash, ReadsEveryByteAsUnsignedAndPadsItsDigest) {
  EXPECT_EQ(stableDigest({"\xff\0", 2}), "0a99a607b6f60bea");
}

}  // namespace
}  // namespace nvfuser_bench
