#pragma once

#include "training/engines/engine.h"
#include "training/models/catalogue.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench::training {

struct EngineRow {
  EngineEntry engine;
  ListedRow listed;
};

// One model at one size. Its rows share weights, batches and a check.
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
  // Of the timed steps.
  Shape lengths() const;
  // The mean over those steps.
  double flops() const;
  // What a step moves at the least: each parameter, and its gradient.
  double bytes() const;
};

// Refuses unknown models, conflicting flags and sizes that a model cannot have.
std::vector<Job> selectJobs(const Options& options, bool onCuda);

}  // namespace nvfuser_bench::training
