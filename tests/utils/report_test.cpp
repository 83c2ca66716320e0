#include <gmock/gmock.h>

#include "base/files.h"
#include "tests/support/fake_clock.h"
#include "utils/report/progress.h"
#include "utils/report/summary.h"
#include "utils/results/result_file.h"

namespace nvfuser_bench {
namespace {

using testing::ContainsRegex;

Measurement taking(double microseconds, const std::string& label) {
  return {{.seconds = microseconds * 1e-6}, label, 1'000'000, 0, 5e-6, 0, 0, false};
}

TEST(Summary, PairsEachRowWithItsFastestBaseline) {
  Ledger ledger(1);
  std::vector<Case> cases;
  for (const auto& [shape, fused] : {std::pair("/1/manual_time", 10), {"/2/manual_time", 40}}) {
    const auto name = [suffix = shape](const std::string& prefix) { return prefix + suffix; };
    const std::vector<Row> rows{{name("Fused"), Row::Kind::Fused},
                                {name("Slow"), Row::Kind::Baseline},
                                {name("Fast"), Row::Kind::Baseline}};
    cases.push_back({nullptr, nullptr, {}, false, rows});
    ledger.record(rows[0].name, taking(fused, "rows"));
    ledger.record(rows[1].name, taking(500, "ATen"));
    ledger.record(rows[2].name, taking(80, "cuDNN"));
  }
  std::ostringstream out;
  printSpeedups(cases, ledger, out);
  EXPECT_THAT(out.str(), ContainsRegex("Fused/1 +10.0 +80.0 +cuDNN +8.00x +100.0 +0.000 +0.50\n"));
  EXPECT_THAT(out.str(), ContainsRegex("Geometric mean, Fused +4.00x +0.25\n"));
}

TEST(Summary, MeansLeaveOutDisturbedRowsAndGiveLargeCasesApart) {
  Ledger ledger(1);
  std::vector<Case> cases;
  for (const int ratio : {8, 2, 17}) {
    const Row row{"Fused/" + std::to_string(ratio) + "/manual_time", Row::Kind::Fused};
    cases.push_back({nullptr, nullptr, {}, false, {row}});
    Measurement result = taking(10, "rows");
    result.speedup = Speedup{static_cast<double>(ratio)};
    result.bytes = ratio == 8 ? kMiB : 16 * kMiB;
    result.disturbance = ratio == 17 ? "other work took a core" : "";
    ledger.record(row.name, result);
  }
  std::ostringstream out;
  printSpeedups(cases, ledger, out);
  EXPECT_THAT(out.str(), ContainsRegex("Geometric mean, Fused +4.00x +0.50\n"
                                       "  cases of 16 MiB and more: 1 +2.00x +0.50\n"
                                       "  leaving out 1 disturbed *\n\nDisturbed:\n"
                                       "  Fused/17/manual_time: other work took a core\n"));
}

TEST(Ledger, ARowKeepsAllItsRepetitionsOrNone) {
  Ledger ledger(2);
  for (const char* name : {"whole", "whole", "partial"}) {
    ledger.record(name, taking(1, ""));
  }
  ledger.skip("whole", "late");
  ledger.fail("partial", "first");
  ledger.fail("partial", "second");
  EXPECT_NE(ledger.measurements("whole"), nullptr);
  EXPECT_EQ(ledger.measurements("partial"), nullptr);
  ASSERT_EQ(ledger.failures().size(), 1);
  EXPECT_EQ(ledger.failures()[0].reason, "first");
  EXPECT_TRUE(ledger.skipped().empty());
}

TEST(Progress, EstimatesTheRestByWeightAndFitsTheTerminal) {
  FakeClock clock;
  std::ostringstream out;
  Progress progress(&out, clock, 2, 8, 22);
  progress.begin("small");
  clock.sleep(10);
  progress.end(1);
  progress.begin("a long name");
  EXPECT_EQ(out.str(), "[1/2] small\r\033[K[2/2, 1:10 left] a lo");
}

TEST(ResultFile, ChangesNothingUntilSavedAndKeepsALink) {
  const TemporaryDirectory folder;
  writeFile(folder.path() / "run.json", "old");
  std::filesystem::create_symlink("run.json", folder.path() / "latest.json");
  for (const char* name : {"run.json", "latest.json"}) {
    const std::string before = readFile(folder.path() / "run.json");
    FakeClock clock;
    ResultFile file("--benchmark_out", folder.path() / name, /*resumes=*/false, clock);
    EXPECT_EQ(readFile(folder.path() / "run.json"), before);
    file.save(name, /*isWhole=*/true);
    EXPECT_EQ(readFile(folder.path() / "run.json"), name);
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST(ResultFile, SpacesOutOnlyTheCheckpointsThatTakeLong) {
  const TemporaryDirectory folder;
  FakeClock clock;
  ResultFile file("--benchmark_out", folder.path() / "run.json", /*resumes=*/false, clock);
  const auto afterSaving = [&](const std::string& content, double seconds) {
    file.checkpoint([&] {
      clock.sleep(seconds);
      return content;
    });
    return readFile(folder.path() / "run.json");
  };
  EXPECT_EQ(afterSaving("small", 0.01), "small");
  EXPECT_EQ(afterSaving("large", 1), "large");
  EXPECT_EQ(afterSaving("too soon", 1), "large");
  clock.sleep(20);
  EXPECT_EQ(afterSaving("later", 1), "later");
}

}  // namespace
}  // namespace nvfuser_bench
