#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/rules.h"
#include "utils/capture/replay/witnesses.h"

namespace nvfuser_bench::capture {

namespace {

// The check compares a mask with the baseline's, so it is made once and whole, never in pieces.
rules::Results withMask(const Site& site, const std::function<Value(const Value&)>& function) {
  const Term x = site.first();
  return {Terms::make(x.dims, [=, &region = site.region] {
    const Value operand = region.spread(x);
    region.masks.push_back({x.dims, operand.axes()});
    return function(operand);
  })};
}

}  // namespace

// Kernels compute in fp32, and round only what they store. So a cast between floating types adds
// nothing here, and takes effect where its result is an output or a product's operand.
rules::Results rules::convert(const Site& site) {
  const Term x = site.first();
  require(x.rank() > 0 || !site.has("device"), "it may move a number to another device");
  if (site.result().dtype != c10::kBool) {
    return {x};
  }
  return {site.region.elementwise({x}, [](const Values& v) { return 1 - equal(v[0], 0); })};
}

rules::Results rules::fill(const Site& site) {
  return {site.region.filled(site.first().dims,
                             site.numberOr("fill_value", site.call.name == "ones_like" ? 1 : 0))};
}

rules::Results rules::add(const Site& site) {
  std::vector<Term> operands{site.tensorOrNumber("self"), site.tensorOrNumber("other")};
  if (site.call.name == "rsub") {
    std::swap(operands[0], operands[1]);
  }
  if (const double alpha = site.number("alpha"); alpha != 1) {
    operands[1] = site.region.elementwise({operands[1], site.region.filled({}, alpha)},
                                          [](const Values& v) { return v[0] * v[1]; });
  }
  return {site.region.elementwise(operands, [adds = site.call.name == "add"](const Values& v) {
    return adds ? v[0] + v[1] : v[0] - v[1];
  })};
}

rules::Results rules::divide(const Site& site) {
  require(!site.has("rounding_mode"), "it rounds its quotient");
  return {site.region.elementwise({site.tensorOrNumber("self"), site.tensorOrNumber("other")},
                                  [](const Values& v) { return v[0] / v[1]; })};
}

// An element that equals a bound keeps its whole gradient, of which maximum() would give it half.
rules::Results rules::clamp(const Site& site) {
  Term x = site.first();
  if (site.has("min")) {
    x = site.region.elementwise({x, site.tensorOrNumber("min")},
                                [](const Values& v) { return where(v[1] > v[0], v[1], v[0]); });
  }
  if (site.has("max")) {
    x = site.region.elementwise({x, site.tensorOrNumber("max")},
                                [](const Values& v) { return where(v[0] > v[1], v[1], v[0]); });
  }
  return {x};
}

rules::Results rules::gelu(const Site& site) {
  const auto function =
      site.textOr("approximate", "none") == "tanh" ? ops::geluTanh : nvfuser_bench::gelu;
  return {site.region.elementwise({site.first()}, [=](const Values& v) { return function(v[0]); })};
}

rules::Results rules::relu(const Site& site) { return withMask(site, nvfuser_bench::relu); }

rules::Results rules::dropout(const Site& site) {
  const double p = dropoutOf(site.call);
  require(p >= 0 && p < 1, "it drops every element");
  if (p == 0) {
    return {site.first()};
  }
  return withMask(site, [p](const Value& x) { return nvfuser_bench::dropout(x, p); });
}

rules::Results rules::triangle(const Site& site) {
  const Term x = site.first();
  require(x.rank() >= 2, "its operand is no matrix");
  const Dims sides(x.dims.end() - 2, x.dims.end());
  std::ranges::for_each(sides, [&](Dim side) { site.region.keepSingle(side); });
  return {Terms::make(x.dims, [=, &region = site.region, diagonal = site.number("diagonal"),
                               isLower = site.call.name == "tril"] {
    const Value all = region.spread(x);
    const auto along = [&](Dim side) {
      return region.sizeOf(side) == 1 ? region.constant(0)
                                      : position(all, region.axesOf({side})[0]);
    };
    const Value offset = along(sides[1]) - along(sides[0]);
    return where(isLower ? offset > diagonal : diagonal > offset, 0, all);
  })};
}

}  // namespace nvfuser_bench::capture
