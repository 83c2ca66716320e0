#include "base/json.h"

#include "tests/support/refusal.h"

namespace nvfuser_bench {
namespace {

TEST(Json, KeepsKeyOrderAndEveryNumbersValueAndType) {
  const Json parsed =
      parseJson(R"({"z": 3, "a": [4.1712999999998779e+01, 3.0000000000000000e+00]})");
  EXPECT_EQ(parseJson(jsonLine(parsed))["a"][0], 4.1712999999998779e+01);
  EXPECT_EQ(jsonLine(parsed), R"({"z": 3, "a": [41.71299999999878, 3.0]})");
  EXPECT_EQ(jsonLines({{"z", 3}}, 4), "{\n      \"z\": 3\n    }");
}

TEST(Json, CarriesBareNanAndInfinityThroughAndLeavesStringsAlone) {
  const std::string text = R"([NaN, -NaN, Infinity, -Infinity, "NaN", "a \" NaN,\n \\", -1])";
  const Json parsed = parseJson(text);
  EXPECT_EQ(parsed[5], "a \" NaN,\n \\");
  EXPECT_EQ(jsonLine(parsed), text);
}

TEST(Json, TakesAnyBytesInAString) {
  EXPECT_EQ(jsonLine(parseJson("\"\x01 \xff\"")), "\"\\u0001 \uFFFD\"");
  EXPECT_EQ(jsonLine("\xff"), "\"\uFFFD\"");
}

TEST(Json, NamesWhatIsWrongWithAText) {
  EXPECT_REFUSAL("cut short", parseJson(R"({"a": [1, )"));
  EXPECT_REFUSAL("cut short", parseJson(R"({"a\)"));
  EXPECT_REFUSAL("expected JSON: parse error at line 2", parseJson("{}\n{}"));
  EXPECT_REFUSAL("expected JSON: number overflow", parseJson("1e999"));
  EXPECT_REFUSAL("levels deep", parseJson(std::string(1'000'000, '[')));
}

}  // namespace
}  // namespace nvfuser_bench
