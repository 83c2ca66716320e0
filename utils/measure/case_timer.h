#pragma once

#include "utils/cases/case.h"
#include "utils/measure/roofline.h"
#include "utils/measure/standings.h"

namespace nvfuser_bench {

struct RunResources;
struct CasePreparation;

// A row that is checked and warm.
struct ReadyRow {
  const Row* row;
  Call call;
  double callSeconds;  // A rough figure, from the warm-up.
};

// Samples the rows of one case, and the roofline's copy, in rounds.
class CaseTimer {
 public:
  CaseTimer(const Case& selected, std::vector<ReadyRow> rows, RunResources& resources,
            CasePreparation& preparation);

  // Returns one repetition of the rows that did not fail in it, with their times and floors.
  std::vector<TimedRow> timeRepetition();

 private:
  SamplingRule ruleFor(const std::string& name) const;
  Sample sample(const Call& call, bool leadsIn, bool hasOwnThreads = false) const;
  Contestant contestantFor(const ReadyRow& ready) const;
  Contestant copyContestant() const;
  std::vector<Series> sampleInBlocks(const std::vector<Contestant>& contestants) const;

  const Case& case_;
  std::vector<ReadyRow> rows_;
  RunResources& resources_;
  CasePreparation& preparation_;
  RooflineCopy copy_;
};

}  // namespace nvfuser_bench
