#include "utils/console/console.h"

#include <gmock/gmock.h>

#include "base/terminal.h"
#include "base/text.h"
#include "utils/console/step_answer.h"
#include "utils/console/units.h"
#include "utils/options/values.h"

namespace nvfuser_bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ConsoleText : public testing::Test {
 protected:
  std::string add(const std::string& variant, const Shape& shape) {
    const std::string name = concat(variant, '_', family, '/', join(shape, "/"), kManualTime);
    rows.push_back({.name = name,
                    .index = 0,
                    .family = family,
                    .axes = axes,
                    .shape = shape,
                    .variant = variant,
                    .isBaseline = variant != kFusedVariant && variant != "Mine"});
    return name;
  }

  // Adds a row that takes 100 us at a speed-up of 1, and whose floor is 25 us.
  void time(const std::string& variant, const Shape& shape, double speedup, int64_t bytes = kMiB,
            const std::string& disturbance = "") {
    ledger.record(add(variant, shape),
                  {.time = {.seconds = 100e-6 / speedup},
                   .label = label,
                   .bytes = bytes,
                   .floorSeconds = 25e-6,
                   .speedup = Speedup{speedup, 0.9 * speedup, 1.1 * speedup,
                                      concat("ATen_", family, '/', join(shape, "/"), kManualTime)},
                   .disturbance = disturbance});
  }

  void pair(int64_t size, double speedup, int64_t bytes = kMiB,
            const std::string& disturbance = "") {
    time(kFusedVariant, {size, 8}, speedup, bytes, disturbance);
    time("ATen", {size, 8}, 1, bytes);
  }

  std::string shown(int columns = 100) {
    std::ostringstream out;
    Console console(Screen(out, columns, /*hasColour=*/false), options, ledger, rows);
    console.printFinishedCases();
    console.printClosing(rows, "", /*onCuda=*/false);
    for (const std::string& line : split(out.str(), '\n')) {
      EXPECT_LE(widthOf(line), columns) << out.str();
    }
    return out.str();
  }

  std::string family = "Norm_fp32";
  std::vector<std::string> axes{"rows", "hidden"};
  std::string label = "rows, held";
  Options options;
  Ledger ledger{1};
  std::vector<ListedRow> rows;
};

TEST_F(ConsoleText, ACaseIsOneLineInPlainUnits) {
  pair(4, 2);
  EXPECT_THAT(shown(), HasSubstr("Norm_fp32\n"
                                 "  rows  hidden      Size    Fused     ATen  Speed-up   Interval  "
                                 "Roofline  GB/s  Schedule\n"
                                 "     4       8  1.00 MiB  50.0 us   100 us     2.00x  1.80-2.20  "
                                 "    0.50  21.0  rows, held\n"));
}

TEST_F(ConsoleText, MeansKeepLargeCasesApartAndLeaveOutDisturbedRows) {
  pair(1, 9, 16 * kMiB - 1);
  pair(2, 1, 16 * kMiB);
  pair(3, 4, kGiB);
  pair(4, 0.08, kGiB, "other work took a core");
  EXPECT_THAT(shown(), ContainsRegex("\n  Norm_fp32 +2 +2.00x +0.50 +1 +9.00x +1\n"));
  EXPECT_THAT(shown(), HasSubstr("leave out 1 disturbed row"));
  EXPECT_THAT(shown(80), ContainsRegex("\n! +4 +8 "));
  EXPECT_THAT(shown(), HasSubstr("1 case: other work took a core\n    Norm_fp32 (4x8)\n"));
  EXPECT_THAT(shown(), HasSubstr("Slower than a baseline: none of 3 rows"));
}

TEST_F(ConsoleText, LossesAreThoseBeyondDoubtAndTheWorstComesFirst) {
  pair(1, 0.8);
  pair(2, 0.95);
  pair(3, 0.5);
  EXPECT_THAT(shown(), HasSubstr("2 of 3 rows\n"
                                 "  0.50x ATen: Norm_fp32 rows=3 hidden=8\n"
                                 "  0.80x ATen: Norm_fp32 rows=1 hidden=8\n"
                                 "  Not counted: 1 row"));
}

TEST_F(ConsoleText, VariantsAndBaselinesShowAndFitAnyUsualWidth) {
  family = "BiasDropoutAddLayerNorm_BWD_bf16";
  axes = {"batch", "seq", "kv_seq", "embed", "heads"};
  label = "2 x tiled product + rows, held (attention is not tiled: heads are wider than 1024)";
  const Shape shape{32, 4096, 4096, 1024, 16};
  time(kFusedVariant, shape, 12.5);
  time("ATen", shape, 1);
  time("Mine", shape, 0.5, kMiB, "other work took a core");
  for (int columns = 80; columns <= 130; ++columns) {
    EXPECT_THAT(shown(columns),
                ContainsRegex("Fused +8.00 us +100 us +12.5x.*Mine +200 us +100 us +0.50x"));
    EXPECT_THAT(shown(columns), HasSubstr("attention is not tiled: heads are wider than 1024\n"));
  }
  time("cuDNN", shape, 0.25);
  EXPECT_THAT(shown(80), ContainsRegex("Fused +8.00 us +100 us +400 us +12.5x"));
  time("Third", shape, 0.1);
  EXPECT_THAT(shown(80), ContainsRegex("Third +1.00 ms +0.10x"));
}

