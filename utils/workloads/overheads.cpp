// The workload of --overheads: it times the host's cost of a call, and the compilation of each
// family's kernels.
#include "base/errors.h"
#include "fusions/compiler/cuda/nvrtc.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/cases/filter.h"
#include "utils/cases/selection.h"
#include "utils/measure/compile_timer.h"
#include "utils/measure/row_error_handler.h"
#include "utils/operation/binding.h"
#include "utils/operation/input_pool.h"
#include "utils/workloads/workload.h"

namespace nvfuser_bench {

namespace {

constexpr int64_t kHostCalls = 1000;
// The least size at which a variance is defined. A kernel this small takes almost no time, which
// leaves the host's cost.
constexpr int64_t kTinySize = 2;

struct OverheadRow {
  enum class Kind { HostCall, Compile, CompileForSm90 };

  Kind kind;
  Case selected;
  ListedRow listed;
};

bool isRefused(const Case& selected) {
  try {
    selected.extents();
    return false;
  } catch (const std::exception&) {
    return true;
  }
}

// A family may refuse the tiny size, as a group norm does for its 32 groups. Then each argument in
// turn gets the least power of two that the family takes.
Case tinyFormOf(const Case& selected) {
  Case tiny = selected;
  std::ranges::fill(tiny.shape, kTinySize);
  if (!selected.fault.empty() || !isRefused(tiny)) {
    return tiny;
  }
  tiny.shape = selected.shape;
  for (size_t i = tiny.shape.size(); i-- > 0;) {
    int64_t& size = tiny.shape[i];
    for (size = kTinySize; size < selected.shape[i] && isRefused(tiny);) {
      size *= 2;
    }
    size = std::min(size, selected.shape[i]);
  }
  return tiny;
}

class OverheadTimer {
 public:
  OverheadTimer(Device& device, const Options& options, Ledger& ledger)
      : device_(device), options_(options), ledger_(ledger) {}

  void measure(const OverheadRow& row) {
    errorHandler_.run({row.listed.name}, [&] {
      const bool compiles = row.kind != OverheadRow::Kind::HostCall;
      ledger_.record(row.listed.name, compiles ? timeCompiling(row) : timeCalls(row.selected));
    });
  }

 private:
  Measurement timeCalls(const Case& tiny) {
    FusedVariant fused(*tiny.operation, device_.backend());
    const Binding binding = fused.bind(inputPool_.make(*tiny.operation, tiny.inputs()));
    const auto takeSample = [&] {
      Sample sample = device_.time([&] { binding.call(); }, {.coldCache = false});
      sample.seconds = sample.hostSeconds;
      return sample;
    };
    takeSample();
    Clock clock;
    const auto rule = SamplingRule::exactly(options_.sampleCount.value_or(kHostCalls));
    return {sampleByRule(takeSample, rule, clock), fused.label()};
  }

  Measurement timeCompiling(const OverheadRow& row) {
    const compiler::Target target = row.kind == OverheadRow::Kind::Compile
                                        ? device_.backend().target()
                                        : compiler::describeArchitecture("sm_90");
    const compiler::Plan plan = planCase(row.selected, target);
    const auto samples = mapped(plan.generatedKernels(), [&](const compiler::KernelPlan& kernel) {
      return compileTimer_.time(kernel, target);
    });
    return {summarise(samples), plan.label()};
  }

  Device& device_;
  const Options& options_;
  Ledger& ledger_;
  RowErrorHandler errorHandler_{device_, ledger_};
  InputPool inputPool_{compiler::deviceOf(device_.backend())};
  CompileTimer compileTimer_;
};

class OverheadWorkload final : public Workload {
 public:
  OverheadWorkload(const Options& options, bool onCuda) : options_(options), onCuda_(onCuda) {
    Options fusedRows = options;
    fusedRows.filter = "^NvFuserScheduler_";
    const Definition* last = nullptr;
    for (const Case& selected : selectCases(definitions_, fusedRows, onCuda)) {
      const bool isFirst = std::exchange(last, selected.definition) != selected.definition;
      if (isFirst) {
        add("HostCall", OverheadRow::Kind::HostCall, tinyFormOf(selected));
      }
      if (isFirst || selected.namedByUser) {
        add("Compile", OverheadRow::Kind::Compile, selected);
        if (!onCuda && compiler::hasNvrtc()) {
          add("CompileSm90", OverheadRow::Kind::CompileForSm90, selected);
        }
      }
    }
    if (rows_.empty()) {
      refuse("no row of --overheads matches --benchmark_filter=", options.filter,
             adviceOnFilter(options.filter, namesToSuggest(definitions_, {"HostCall_", "Compile_",
                                                                          "CompileSm90_"})));
    }
  }

  std::vector<ListedRow> rows() const override {
    return mapped(rows_, std::mem_fn(&OverheadRow::listed));
  }

  void dropFinished(const EarlierRun& earlier) override {
    std::erase_if(rows_, [&](const auto& row) { return earlier.isFinished(row.listed.name); });
  }

  void admit(int64_t /*freeBytes*/, Ledger& ledger) override {
    std::erase_if(rows_, [&](const OverheadRow& row) {
      if (!row.selected.fault.empty()) {
        ledger.fail(row.listed.name, row.selected.fault);
        return true;
      }
      try {
        const bool onGpu = onCuda_ || row.kind == OverheadRow::Kind::CompileForSm90;
        const compiler::Target target =
            onGpu ? compiler::Target(compiler::describeArchitecture("sm_90"))
                  : compiler::describeThisCpu(1);
        if (planCase(row.selected, target).generatedKernels().empty()) {
          ledger.skip(row.listed.name, "it has no generated kernel");
        }
      } catch (const Error& error) {
        ledger.skip(row.listed.name, concat("invalid shape: ", error.what()));
      }
      return ledger.isDropped(row.listed.name);
    });
  }

  double weightOf(size_t /*row*/) const override { return 1; }

  std::function<void(size_t)> start(Device& device, Ledger& ledger,
                                    Profiler& /*profiler*/) override {
    const auto timer = std::make_shared<OverheadTimer>(device, options_, ledger);
    return [this, timer](size_t row) { timer->measure(rows_[row]); };
  }

 private:
  void add(const char* variant, OverheadRow::Kind kind, const Case& selected) {
    const std::string name = concat(variant, '_', selected.name(), kManualTime);
    if (!accepts_(name)) {
      return;
    }
    ListedRow listed = selected.listed({name, Row::Kind::User, variant});
    listed.index = std::ssize(rows_);
    listed.unit.reset();
    rows_.push_back({kind, selected, listed});
  }

  const Options& options_;
  bool onCuda_;
  Filter accepts_ = makeFilter(options_.filter);
  std::vector<Definition> definitions_ = Registry::global().resolve();
  std::vector<OverheadRow> rows_;
};

}  // namespace

std::unique_ptr<Workload> selectOverheads(const Options& options, bool onCuda) {
  return std::make_unique<OverheadWorkload>(options, onCuda);
}

}  // namespace nvfuser_bench
