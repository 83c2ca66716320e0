#include "tests/support/random_graph.h"

#include <numeric>
#include <random>

#include "base/algorithms.h"
#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"
#include "tests/support/kernel_test.h"

namespace nvfuser_bench {

namespace {

constexpr int64_t kMaxElements = 40'000;

class GraphDrawer {
 public:
  // Odd seeds also draw the operators of ops.h.
  explicit GraphDrawer(uint64_t seed) : random_(seed), drawsOps_(seed % 2 == 1) { reseed(seed); }

  RandomGraph draw() && {
    drawAxes();
    addInput(axes_, floatingType());
    for (int more = below(3); more > 0; --more) {
      addInput(someOf(axes_, 0), chance(6) ? DataType::Bool : floatingType());
    }
    values_.push_back(values_[0]);
    for (int steps = 1 + below(5); steps > 0; --steps) {
      const Value x = chance(4) ? pick(values_) : values_.back();
      if (drawsOps_ && chance(2)) {
        values_.push_back(x.axes().empty() || chance(4) ? function(x)
                          : chance(2)                   ? indexed(x)
                                                        : reshaped(x));
        continue;
      }
      values_.push_back(x.axes().empty() || !chance(2) ? pointwise(x)
                        : chance(4)                    ? productOrView(x)
                                                       : reduction(x));
    }
    // Either form of the output depends on the first input, so that the graph has a gradient.
    fusion_.output("y", cast(chance(2) ? values_.back() * values_[0]
                                       : values_.back() * 1.5 + sum(values_[0], axes_) * 1e-3,
                             floatingType()));
    if (chance(3)) {
      fusion_.output("z", pick(values_));
    }
    return {compiler::GraphAccess::graph(fusion_), inputs_};
  }

