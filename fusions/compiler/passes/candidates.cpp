#include "fusions/compiler/passes/candidates.h"

#include <set>

#include "fusions/compiler/support/text.h"

namespace nvfuser_bench::compiler {

namespace {

// Caches that hold less or more than they say, a thread that is not worth waking, and the library's
// product for ours.
std::vector<Target> neighboursOf(const CpuDescription& cpu) {
  std::vector<CpuDescription> all(6, cpu);
  all[1].coreCacheBytes /= 4;
  all[2].coreCacheBytes *= 4;
  all[3].sharedCacheBytes = cpu.coreCacheBytes;
  all[4].threads = 1;
  all[5].multipliesBFloat16Pairs = false;
  return {all.begin(), all.end()};
}

// Slices that are read again in place of being held, and more or fewer blocks. No kernel needs its
// blocks to run at once, apart from those of a cluster.
std::vector<Target> neighboursOf(const GpuDescription& gpu) {
  std::vector<GpuDescription> all(5, gpu);
  all[1].clusterCoverage.clear();
  all[2].sharedBytes /= 2;
  all[3].multiprocessors *= 2;
  all[4].multiprocessors = std::max(gpu.multiprocessors / 4, 1);
  return {all.begin(), all.end()};
}

}  // namespace

std::vector<Plan> candidatePlans(const Programs& programs, const std::vector<Layout>& inputs,
                                 const Target& target) {
  std::vector<Plan> plans;
  std::set<std::string> known;
  for (const Target& each : std::visit([](const auto& own) { return neighboursOf(own); }, target)) {
    if (Plan candidate = plan(programs, inputs, each);
        known.insert(fingerprint(candidate)).second) {
      plans.push_back(std::move(candidate));
    }
  }
  return plans;
}

std::string fingerprint(const Plan& plan) {
  const auto ofLayout = [](const Layout& each) {
    return concat(join(each.sizes, ","), '/', join(each.strides, ","));
  };
  const auto ofLaunch = [](const Launch& each) {
    const runtime::Tiling& tiling = each.tiling;
    return join(Sizes{each.blocks, tiling.splits, tiling.splitLength, tiling.tileWidth,
                      tiling.stepLength, tiling.parts},
                ",");
  };
  return join(plan.buffers, " ", ofLayout) + join(plan.kernels, "\n", [&](const KernelPlan& each) {
           return each.source + join(each.schedule.launches, " ", ofLaunch);
         });
}

}  // namespace nvfuser_bench::compiler