TEST_F(ConsoleText, WhatIsLeftOutIsGroupedUnderTheLimitThatBringsBackAll) {
  for (const auto& [size, limit] : {std::pair(1, "900MiB"), {2, "12GiB"}, {3, "3GiB"}}) {
    for (const char* variant : {kFusedVariant, "ATen"}) {
      ledger.skip(add(variant, {size, 8}),
                  concat("moves more than 1 MiB; --max_bytes=", limit, " brings it back"));
    }
  }
  ledger.skip(add("ATen", {4, 8}), "invalid shape: odd");
  ledger.skip(add("ATen", {5, 8}), kInterrupted);
  EXPECT_EQ(shown(),
            "\nLeft out\n"
            "  3 cases. The largest: moves more than 1 MiB; --max_bytes=12GiB brings it back\n"
            "    Norm_fp32 (1x8, 2x8, 3x8)\n"
            "  1 case: invalid shape: odd\n"
            "    Norm_fp32 (4x8)\n"
            "\nInterrupted with 1 row still to run; --resume runs them.\n");
}

TEST_F(ConsoleText, ACaseWaitsForAllItsRepetitions) {
  pair(1, 2);
  options.repetitions = 2;
  EXPECT_THAT(shown(), Not(HasSubstr("50.0 us")));
}

TEST_F(ConsoleText, UsersTextCannotMoveTheCursor) {
  ledger.fail(add("Mine", {1, 8}), "bad\033[2J\xff");
  EXPECT_THAT(shown(), HasSubstr("    bad [2J\uFFFD\n"));
}

TEST(Outcome, TheIntervalOfRepetitionsHoldsTheirSpread) {
  Ledger ledger(3);
  for (const double ratio : {1.0, 2.0, 2.05}) {
    ledger.record(
        "row",
        {.time = {.seconds = 1}, .label = "", .speedup = Speedup{ratio, ratio - 0.1, ratio + 0.1}});
  }
  EXPECT_EQ(spellInterval(outcomeOf("row", ledger)->speedup.value()), "1.05-2.10");
}

TEST(Units, RoundIntoTheNextUnit) {
  EXPECT_EQ(spellTime(999.4e-6), "999 us");
  EXPECT_EQ(spellTime(999.6e-6), "1.00 ms");
  EXPECT_EQ(spellTime(9.996), "10.0 s");
  EXPECT_EQ(spellTime(1234), "1234 s");
  EXPECT_EQ(spellTime(0.0125, "us"), "12500 us");
  EXPECT_EQ(spellTime(2.5e-6, "s"), "0.00000250 s");
  EXPECT_EQ(spellSize(kMiB - 1), "1.00 MiB");
  EXPECT_EQ(spellSize(24), "24 B");
}

TEST(Terminal, CountsCharactersAndNotBytes) {
  EXPECT_EQ(cut("ééééé", 5), "ééééé");
  EXPECT_EQ(cut("éééééé", 5), "éé...");
  EXPECT_EQ(wrap("- ", "éé éé unbreakable a", 2, 7), "- éé éé\n  unbreakable\n  a\n");
}

TEST(StepAnswer, RanksByTheTimeSavedAndKeepsTheMatrixKernelApart) {
  Ledger ledger(1);
  std::vector<RegionEntry> entries;
  const auto add = [&](const std::string& region, int64_t calls, const char* gain, double eager,
                       double fused) {
    const std::string row = concat(entries.size());
    entries.push_back({row,
                       fused > 0 ? "fused" + row : "",
                       "m",
                       region,
                       {"layer.0." + region},
                       calls,
                       fused > 0 ? "fused" : "unsupported",
                       fused > 0 ? "" : "aten::sort",
                       gain});
    ledger.record(row, {.time = {.seconds = eager * 1e-6}, .label = ""});
    if (fused > 0) {
      ledger.record(
          "fused" + row,
          {.time = {.seconds = fused * 1e-6}, .label = "", .floorSeconds = fused * 0.5e-6});
    }
  };
  add("act", 10, RegionEntry::kFusion, 10, 8);
  add("norm", 2, RegionEntry::kFusion, 40, 10);
  add("norm", 2, RegionEntry::kFusion, 60, 15);  // Its backward pass.
  add("proj", 1, RegionEntry::kMatrixKernel, 650, 480);
  add("sort", 5, "", 10, 0);
  std::ostringstream out;
  printStepAnswers(entries, ledger, {}, Screen(out, 100, /*hasColour=*/false));
  EXPECT_THAT(out.str(), ContainsRegex("norm +2 +20.0% +4.00x +0.50 +150 us +layer.0.norm\n +act .*"
                                       "Plain products.*proj +1 +65.0%"));
  EXPECT_THAT(out.str(), ContainsRegex("Eager +1.00 ms *\n +With the fusions +830 us +1.20x\n"
                                       " +and our matrix kernel +660 us +1.52x"));
  EXPECT_THAT(out.str(), HasSubstr("Unsupported: 5.0%.\n    5.0% aten::sort"));
}

}  // namespace
}  // namespace nvfuser_bench
