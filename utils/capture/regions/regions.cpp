#include "utils/capture/regions/regions.h"

#include <unordered_map>

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/cpu/tiled_scheduler.h"
#include "fusions/compiler/executor/cpu_backend.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/capture/regions/grouping.h"

namespace nvfuser_bench::capture {

namespace {

bool isConvolution(const Call& call) { return call.name.starts_with("conv"); }

bool isProduct(const Call& call) {
  return (ruleFor(call) != nullptr && ruleFor(call)->role == Role::Product) ||
         call.hasName({"mv", "addmv", "dot", "_grouped_mm"});
}

// All that two groups must share to be one region: their calls and tensors, but no name.
std::string signatureOf(const CapturedModel& model, const Subgraph& part) {
  std::ostringstream text;
  std::vector<TensorId> seen;
  const auto describe = [&](TensorId id) {
    const CapturedTensor& tensor = model.tensors[id];
    seen.push_back(id);
    text << tensor.dtype << tensor.needsGradient << tensor.isConstant << (tensor.base == id)
         << contains(part.outputs, id);
    for (size_t i = 0; i < tensor.sizes.size(); ++i) {
      text << ' ' << tensor.sizes[i] << ':' << (tensor.sizes[i] > 1 ? tensor.strides[i] : 0);
    }
    text << ';';
  };
  for (const TensorId id : part.inputs) {
    describe(id);
  }
  for (const CallId id : part.calls) {
    const Call& call = model.calls[id];
    text << call.op.operator_name() << call.isPinned << call.isWithoutGradient;
    for (const auto& [kind, value, tensors] : call.arguments) {
      text << '(' << (value.isTensor() ? c10::IValue(value.toTensor().item()) : value)
           << join(tensors, ",", [&](TensorId each) { return indexOf(seen, each); }) << ')';
    }
    std::ranges::for_each(call.results, describe);
  }
  return text.str();
}

class Partitioner {
 public:
  Partitioner(const CapturedModel& model, const std::optional<compiler::CpuDescription>& cpu)
      : model_(model), cpu_(cpu) {}

  Partition run() && {
    std::ranges::for_each(groupCalls(model_), [&](const Group& group) { addTrimmed(group); });
    Partition result;
    std::map<const Outcome*, int> numbers;
    const auto groups = mapped(placed_, [](const Placed& each) { return each.part.calls; });
    for (const size_t index : orderOfRunning(model_, groups)) {
      const auto& [part, outcome] = placed_[index];
      Step& step = result.steps.emplace_back(Step{part});
      if (outcome != nullptr) {
        const auto [known, isNew] = numbers.emplace(outcome, result.regions.size());
        if (isNew) {
          result.regions.push_back(std::get<Region>(*outcome));
        }
        result.regions[step.region = known->second].instances.push_back(part);
      }
    }
    return result;
  }

 private:
  // A region without its instances, or the position at which the group must be cut.
  using Outcome = std::variant<Region, size_t>;

  struct Placed {
    Subgraph part;
    const Outcome* outcome;
  };

  void addTrimmed(const Group& group) {
    std::ranges::for_each(withoutBorderViews(model_, group), [&](const Group& each) { add(each); });
  }

  bool costsNothing(const Call& call) const {
    const bool onlyReorders = ruleFor(call) != nullptr && ruleFor(call)->role == Role::Layout;
    const auto getsGradient = [&](TensorId id) {
      const CapturedTensor& view = model_.tensors[id];
      return view.needsGradient && (view.isOutput || !view.users.empty());
    };
    return model_.isView(call) && (onlyReorders || !anyOf(call.results, getsGradient));
  }

  void add(const Group& group) {
    const Subgraph part = subgraphOf(model_, group);
    if (group.size() == 1 && costsNothing(model_.calls[group[0]])) {
      placed_.push_back({part, nullptr});
      return;
    }
    const std::string signature = signatureOf(model_, part);
    if (!outcomes_.contains(signature)) {
      outcomes_.emplace(signature, classify(part));
    }
    const Outcome& outcome = outcomes_.at(signature);
    if (const size_t* cut = std::get_if<size_t>(&outcome)) {
      const auto middle = group.begin() + static_cast<int64_t>(*cut);
      addTrimmed({group.begin(), middle});
      addTrimmed({middle, group.end()});
    } else {
      placed_.push_back({part, &outcome});
    }
  }

