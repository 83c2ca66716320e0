// The ledger records the outcome of each row: its measurements, or why it failed or was skipped.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/algorithms.h"
#include "fusions/compiler/pipeline/tuning.h"
#include "utils/profile/profile.h"
#include "utils/timing/statistics.h"

namespace nvfuser_bench {

// How many times faster a row is than the fastest baseline of its case, with a 95% interval.
struct Speedup {
  double ratio = 0;
  double low = 0;
  double high = 0;
  std::string baseline{};  // The name of that baseline's row.
};

struct Measurement {
  Statistics time;
  std::string label;
  int64_t bytes = 0;
  double flops = 0;
  double floorSeconds = 0;
  double maxError = 0;
  int64_t peakBytes = 0;
  bool gated = false;
  std::map<std::string, double> furtherCounters{};
  std::vector<compiler::Tuning> tunings{};
  // Empty where no baseline ran. The fastest baseline's own ratio is 1.
  std::optional<Speedup> speedup{};
  // The same over the fastest of the baselines and the peers. Empty for those rows themselves.
  std::optional<Speedup> lead{};
  // Why the time or the speed-up is doubtful, as in "other work took a core". Empty if neither is.
  std::string disturbance{};

  bool isDisturbed() const { return !disturbance.empty(); }
};

inline double medianSeconds(const std::vector<Measurement>& repetitions) {
  return median(mapped(repetitions, [](const Measurement& each) { return each.time.seconds; }));
}

inline bool isDisturbed(const std::vector<Measurement>& repetitions) {
  return anyOf(repetitions, [](const Measurement& each) { return each.isDisturbed(); });
}

// The reason of a row that --resume should run.
constexpr const char* kInterrupted = "interrupted";

// A row that failed or was skipped.
struct UntimedRow {
  std::string name;
  std::string reason;
};

class Ledger {
 public:
  explicit Ledger(int repetitions, bool keepsSamples = false)
      : repetitions_(repetitions), keepsSamples_(keepsSamples) {}

  void record(const std::string& name, Measurement measurement) {
    if (!keepsSamples_) {
      measurement.time.times = std::vector<double>();
    }
    measured_[name].push_back(std::move(measurement));
  }

  void recordProfile(const std::string& name, Profile profile) {
    profiles_[name] = std::move(profile);
  }

  // A failure of this row will say where its code is.
  void noteOrigin(const std::string& name, const std::string& origin) { origins_[name] = origin; }
  // A failure of this row will only skip it. That is for peers, whose faults are not the user's.
  void excuse(const std::string& name) { excused_.insert(name); }

  // These drop a row, with any repetitions that it has. They do nothing if the row has had all its
  // repetitions, or was dropped before.
  void fail(const std::string& name, const std::string& reason) {
    const auto origin = origins_.find(name);
    const bool namesOrigin = origin != origins_.end() && !origin->second.empty();
    drop(name, namesOrigin ? reason + " (the variant at " + origin->second + ')' : reason,
         excused_.contains(name) ? skipped_ : failures_);
  }
  void skip(const std::string& name, const std::string& reason) { drop(name, reason, skipped_); }

  bool isDropped(const std::string& name) const { return dropped_.contains(name); }
  bool hasFailed(const std::string& name) const {
    return anyOf(failures_, [&](const UntimedRow& row) { return row.name == name; });
  }
  bool wasInterrupted() const {
    return anyOf(skipped_, [](const UntimedRow& row) { return row.reason == kInterrupted; });
  }
  bool hasAnyTime() const { return !measured_.empty(); }

  // Returns one measurement for each repetition so far, or null if there is none.
  const std::vector<Measurement>* measurements(const std::string& name) const {
    const auto found = measured_.find(name);
    return found == measured_.end() ? nullptr : &found->second;
  }

  // Returns null if the row was not profiled.
  const Profile* profile(const std::string& name) const {
    const auto found = profiles_.find(name);
    return found == profiles_.end() ? nullptr : &found->second;
  }

  const std::map<std::string, std::vector<Measurement>>& measured() const { return measured_; }
  const std::vector<UntimedRow>& failures() const { return failures_; }
  const std::vector<UntimedRow>& skipped() const { return skipped_; }

 private:
  void drop(const std::string& name, const std::string& reason, std::vector<UntimedRow>& list) {
    const auto* had = measurements(name);
    if ((had == nullptr || std::ssize(*had) < repetitions_) && dropped_.insert(name).second) {
      measured_.erase(name);
      list.push_back({name, reason});
    }
  }

  int repetitions_;
  bool keepsSamples_;
  std::map<std::string, std::vector<Measurement>> measured_;
  std::map<std::string, Profile> profiles_;
  std::map<std::string, std::string> origins_;
  std::set<std::string> excused_;
  std::set<std::string> dropped_;
  std::vector<UntimedRow> failures_;
  std::vector<UntimedRow> skipped_;
};

}  // namespace nvfuser_bench
