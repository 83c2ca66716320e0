#include "utils/capture/lowering/lowering.h"

#include <numeric>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/executor/torch_types.h"

namespace nvfuser_bench::capture {

namespace {

// Names come from ATen's schemas alone, so no text of the file's reaches a kernel.
std::string nameFrom(const std::string& word, size_t number) {
  const std::string plain = word.substr(word.find_first_not_of('_'));
  return concat(plain == "self" ? "x" : plain, number);
}

class Lowerer {
 public:
  Lowerer(const CapturedModel& model, const Subgraph& part, const LoweringSettings& settings)
      : model_(model), part_(part), region_{{}, model, settings} {}

  std::variant<LoweredRegion, Obstacle> run() && {
    try {
      unifyCalls();
      declareInputs();
      for (current_ = 0; current_ < part_.calls.size(); ++current_) {
        for (const TensorId id : call().results) {
          region_.terms.at(id).value();  // In this order, the masks are those of the baseline.
        }
      }
      std::ranges::for_each(part_.outputs, [&](TensorId id) { declareOutput(id); });
      describeForTheCheck();
      return std::move(result_);
    } catch (const Error& error) {
      return Obstacle{current_, error.what()};
    }
  }

 private:
  const Call& call() const { return model_.calls[part_.calls[current_]]; }

  void unifyCalls() {
    require(!part_.inputs.empty(), "it reads no tensor");
    for (const TensorId id : part_.inputs) {
      const auto input = [this, id] { return inputs_.at(id); };
      region_.terms.emplace(id, Terms::make(region_.addAll(model_.tensors[id].sizes), input));
    }
    for (current_ = 0; current_ < part_.calls.size(); ++current_) {
      if (const std::string obstacle = obstacleTo(model_, call()); !obstacle.empty()) {
        refuse(obstacle);
      }
      addResults(ruleFor(call())->lower({region_, call()}));
      region_.requireDistinctAxes(
          mapped(region_.terms, [](const auto& each) { return each.second.dims; }));
    }
    current_ = 0;
  }

  void addResults(const std::vector<Term>& terms) {
    require(terms.size() == call().results.size(), "it has another number of results");
    for (size_t i = 0; i < terms.size(); ++i) {
      const TensorId id = call().results[i];
      require(region_.sizesOf(terms[i].dims) == model_.tensors[id].sizes,
              "its result has other sizes than its operands give");
      const auto detached = [](const Values& v) { return detach(v[0]); };
      const bool stopsGradient = call().isWithoutGradient && model_.tensors[id].isFloating();
      region_.terms.emplace(id,
                            stopsGradient ? region_.elementwise({terms[i]}, detached) : terms[i]);
    }
  }

  Arrangement arrange(const Dims& dims, const Axes& order) const {
    const Dims leaves = region_.leavesOf(dims);
    const Axes axes = region_.axesOf(dims);
    return {mapped(dims, [&](Dim dim) { return region_.axesOf({dim}); }), order,
            mapped(order,
                   [&](const auto& axis) { return region_.sizeOf(leaves[indexOf(axes, axis)]); })};
  }

  // Repeated dimensions, whose stride is 0, come first.
  Arrangement arrange(TensorId id) const {
    const Dims& dims = region_.terms.at(id).dims;
    const Shape& strides = model_.tensors[id].strides;
    std::vector<size_t> order(dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t position) {
      return strides[position] == 0 ? INT64_MAX : strides[position];
    });
    return arrange(dims, region_.axesOf(mapped(order, [&](size_t each) { return dims[each]; })));
  }

  std::string nameOfInput(TensorId id) const {
    for (const CallId user : part_.calls) {
      const Call& each = model_.calls[user];
      for (size_t i = 0; i < each.arguments.size(); ++i) {
        if (contains(each.arguments[i].tensors, id)) {
          return nameFrom(each.op.schema().arguments()[i].name(), inputs_.size());
        }
      }
    }
    return nameFrom("unused", inputs_.size());
  }

  void declareInputs() {
    Axes sized;
    for (const TensorId id : part_.inputs) {
      const Axes& axes = result_.inputs.emplace_back(arrange(id)).axes();
      const DataType dtype = compiler::dataTypeOf(model_.tensors[id].dtype);
      inputs_.emplace(id, result_.fusion.input(nameOfInput(id), dtype, axes));
      sized = unionOf(sized, axes);
    }
    region_.bindTo(inputs_.begin()->second);
    region_.sizedAxis({kUnitAxis, 1});
    for (const Dim leaf : region_.allLeaves()) {
      if (const std::string axis = region_.axesOf({leaf})[0]; !contains(sized, axis)) {
        result_.wholeAxes.push_back(region_.sizedAxis({axis, region_.sizeOf(leaf)}));
      }
    }
    region_.outputOrders = mapped(part_.outputs, [&](TensorId id) { return arrange(id).axes(); });
  }

