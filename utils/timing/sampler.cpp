#include "utils/timing/sampler.h"

#include <map>

#include "base/algorithms.h"
#include "base/interrupt.h"

namespace nvfuser_bench {

namespace {

constexpr double kCoolingSeconds = 0.05;

class Rounds {
 public:
  Rounds(const std::vector<Contestant>& contestants, Clock& clock)
      : entries_(mapped(contestants, [](const Contestant& each) { return Entry{&each}; })),
        clock_(clock) {}

  std::vector<Series> run() {
    for (size_t round = 0; anyOf(entries_, std::mem_fn(&Entry::isIn)); ++round) {
      std::vector<size_t> waiting;
      for (size_t turn = 0; turn < entries_.size(); ++turn) {
        if (const size_t index = (round + turn) % entries_.size(); entries_[index].isIn) {
          waiting.push_back(index);
        }
      }
      while (!waiting.empty()) {
        takeTurn(entries_[takeNext(waiting)]);
      }
      retireFinished(static_cast<int64_t>(round) + 1);
    }
    return mapped(entries_, std::mem_fn(&Entry::samples));
  }

 private:
  struct Entry {
    const Contestant* contestant;
    Series samples{};
    double seconds = 0;  // The wall-clock time of the samples that were kept.
    double coolingSeconds = 0;
    bool isIn = true;

    const SamplingRule& rule() const { return contestant->rule; }
  };

  // Takes the contestant that has least often followed the last one. A flush does not empty every
  // cache, so a sample's time depends a little on what ran before it, and a fixed cycle would
  // favour the same row each time.
  size_t takeNext(std::vector<size_t>& waiting) {
    const auto next = std::ranges::min_element(waiting, {}, [&](size_t each) {
      return successions_[{last_, each}];
    });
    ++successions_[{last_, *next}];
    last_ = *next;
    waiting.erase(next);
    return last_;
  }

  void takeTurn(Entry& entry) {
    while (true) {
      stopIfInterrupted();
      const double start = clock_.now();
      const std::optional<Sample> sample = entry.contestant->takeSample(std::ssize(entry.samples));
      if (!sample) {
        entry.isIn = false;
        return;
      }
      if (sample->throttled && entry.coolingSeconds < kThrottleRetrySeconds) {
        clock_.sleep(kCoolingSeconds);
        entry.coolingSeconds += clock_.now() - start;
      } else if (sample->isDisturbed() && entry.rule().retakesDisturbed && retakeSecondsLeft_ > 0) {
        retakeSecondsLeft_ -= clock_.now() - start;
      } else {
        const double seconds = clock_.now() - start;
        entry.samples.push_back(*sample);
        entry.seconds += seconds;
        retakeSecondsLeft_ += kRetakeShare * seconds;
        return;
      }
    }
  }

  void retireFinished(int64_t rounds) {
    std::vector<Entry*> pooled;
    double budgetLeft = 0;
    for (Entry& entry : entries_) {
      const double left = entry.rule().budgetSeconds - entry.seconds;
      if (rounds == kMaxSamples) {
        entry.isIn = false;
      } else if (entry.rule().isFixed()) {
        entry.isIn = entry.isIn && (rounds < entry.rule().minSamples || left > 0);
      } else if (entry.isIn) {
        pooled.push_back(&entry);
        budgetLeft += left;
      }
    }
    if (allOf(pooled, [&](const Entry* entry) { return rounds >= entry->rule().minSamples; }) &&
        (budgetLeft <= 0 || areStable(pooled, rounds))) {
      for (Entry* entry : pooled) {
        entry->isIn = false;
      }
    }
  }

  bool areStable(const std::vector<Entry*>& entries, int64_t rounds) {
    if (rounds < nextLook_) {
      return false;
    }
    nextLook_ = rounds + 1 + rounds / 4;  // Each look sorts the samples, so the looks get rarer.
    return allOf(entries, [](const Entry* entry) {
      return summarise(entry->samples).uncertainty <= entry->rule().uncertainty;
    });
  }

  std::vector<Entry> entries_;
  std::map<std::pair<size_t, size_t>, int64_t> successions_;
  size_t last_ = SIZE_MAX;
  Clock& clock_;
  double retakeSecondsLeft_ = kRetakeSeconds;
  int64_t nextLook_ = 0;
};

}  // namespace

std::vector<Series> sampleInRounds(const std::vector<Contestant>& contestants, Clock& clock) {
  return Rounds(contestants, clock).run();
}

Statistics sampleByRule(const std::function<Sample()>& takeSample, const SamplingRule& rule,
                        Clock& clock) {
  return summarise(
      sampleInRounds({{[&](int64_t /*round*/) { return takeSample(); }, rule}}, clock).front());
}

}  // namespace nvfuser_bench
