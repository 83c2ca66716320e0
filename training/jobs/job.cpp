#include "training/jobs/job.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/cpu/description.h"
#include "fusions/compiler/ir/data_type.h"
#include "training/models/bert.h"
#include "training/step/data.h"
#include "utils/cases/filter.h"
#include "utils/cases/sweeps.h"

namespace nvfuser_bench::training {

namespace {

constexpr int64_t kMaxLayers = 1000;
// With --ltc, a CPU's model has at most this many layers by default, to save memory. The lazy
// engine holds the parameters and their moments twice, and each weight's transpose.
constexpr int64_t kLazyCpuLayers = 8;
// A CPU runs fewer steps by default if one step has more flops than this.
constexpr double kLongStepFlops = 1e10;

const ModelEntry& entryNamed(const std::string& name) {
  const auto found = std::ranges::find(catalogue(), name, &ModelEntry::name);
  if (found == catalogue().end()) {
    refuse("--model: there is no '", name, "'. The models are:\n  ",
           join(catalogue(), "\n  ", [](const ModelEntry& entry) { return entry.name; }));
  }
  return *found;
}

std::vector<EngineEntry> enginesOf(const TrainingOptions& options, const Peers& peers) {
  std::vector<EngineEntry> engines;
  for (const auto& [isChosen, engine] :
       {std::pair(!options.skipEager, EngineEntry{"Eager", makeEager}),
        {options.jitScript, {"JIT_Script", makeTorchScript}},
        {options.aotAutograd, {"AOT_Autograd", makeAheadOfTime}},
        {options.ltc, {"LTC", makeLazy}}}) {
    if (isChosen) {
      engines.push_back(engine);
    }
  }
  for (const auto& peer : peers) {
    if (peer->trains) {
      engines.push_back({peer->name.c_str(), makeThroughPeer, peer});
    }
  }
  if (!peers.empty() && !anyOf(peers, std::mem_fn(&Peer::trains))) {
    refuse("--peers: ", peers[0]->name, " does not train, so it has no row of --model");
  }
  if (engines.empty()) {
    refuse("--skip_eager leaves nothing to run; add --jit_script, --aot_autograd or --ltc");
  }
  return engines;
}

void checkSizes(const Job& job) {
  const std::string& name = job.entry->name;
  if (job.entry->make == bertModel && job.sizes.seq > kBertPositions) {
    refuse(name, " has ", kBertPositions, " positions, so seq cannot be ", job.sizes.seq);
  }
  if (job.entry->isDynamic && job.sizes.seq % kLengthStep != 0) {
    refuse(name, " draws multiples of ", kLengthStep, " up to seq, so seq cannot be ",
           job.sizes.seq);
  }
  if (job.sizes.layers > kMaxLayers) {
    refuse(name, " takes at most ", kMaxLayers, " layers, not ", job.sizes.layers);
  }
}

// Without instructions for a 16-bit type, ATen's products are up to a hundred times slower.
bool cpuIsSlowIn(DataType dtype) {
  const compiler::CpuDescription cpu = compiler::describeThisCpu(1);
  switch (dtype) {
    case DataType::Half:
      return !cpu.multipliesHalf;
    case DataType::BFloat16:
      return !cpu.multipliesBFloat16;
    case DataType::Float:
    case DataType::Bool:
    case DataType::Int32:
    case DataType::Int64:
    case DataType::Float8E4M3:
    case DataType::Float8E5M2:
      break;
  }
  return false;
}

void fitToCpu(Job& job, bool withLazy) {
  job.sizes.batch = job.entry->cpuBatch;
  job.sizes.layers = std::min(job.sizes.layers, withLazy ? kLazyCpuLayers : INT64_MAX);
  if (job.model().demand(job.sizes.seq).flops > kLongStepFlops) {
    job.warmupSteps = job.entry->isDynamic ? 8 : 4;
    job.steps = 8;
  }
  if (cpuIsSlowIn(job.precision.input)) {
    job.sizes.batch = ceilDiv(job.sizes.batch, 32);
    job.sizes.seq = 16;
    job.sizes.layers = std::min<int64_t>(job.sizes.layers, 2);
    job.warmupSteps = job.entry->make == bertModel ? 4 : job.warmupSteps;
    job.steps = job.entry->make == bertModel ? 4 : job.steps;
  }
}

Job defaultJob(const ModelEntry& entry, const Options& options, bool onCuda) {
  const TrainingOptions& given = options.training;
  Job job{&entry,
          entry.sizes,
          choosePrecision(given),
          given.accumulationSteps.value_or(entry.accumulationSteps),
          entry.isDynamic ? 30 : 10,
          20,
          given.seed};
  if (!onCuda) {
    fitToCpu(job, given.ltc);
  }
  // Whole accumulation cycles give every step the same share of an update.
  job.steps = roundUp(job.steps, job.accumulationSteps);
  job.warmupSteps = given.warmupSteps.value_or(options.dryRun ? 1 : job.warmupSteps);
  job.steps = given.steps.value_or(options.sampleCount.value_or(job.steps));
  return job;
}

}  // namespace

Shape Job::shape() const {
  ModelSizes own = sizes;
  return mapped(entry->axes, [&](const std::string& axis) { return sizeNamed(own, axis); });
}

std::string Job::family() const {
  const bool isUsual = accumulationSteps == entry->accumulationSteps;
  return concat("Model_", entry->name, isUsual ? "" : concat("_Accum", accumulationSteps), '_',
                precision.name());
}

Shape Job::lengths() const {
  return drawLengths(possibleLengths(sizes.seq, entry->isDynamic), steps, seed);
}

double Job::flops() const {
  const Model built = model();
  double total = 0;
  for (const int64_t length : lengths()) {
    total += built.demand(length).flops;
  }
  return total / steps;
}

double Job::bytes() const {
  double total = 0;
  for (const Parameter& parameter : model().parameters) {
    total += 2 * parameter.elements() * compiler::info(precision.model).bytes;
  }
  return total;
}

std::vector<Job> selectJobs(const Options& options, bool onCuda) {
  if (options.sampleSeconds) {
    refuse("--benchmark_min_time: a model is timed over a count of steps; give --steps=N");
  }
  const Filter accepts = makeFilter(options.filter);
  const Peers peers = makePeers(options.peers, onCuda);
  std::vector<Job> jobs;
  std::vector<std::string> axes;
  std::vector<size_t> arities;
  std::vector<std::string> offered;
  int64_t index = 0;
  for (const std::string& name : options.training.models) {
    const Job usual = defaultJob(entryNamed(name), options, onCuda);
    const std::vector<std::string>& own = usual.entry->axes;
    axes = unionOf(axes, own);
    arities.push_back(own.size());
    for (const Shape& shape : chooseShapes({usual.shape()}, own, options)) {
      Job job = usual;
      for (size_t i = 0; i < shape.size(); ++i) {
        sizeNamed(job.sizes, own[i]) = shape[i];
      }
      checkSizes(job);
      for (const EngineEntry& engine : enginesOf(options.training, peers)) {
        const std::string row =
            concat(engine.name, '_', job.family(), '/', join(shape, "/"), kManualTime);
        offered.insert(offered.end(), {engine.name, name, row});
        if (accepts(row)) {
          ListedRow listed{row, index++, job.family(), own};
          listed.stem =
              job.family().substr(0, job.family().rfind(concat('_', job.precision.name())));
          listed.shape = shape;
          listed.variant = engine.name;
          listed.multipliesMatrices = true;
          listed.isPeer = engine.peer != nullptr;
          job.rows.push_back({engine, listed});
        }
      }
      if (!job.rows.empty()) {
        jobs.push_back(job);
      }
    }
  }
  checkShapeFlagsWereUsed(options, "model", axes, arities);
  if (jobs.empty()) {
    refuse("no row of --model matches --benchmark_filter=", options.filter,
           adviceOnFilter(options.filter, offered));
  }
  return jobs;
}

}  // namespace nvfuser_bench::training