  // A result is laid out like the inputs, so it needs an order of its own only where one differs.
  bool contradictsAnInput(const Axes& order) const {
    return anyOf(result_.inputs, [&](const Arrangement& input) {
      const Axes& own = input.axes();
      return without(own, without(own, order)) != without(order, without(order, own));
    });
  }

  void declareOutput(TensorId id) {
    const CapturedTensor& tensor = model_.tensors[id];
    current_ = indexOf(part_.calls, tensor.producer);
    require(tensor.producer != kNone, "it returns an input");
    Expression& expression = *region_.terms.at(id).expression;
    const Axes order = result_.outputs.emplace_back(arrange(id)).axes();
    const DataType dtype = compiler::dataTypeOf(tensor.dtype);
    Value value = 0;
    if (!expression.pieceDims.empty()) {
      value = region_.stored(expression, order, dtype);
    } else {
      const bool isInOrder = expression.isProduct && expression.value().axes() == order;
      value = withType(withAxes(expression.value(), order), dtype);
      value = isInOrder || !contradictsAnInput(order) ? value : ops::contiguous(value, order);
    }
    result_.fusion.output(nameFrom(call().name, inputs_.size() + result_.outputs.size() - 1),
                          value);
  }

  void describeForTheCheck() {
    for (const MaskTerm& mask : region_.masks) {
      result_.masks.push_back(arrange(mask.dims, mask.axes));
    }
    for (const auto& [id, term] : region_.terms) {
      result_.tensors.emplace(id, arrange(id));
    }
    result_.wholeAxes = unionOf(result_.wholeAxes, region_.axesOf(region_.wholeDims));
    const std::optional<MeanLoss>& loss = region_.meanLoss;
    if (!loss || part_.outputs != std::vector{loss->loss}) {
      return;
    }
    const Dims rows = region_.leavesOf(loss->rows);
    for (size_t i = 0; i < part_.inputs.size() && !rows.empty(); ++i) {
      if (region_.terms.at(part_.inputs[i]).expression == loss->labels) {
        const Dim longest =
            std::ranges::max(rows, {}, [&](Dim dim) { return region_.sizeOf(dim); });
        result_.mean = {region_.axesOf({longest})[0], i, loss->ignored};
      }
    }
  }

  const CapturedModel& model_;
  const Subgraph& part_;
  RegionTerms region_;
  std::map<TensorId, Value> inputs_;
  size_t current_ = 0;
  LoweredRegion result_;
};

}  // namespace

std::string obstacleTo(const CapturedModel& model, const Call& call) {
  const Rule* rule = ruleFor(call);
  if (rule == nullptr) {
    return "no rule lowers it";
  }
  if (call.isPinned || (!call.written.empty() && call.written[0] != call.operands[0])) {
    return "it uses memory that is changed in place";
  }
  for (const TensorId id : unionOf(call.operands, call.results)) {
    const CapturedTensor& tensor = model.tensors[id];
    if (!contains(
            std::array{c10::kFloat, c10::kHalf, c10::kBFloat16, c10::kBool, c10::kInt, c10::kLong},
            tensor.dtype)) {
      return concat("it uses the type ", tensor.dtype);
    }
    if (tensor.count() == 0) {
      return "it has an empty tensor";
    }
  }
  const CapturedTensor& result = model.tensors[call.results[0]];
  if (result.isConstant && result.dtype == c10::kBool && !model.isView(call)) {
    return "it makes a mask from constants";  // Those stay with the whole numbers that lead to
                                              // them.
  }
  const bool mayGiveIt = result.dtype == c10::kBool ? rule->role <= Role::Comparison
                                                    : result.isFloating() || model.isView(call);
  return mayGiveIt ? "" : "it computes whole numbers";
}

std::variant<LoweredRegion, Obstacle> lower(const CapturedModel& model, const Subgraph& part,
                                            bool dropsInAttention) {
  auto outcome = Lowerer(model, part, {.dropsInAttention = dropsInAttention}).run();
  if (std::holds_alternative<LoweredRegion>(outcome) ||
      !anyOf(part.calls, [&](CallId id) { return model.calls[id].name.starts_with("split"); })) {
    return outcome;
  }
  return Lowerer(model, part, {/*splitsIntoFactors=*/true, dropsInAttention}).run();
}

}  // namespace nvfuser_bench::capture
