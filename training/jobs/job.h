#pragma once

#include "training/engines/engine.h"
#include "training/models/catalogue.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench::training {

struct EngineRow {
  EngineEntry engine;
  ListedRow listed;
};

// A job is one model at one size. It has a row for each engine, and those share weights, batches
// and a reference.
struct Job {
  const ModelEntry* entry;
  ModelSizes sizes;
  Precision precision;
  int64_t accumulationSteps;
  int64_t warmupSteps;
  int64_t steps;
  int64_t seed;
  std::vector<EngineRow> rows{};

  Model model() const { return entry->make(sizes); }
  Shape shape() const;
  // For example Model_bert_model_amp.
  std::string family() const;
  // Returns the sequence length of each timed step.
  Shape lengths() const;
  // Returns the mean flops of a timed step.
  double flops() const;
  // Returns the least that a step must move: each parameter and its gradient.
  double bytes() const;
};

// Refuses unknown models, conflicting flags and sizes that a model cannot have.
std::vector<Job> selectJobs(const Options& options, bool onCuda);

}  // namespace nvfuser_bench::training
