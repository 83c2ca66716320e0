#include <cfloat>

#include "base/algorithms.h"
#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/rules.h"

namespace nvfuser_bench::capture {

namespace {

// Makes a term of `function`, which gets the operand and the axes of `over`.
Term along(const RegionTerms& region, const Term& x, const Dims& over, const Dims& dims,
           const std::function<Value(const Value&, const Axes&)>& function) {
  return Terms::make(dims, [=, &region] {
    const Value operand = region.spread(x, over);
    // Reductions need an axis, even where ATen reduces a single element.
    return region.axesOf(over).empty()
               ? function(broadcast(operand, unionOf(operand.axes(), {kUnitAxis})), {kUnitAxis})
               : function(operand, region.axesOf(over));
  });
}

// The same for a function that keeps its operand's dimensions, as a norm does.
Term normalising(const RegionTerms& region, const Term& x, const Dims& over,
                 const std::function<Value(const Value&, const Axes&)>& function) {
  return along(region, x, over, x.dims, [=](const Value& operand, const Axes& axes) {
    const Value result = function(operand, axes);
    return axes[0] == kUnitAxis ? sum(result, axes) : result;
  });
}

// Reduces the dimensions that the arguments dim and keepdim ask for.
Term reduced(const Site& site, const std::function<Value(const Value&, const Axes&)>& function) {
  const Term x = site.first();
  const auto positions = mapped(site.has("dim") ? site.integers("dim") : Shape(),
                                [&](int64_t each) { return positionIn(each, x.rank()); });
  Dims over;
  Dims kept;
  for (int i = 0; i < x.rank(); ++i) {
    const bool isReduced = positions.empty() || contains(positions, i);
    (isReduced ? over : kept).push_back(x.dims[i]);
    if (isReduced && site.flag("keepdim")) {
      kept.push_back(site.region.add(1));
    }
  }
  return along(site.region, x, over, kept, function);
}

// As in ATen's norms, the root of 0 has the gradient 0.
Value rootOf(const Value& x) { return where(equal(x, 0), 0, sqrt(where(equal(x, 0), 1, x))); }

Dims normalisedDims(const Site& site, const Term& x) {
  const auto count = std::ssize(site.integers("normalized_shape"));
  require(count <= x.rank(), "it normalises more dimensions than there are");
  return {x.dims.end() - count, x.dims.end()};
}

Term standardised(const Site& site, const Term& x, const Dims& over) {
  return normalising(site.region, x, over,
                     [eps = site.number("eps")](const Value& operand, const Axes& axes) {
                       const auto [average, variance] = meanAndVariance(operand, axes);
                       return (operand - average) * rsqrt(variance + eps).named("inverse_std");
                     });
}

// An argument with one value for each index of dimension 1, as an operand that broadcasts to `x`.
Term perChannel(const Site& site, const char* argument, const Term& x) {
  Term values = site.tensor(argument);
  require(x.rank() >= 2 && values.rank() == 1, "it has no channels");
  site.region.unify(values.dims, {x.dims[1]});
  while (values.rank() < x.rank() - 1) {
    values.dims.push_back(site.region.add(1));
  }
  return values;
}

Term times(const Site& site, const Term& a, const Term& b) {
  return site.region.elementwise({a, b}, [](const Values& v) { return v[0] * v[1]; });
}

Term plus(const Site& site, const Term& a, const Term& b) {
  return site.region.elementwise({a, b}, [](const Values& v) { return v[0] + v[1]; });
}

Term withWeightAndBias(const Site& site, Term x, bool isPerChannel) {
  const auto argument = [&](const char* name) {
    return isPerChannel ? perChannel(site, name, x) : site.tensor(name);
  };
  x = site.has("weight") ? times(site, x, argument("weight")) : x;
  return site.has("bias") ? plus(site, x, argument("bias")) : x;
}

// The mean and the variance of a batch, which also move the running ones.
std::pair<Term, Term> statisticsOfBatch(const Site& site, const Term& x) {
  Dims over = x.dims;
  over.erase(over.begin() + 1);
  require(!site.region.leavesOf(over).empty(), "it has a single value for each channel");
  Dims channels{x.dims[1]};
  channels.resize(x.rank() - 1, site.region.add(1));
  std::vector<Term> running;
  if (site.has("running_mean") || site.has("running_var")) {
    running = {perChannel(site, "running_mean", x), perChannel(site, "running_var", x)};
  }
  const auto statistic = [&](int index) {
    return along(site.region, x, over, channels,
                 [=, momentum = site.number("momentum")](const Value& operand, const Axes& axes) {
                   const auto [average, variance] = meanAndVariance(operand, axes);
                   if (!running.empty()) {
                     const Value n = count(operand, axes);
                     const Value old = running[index].value();
                     const Value next = index == 0 ? average : variance * n / (n - 1);
                     update(old, (1 - momentum) * old + momentum * next);
                   }
                   return index == 0 ? average : variance;
                 });
  };
  return {statistic(0), statistic(1)};
}

}  // namespace

rules::Results rules::reduce(const Site& site, Reduction reduction) {
  return {reduced(site, reduction)};
}

rules::Results rules::variance(const Site& site) {
  const double correction = site.numberOr("correction", site.numberOr("unbiased", 1));
  Results results{
      reduced(site, [=, isRoot = site.call.name == "std"](const Value& x, const Axes& axes) {
        const Value n = count(x, axes);
        const Value spread = meanAndVariance(x, axes).variance * (n / (n - correction));
        return isRoot ? rootOf(spread) : spread;
      })};
  if (site.call.name == "var_mean") {
    results.push_back(reduced(
        site, [](const Value& x, const Axes& axes) { return meanAndVariance(x, axes).mean; }));
  }
  return results;
}

rules::Results rules::vectorNorm(const Site& site) {
  const double order = site.number("ord");
  require(order == 1 || order == 2, "its order is neither 1 nor 2");
  return {reduced(site, [=](const Value& x, const Axes& axes) {
    return order == 1 ? sum(abs(x), axes) : rootOf(sum(square(x), axes));
  })};
}

// Returns the weight, and then the norms, which ATen gives only to its own backward pass.
rules::Results rules::weightNorm(const Site& site) {
  const Term direction = site.tensor("v");
  const Term length = site.tensor("g");
  require(length.rank() == direction.rank(), "its lengths have another rank");
  Dims over = direction.dims;
  over.erase(over.begin() + site.position("dim", direction.rank()));
  site.region.unify(length.dims, without(direction.dims, over));
  const Term norms =
      along(site.region, direction, over, length.dims,
            [](const Value& x, const Axes& axes) { return sqrt(sum(square(x), axes)); });
  const Term factor =
      site.region.elementwise({length, norms}, [](const Values& v) { return v[0] / v[1]; });
  return {times(site, direction, factor), norms};
}

rules::Results rules::softmax(const Site& site) {
  const Term x = site.first();
  return {normalising(
      site.region, x, {x.dims[site.position("dim", x.rank())]},
      [isLog = site.call.name.ends_with("log_softmax")](const Value& operand, const Axes& axes) {
        if (!isLog) {
          return nvfuser_bench::softmax(operand, axes);
        }
        const Value shifted = operand - detach(max(operand, axes));
        return shifted - log(sum(exp(shifted), axes));
      })};
}

rules::Results rules::layerNorm(const Site& site) {
  const Term x = site.first();
  return {withWeightAndBias(site, standardised(site, x, normalisedDims(site, x)), false)};
}

rules::Results rules::rmsNorm(const Site& site) {
  const Term x = site.first();
  const Dims over = normalisedDims(site, x);
  const Term inverse =
      along(site.region, x, over, without(x.dims, over),
            [eps = site.numberOr("eps", FLT_EPSILON)](const Value& operand, const Axes& axes) {
              return rsqrt(mean(square(operand), axes) + eps).named("inverse_rms");
            });
  return {withWeightAndBias(site, times(site, x, {x.dims, inverse.expression}), false)};
}

rules::Results rules::groupNorm(const Site& site) {
  RegionTerms& region = site.region;
  const Term x = site.first();
  const int64_t groups = site.integer("num_groups");
  require(x.rank() >= 2 && groups > 0, "it has no groups");
  Dims over(x.dims.begin() + 1, x.dims.end());
  over[0] = region.add(region.sizeOf(x.dims[1]) / groups);
  region.unify({x.dims[1]}, {region.add(groups), over[0]});
  region.wholeDims.push_back(x.dims[1]);
  return {withWeightAndBias(site, standardised(site, x, over), /*isPerChannel=*/true)};
}

// The scale is made first, which leaves one multiply-add for each element.
rules::Results rules::batchNorm(const Site& site) {
  const Term x = site.first();
  require(x.rank() >= 2, "it has no channels");
  const auto [average, variance] =
      site.flag("training")
          ? statisticsOfBatch(site, x)
          : std::pair(perChannel(site, "running_mean", x), perChannel(site, "running_var", x));
  Term scale = site.region.elementwise({variance}, [eps = site.number("eps")](const Values& v) {
    return rsqrt(v[0] + eps).named("inverse_std");
  });
  scale = site.has("weight") ? times(site, perChannel(site, "weight", x), scale) : scale;
  const Term scaled = site.region.elementwise({x, average, scale},
                                              [](const Values& v) { return (v[0] - v[1]) * v[2]; });
  return {site.has("bias") ? plus(site, scaled, perChannel(site, "bias", x)) : scaled};
}

}  // namespace nvfuser_bench::capture
