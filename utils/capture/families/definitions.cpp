#include "utils/capture/families/definitions.h"

#include <set>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/capture/families/region_family.h"
#include "utils/capture/families/region_inputs.h"
#include "utils/capture/families/unfused_family.h"
#include "utils/capture/file/reader.h"
#include "utils/capture/regions/names.h"
#include "utils/results/listed_row.h"

namespace nvfuser_bench::capture {

namespace {

constexpr size_t kMostRegions = 5000;

// The narrowest floating type that enters or leaves, since autocast mixes types.
DataType typeOf(const CapturedModel& model, const Subgraph& part) {
  for (const TensorId id : unionOf(part.outputs, part.inputs)) {
    if (const c10::ScalarType type = model.tensors[id].dtype; type == c10::kHalf) {
      return DataType::Half;
    } else if (type == c10::kBFloat16) {
      return DataType::BFloat16;
    }
  }
  return DataType::Float;
}

// The sizes of the main call's largest tensor, or those of a product's or a look-up's result.
Shape argumentsOf(const CapturedModel& model, const Subgraph& part) {
  const Call& call = mainCallOf(model, part);
  const bool takesWeight = flopsOf(model, call) > 0 || call.name == "embedding";
  const TensorId largest =
      std::ranges::max(takesWeight ? call.results : unionOf(call.results, call.operands), {},
                       [&](TensorId id) { return model.tensors[id].count(); });
  return model.tensors[largest].sizes.empty() ? Shape{1} : model.tensors[largest].sizes;
}

const char* spell(Region::Kind kind) {
  return kind == Region::Kind::Fused     ? "fused"
         : kind == Region::Kind::Library ? "library"
                                         : "unsupported";
}

const char* sourceOfGain(const CapturedModel& model, const Region& region) {
  if (region.kind != Region::Kind::Fused) {
    return "";
  }
  const Subgraph& part = region.instances[0];
  if (ruleFor(mainCallOf(model, part))->role < Role::Product) {
    return RegionEntry::kFusion;
  }
  return part.calls.size() == 1 && flopsOf(model, mainCallOf(model, part)) > 0
             ? RegionEntry::kMatrixKernel
             : RegionEntry::kAttention;
}

// The forward pass, and the backward pass if there is one.
std::vector<Family> familiesOf(const SharedModel& model, const Region& region, c10::Device device) {
  const Subgraph& part = region.instances[0];
  if (!region.lowered) {
    const Family forward = unfusedFamily(model, part, device, /*isBackward=*/false);
    return hasBackwardPass(forward)
               ? std::vector{forward, unfusedFamily(model, part, device, true).backward()}
               : std::vector{forward};
  }
  std::vector<Input> inputs;
  inputs.reserve(part.inputs.size());
  for (size_t i = 0; i < part.inputs.size(); ++i) {
    inputs.push_back(inputOf(model, part, i, region.lowered->inputs[i]));
  }
  const Family forward = fusedFamily(model, part, region.lowered, inputs, inputs.size());
  return hasBackwardPass(forward) ? std::vector{forward, forward.backward()} : std::vector{forward};
}

void addModel(const SharedModel& model, const std::string& workload, bool onCuda,
              CapturedFamilies& all) {
  const std::vector<Region> regions = partition(*model, processorFor(onCuda)).regions;
  if (regions.empty() || regions.size() > kMostRegions) {
    refuse("it has ", regions.size(), " different regions, and must have from 1 to ", kMostRegions);
  }
  const std::vector<std::string> names = namesOf(*model, regions);
  for (size_t i = 0; i < regions.size(); ++i) {
    const Region& region = regions[i];
    const Shape shape = argumentsOf(*model, region.instances[0]);
    for (const Family& family : familiesOf(model, region, onCuda ? c10::kCUDA : c10::kCPU)) {
      const bool isBackward = family.description().isBackward;
      const Definition& definition = all.definitions.emplace_back(
          Definition{concat(workload, '_', names[i], isBackward ? "_BWD" : ""),
                     typeOf(*model, region.instances[0]),
                     family,
                     {shape}});
      const std::string row = concat('_', definition.name(), '/', join(shape, "/"), kManualTime);
      all.entries.push_back({.row = "Baseline" + row,
                             .fusedRow = region.lowered ? "NvFuserScheduler" + row : "",
                             .workload = workload,
                             .region = names[i],
                             .modules = modulesOf(*model, region),
                             .calls = std::ssize(region.instances),
                             .kind = spell(region.kind),
                             .reason = region.reason,
                             .gain = sourceOfGain(*model, region)});
    }
  }
  for (const std::string& note : model->notes) {
    all.notes.push_back(concat(workload, ": ", note));
  }
  all.digests += concat(all.digests.empty() ? "" : " ", workload, ':', model->digest);
}

template <class Work>
auto forFile(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    refuse("--workload=", path, ": ", error.what_without_backtrace());
  } catch (const Error& error) {
    refuse("--workload=", path, ": ", error.what());
  }
}

}  // namespace

CapturedFamilies defineWorkloads(const std::vector<std::string>& paths, bool onCuda) {
  const auto models = mapped(
      paths, [](const auto& path) { return forFile(path, [&] { return readWorkload(path); }); });
  const auto names = mapped(models, [](const SharedModel& model) { return wordsOf(model->name); });
  CapturedFamilies all;
  std::set<std::string> taken;
  for (size_t i = 0; i < paths.size(); ++i) {
    // Two captures of one model are told apart by the names of their files.
    const bool isOwn = !names[i].empty() && std::ranges::count(names, names[i]) == 1;
    const std::string name = isOwn ? names[i] : wordsOf(std::filesystem::path(paths[i]).stem());
    forFile(paths[i], [&] {
      if (name.empty() || !taken.insert(name).second) {
        refuse("its rows need a name of their own; capture it with --name");
      }
      addModel(models[i], name, onCuda, all);
    });
  }
  return all;
}

}  // namespace nvfuser_bench::capture