 private:
  int below(size_t limit) { return static_cast<int>(random_() % limit); }
  bool chance(int oneIn) { return below(oneIn) == 0; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  DataType floatingType() {
    return pick<DataType>({DataType::Float, DataType::Half, DataType::BFloat16});
  }

  DataType eightBitType() { return chance(2) ? DataType::Float8E4M3 : DataType::Float8E5M2; }

  Axes someOf(Axes axes, size_t least) {
    std::shuffle(axes.begin(), axes.end(), random_);
    axes.resize(least + below(axes.size() + 1 - least));
    return axes;
  }

  void drawAxes() {
    int64_t elements = 1;
    for (int rank = 1 + below(4); rank > 0; --rank) {
      const auto wanted =
          pick<int64_t>({1, 2, 3, 4, 7, 8, 16, 24, 33, 49, 64, 100, 256, 1000, 5003, 20'000});
      axes_.push_back(concat("axis", rank));
      sizes_[axes_.back()] = std::min(wanted, kMaxElements / elements);
      elements *= sizes_[axes_.back()];
    }
    std::shuffle(axes_.begin(), axes_.end(), random_);
  }

  // An input with a random layout: dense, transposed, sliced, offset or expanded. Integers lie
  // below `end`.
  Value drawInput(const Axes& axes, DataType dtype, int64_t end = 0) {
    std::vector<int> order(axes.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (chance(3)) {
      std::shuffle(order.begin(), order.end(), random_);
    }
    Shape sizes(axes.size());
    Shape strides(axes.size());
    int64_t span = chance(8) ? 2 : 1;
    for (const int dimension : order) {
      sizes[dimension] = sizes_.at(axes[dimension]);
      strides[dimension] = chance(20) ? 0 : span;
      span *= sizes[dimension] + (chance(8) ? 1 : 0);
    }
    const int offset = chance(8) ? 1 : 0;
    const at::Tensor all = compiler::isInteger(dtype) ? randomIndices({offset + span}, end, dtype)
                                                      : randomTensor({offset + span}, dtype);
    inputs_.push_back(all.as_strided(sizes, strides, offset));
    return fusion_.input(concat("in", inputs_.size()), dtype, axes);
  }

  void addInput(const Axes& axes, DataType dtype) {
    values_.push_back(drawInput(axes, dtype));
    inputValues_.push_back(values_.back());
  }

  // Applies a random pointwise operator. Each keeps its result finite and well within the range of
  // fp16.
  Value pointwise(const Value& x) {
    const Value other = pick(values_);
    const Value input = pick(inputValues_);
    const std::vector<std::function<Value()>> operators{
        [&] { return x + other; },
        [&] { return x - 0.5 * other; },
        [&] { return x * other; },
        [&] { return x / (square(other) + 1); },
        [&] { return -x * other + input; },
        [&] { return sqrt(abs(x) + 1); },
        [&] { return rsqrt(square(x) + 0.5); },
        [&] { return exp(tanh(x)); },
        [&] { return log(square(x) + 2); },
        [&] { return maximum(x, other); },
        [&] { return where(input > 0.25, x, other); },
        [&] { return x * detach(other); },
        [&] { return x + cast(input, floatingType()); },
        [&] { return broadcast(x, unionOf(someOf(axes_, 0), x.axes())); },
        [&] { return gelu(x); },
        [&] { return sigmoid(x); },
        [&] { return relu(x); },
        [&] { return dropout(x, 0.25); },
    };
    return pick(operators)();
  }

  Value reduction(const Value& x) {
    const Axes over = someOf(x.axes(), 1);
    const auto normalised = [&] {
      const auto [average, variance] = meanAndVariance(x, over);
      return (x - average) * rsqrt(variance + 0.1);
    };
    const std::vector<std::function<Value()>> operators{
        [&] { return sum(x, over) * rsqrt(count(x, over)); },
        [&] { return mean(x, over); },
        [&] { return max(x, over); },
        [&] { return meanAndVariance(x, over).variance; },
        [&] { return softmax(x, over); },
        normalised,
        [&] {
          addInput(over, floatingType());
          return normalised() * values_.back();
        },
    };
    return pick(operators)();
  }

  // Applies a random product or view. Products are in float32, since the rounding of a 16-bit
  // operand would show in a float32 result.
  Value productOrView(const Value& x) {
    const Axes over = someOf(x.axes(), 1);
    const int64_t size = sizes_.at(over[0]);
    if (size <= 4 && chance(2)) {
      return pick(unbind(x, over[0], static_cast<int>(size)));
    }
    if (size <= 100 && chance(3)) {
      const std::string other = concat("other", values_.size());
      const Value scores = tanh(x) * tanh(renamed(x, over[0], other));
      return mean(where(position(scores, other) > position(scores, over[0]), 0, scores), {other});
    }
    addInput(unionOf(someOf(axes_, 0), over), DataType::Float);
    Axes result = without(unionOf(x.axes(), values_.back().axes()), over);
    std::shuffle(result.begin(), result.end(), random_);
    return matmul(cast(x, DataType::Float), values_.back(), result) * rsqrt(count(x, over));
  }

  Value function(const Value& x) {
    const Value other = pick(values_);
    const std::vector<std::function<Value()>> operators{
        [&] { return ops::sin(x); },
        [&] { return ops::cos(x); },
        [&] { return ops::erf(x); },
        [&] { return ops::pow(abs(x) + 1, tanh(other)); },
        [&] { return ops::minimum(x, other); },
        [&] { return ops::silu(x); },
        [&] { return ops::geluTanh(x); },
        [&] { return x + cast(pick(inputValues_), eightBitType()); },
        [&] { return x * drawInput(someOf(axes_, 0), eightBitType()); },
        [&] { return x.axes().empty() ? x : ops::logSumExp(x, someOf(x.axes(), 1)); },
    };
    return pick(operators)();
  }

  // Applies an operator on integers. The result has no axis that `x` lacks.
  Value indexed(const Value& x) {
    const std::string axis = pick(x.axes());
    const int64_t size = sizes_.at(axis);
    const Axes others = without(x.axes(), {axis});
    const auto integers = [&](const Axes& axes, int64_t end) {
      return drawInput(axes, chance(2) ? DataType::Int32 : DataType::Int64, end);
    };
    // Indices with an axis of their own, which is as long as `axis`.
    const std::string own = concat("own", values_.size());
    sizes_[own] = size;
    const auto indices = [&] { return integers(unionOf(someOf(others, 0), {own}), size); };
    const std::optional<int64_t> ignored = chance(3) ? std::optional(1 - below(3)) : std::nullopt;
    const std::vector<std::function<Value()>> operators{
        [&] { return renamed(ops::gather(x, axis, indices(), ignored), own, axis); },
        [&] { return mean(tanh(ops::gather(x, axis, indices())), {own}); },
        [&] { return ops::gather(x, axis, integers(someOf(others, 0), size), ignored); },
        [&] {
          return ops::scatterAdd(tanh(renamed(x, axis, own)), {own}, indices(), axis, ignored) *
                 0.1;
        },
        [&] {
          return maskedSoftmax(ops::padded(x, axis, integers(someOf(others, 0), size + 1)), {axis});
        },
        [&] { return where(integers(someOf(axes_, 0), 3) > integers(others, 3), x, 0.5 * x); },
        [&] { return others.empty() ? x : ops::crossEntropy(x, axis, integers(others, size)); },
    };
    return pick(operators)();
  }

  // Takes an axis apart, works on the parts, and joins them in another order. The result has the
  // axes of `x`, so that it can meet any other value.
  Value reshaped(const Value& x) {
    const std::string axis = pick(x.axes());
    const int64_t size = sizes_.at(axis);
    const std::string first = concat("first", values_.size());
    const std::string second = concat("second", values_.size());
    if (chance(5)) {
      return ops::contiguous(x, someOf(x.axes(), x.axes().size()));
    }
    if (chance(4)) {
      return mean(square(ops::stack({x * 0.5, tanh(x)}, first)), {first});
    }
    if (chance(2)) {
      const auto factor = std::gcd(size, pick<int64_t>({2, 7, 12, 32, 100}));
      const Value parts = ops::splitAxis(x, axis, {{first, factor}, second});
      return ops::mergeAxes(
          chance(2) ? parts : parts * softmax(parts, {chance(2) ? first : second}),
          someOf({first, second}, 2), axis);
    }
    const auto pieces = ops::slices(x, axis, {{first, below(size + 1)}, second});
    return ops::concatenate({pieces[1] * 0.5, tanh(pieces[0])}, {second, first}, axis);
  }

  std::mt19937_64 random_;
  bool drawsOps_;
  Fusion fusion_;
  Axes axes_;
  std::map<std::string, int64_t> sizes_;
  Tensors inputs_;
  std::vector<Value> inputValues_;  // exact, so that a comparison or a rounding cannot differ
  std::vector<Value> values_;
};

}  // namespace

RandomGraph drawGraph(uint64_t seed) { return GraphDrawer(seed).draw(); }

}  // namespace nvfuser_bench