  bool isFasterThanLibrary(const Call& call) const {
    const CapturedTensor& result = model_.tensors[call.results[0]];
    const int64_t rows = result.sizes.empty() ? 1 : result.count() / result.sizes.back();
    return cpu_ && compiler::outrunsLibrary(compiler::dataTypeOf(result.dtype), rows,
                                            flopsOf(model_, call), *cpu_);
  }

  Region unsupported(const Subgraph& part, const std::string& obstacle) const {
    std::vector<std::string> names;
    for (const CallId id : part.calls) {
      if (part.calls.size() == 1 || !model_.isView(model_.calls[id])) {
        appendUnique(names, model_.calls[id].fullName());
      }
    }
    return {Region::Kind::Unsupported, concat(join(names, ", "), ": ", obstacle)};
  }

  Outcome classify(const Subgraph& part) const {
    const Call& first = model_.calls[part.calls[0]];
    const bool isAlone = part.calls.size() == 1;
    if (isAlone && model_.isView(first)) {
      return Region{Region::Kind::Library, "a view, whose gradient is a copy"};
    }
    if (isAlone && isConvolution(first)) {
      return Region{Region::Kind::Library};
    }
    const std::string obstacle = obstacleTo(model_, first);
    if (!obstacle.empty() && !isProduct(first)) {
      return unsupported(part, isAlone ? obstacle : "they make masks, positions or constants");
    }
    auto lowered = lower(model_, part);
    const Obstacle* found = std::get_if<Obstacle>(&lowered);
    if (isAlone && isProduct(first) && (found != nullptr || !isFasterThanLibrary(first))) {
      return Region{Region::Kind::Library};
    }
    if (found == nullptr) {
      return Region{
          .lowered = std::make_shared<LoweredRegion>(std::get<LoweredRegion>(std::move(lowered)))};
    }
    return isAlone ? Outcome(unsupported(part, found->reason)) : std::max<size_t>(found->call, 1);
  }

  const CapturedModel& model_;
  std::optional<compiler::CpuDescription> cpu_;
  std::unordered_map<std::string, Outcome> outcomes_;
  std::vector<Placed> placed_;
};

}  // namespace

Partition partition(const CapturedModel& model,
                    const std::optional<compiler::CpuDescription>& cpu) {
  return Partitioner(model, cpu).run();
}

std::optional<compiler::CpuDescription> processorFor(bool onCuda) {
  return onCuda
             ? std::nullopt
             : std::optional(std::get<compiler::CpuDescription>(compiler::CpuBackend().target()));
}

double flopsOf(const CapturedModel& model, const Call& call) {
  const auto count = [&](TensorId id) { return static_cast<double>(model.tensors[id].count()); };
  const auto operand = [&](size_t argument) {
    const std::vector<TensorId>& tensors = call.arguments.at(argument).tensors;
    return tensors.empty() ? call.results[0] : tensors[0];
  };
  if (isConvolution(call)) {
    // Each element of the result, or of a transposed one's operand, meets one slice of the weight.
    const Shape& weight = model.tensors[operand(1)].sizes;
    const double slices = weight.empty() ? 1 : std::max(1.0, static_cast<double>(weight[0]));
    const bool isTransposed = call.name.starts_with("conv_transpose");
    return 2 * count(isTransposed ? operand(0) : call.results[0]) * count(operand(1)) / slices;
  }
  if (!isProduct(call)) {
    return 0;
  }
  const Shape& left = model.tensors[operand(call.find("beta") != nullptr ? 1 : 0)].sizes;
  return left.empty() ? 0 : 2 * count(call.results[0]) * static_cast<double>(left.back());
}

}  // namespace nvfuser_bench::capture
