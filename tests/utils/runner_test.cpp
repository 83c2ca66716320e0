#include "utils/measure/case_runner.h"

#include <ATen/core/Tensor.h>
#include <gmock/gmock.h>

#include "tests/support/fake_device.h"
#include "utils/cases/selection.h"

namespace nvfuser_bench {
namespace {

using testing::Field;

// Runs three baseline rows, of which the second throws.
Ledger runPastAnError(bool isFatal) {
  FakeDevice device;
  const auto baseline = [&](const Tensors& inputs) {
    if (device.lost || inputs[0].numel() == 2) {
      device.lost = isFatal;
      throw std::runtime_error("an illegal memory access");
    }
    return Tensors{inputs[0].mul(2)};
  };
  const auto setup = [](Fusion& fusion, DataType dtype) {
    fusion.output("y", fusion.input("x", dtype, {"i"}) * 2);
  };
  const auto inputs = [](const Shape& shape) { return std::vector{normal(shape)}; };
  const std::vector<Definition> definitions{
      {"Double", DataType::Float, Family(setup, inputs).baseline(baseline), {{1}, {2}, {3}}}};
  const Options options = parseOptions({"--benchmark_filter=Baseline"});
  const std::vector<Case> cases = selectCases(definitions, options, /*onCuda=*/false);
  const Limits limits(options, /*onCuda=*/false, INT64_MAX);
  Ledger ledger(1);
  Profiler profiler(options, device, ledger);
  CaseRunner runner(device, options, limits, ledger, profiler);
  for (const Case& selected : cases) {
    runner.measure(selected, selected.rows[0]);
  }
  return ledger;
}

TEST(CaseRunner, GoesOnAfterAnError) {
  const Ledger ledger = runPastAnError(/*isFatal=*/false);
  EXPECT_EQ(ledger.measured().size(), 2);
  EXPECT_EQ(ledger.failures().size(), 1);
  EXPECT_FALSE(ledger.wasInterrupted());
}

TEST(CaseRunner, ALostDeviceFailsOneRowAndLeavesTheRestToResume) {
  const Ledger ledger = runPastAnError(/*isFatal=*/true);
  EXPECT_EQ(ledger.measured().size(), 1);
  EXPECT_THAT(ledger.failures(),
              testing::ElementsAre(Field(&UntimedRow::name, "Baseline_Double_fp32/2/manual_time")));
  EXPECT_TRUE(ledger.wasInterrupted());
}

TEST(Profiler, ReportsAFailureBesideTheRowsTime) {
  FakeDevice device;
  const Options options = parseOptions({"--benchmark_operators"});
  Ledger ledger(1);
  ledger.record("row", {});
  Profiler(options, device, ledger).profile("row", {[] { throw Error("gone"); }}, false);
  EXPECT_THAT(ledger.failures(), testing::ElementsAre(Field(&UntimedRow::name, "row/profile")));
  EXPECT_NE(ledger.measurements("row"), nullptr);
}

}  // namespace
}  // namespace nvfuser_bench
