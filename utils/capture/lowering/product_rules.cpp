#include <cmath>

#include "base/algorithms.h"
#include "utils/capture/lowering/rules.h"
#include "utils/capture/replay/witnesses.h"

namespace nvfuser_bench::capture {

namespace {

// Sums a * b over `depth`, where sizes of 1 may have left no axis to sum over.
Value product(const RegionTerms& region, const Value& a, const Value& b,
              const std::optional<Value>& bias, const Dims& depth, const Dims& dims) {
  const Axes over = region.axesOf(depth);
  const Axes all = region.axesOf(dims);
  const Axes axes = region.orderFor(without(all, without(all, unionOf(a.axes(), b.axes()))));
  if (over.empty()) {
    return bias ? a * b + *bias : a * b;
  }
  if (bias && !bias->axes().empty() && isSubset(bias->axes(), axes)) {
    return matmul(a, b, *bias, axes);
  }
  return bias ? matmul(a, b, axes) + *bias : matmul(a, b, axes);
}

Dims batchOf(const Term& x) { return {x.dims.begin(), x.dims.end() - std::min(2, x.rank())}; }

// torch.matmul, with the depth last in `a`, and in `b` before the columns.
Term multiplied(const Site& site, const Term& a, const Term& b, const std::optional<Term>& bias) {
  RegionTerms& region = site.region;
  require(a.rank() > 0 && b.rank() > 0, "it multiplies a number");
  const Dims depth{a.dims.back()};
  region.unify(depth, {b.dims[std::max(0, b.rank() - 2)]});
  Dims dims = region.align({batchOf(a), batchOf(b)});
  if (a.rank() > 1) {
    dims.push_back(a.dims[a.rank() - 2]);
  }
  if (b.rank() > 1) {
    dims.push_back(b.dims.back());
  }
  if (bias) {
    region.align({dims, bias->dims});
  }
  Term result = Terms::make(dims, [=, &region, dtype = site.resultType()] {
    const auto operand = [&](const Term& x) { return withType(region.spread(x, depth), dtype); };
    return product(region, operand(a), operand(b),
                   bias ? std::optional(bias->value()) : std::nullopt, depth, dims);
  });
  result.expression->isProduct = true;
  return result;
}

// Gives keys or values the dimension `keys`. Where they come from one tensor with the queries,
// their own is the queries' too, and gets a second name.
Term alongKeys(RegionTerms& region, Term x, Dim keys, Dim queries) {
  const Dim own = std::exchange(x.dims[x.rank() - 2], keys);
  if (!region.overlap({own}, {queries})) {
    region.unify({own}, {keys});
    return x;
  }
  require(region.sizeOf(own) == region.sizeOf(keys), "its keys and values differ in number");
  return Terms::make(x.dims, [=, &region] {
    return renamed(region.spread(x, {own}), region.axesOf({own})[0], region.axesOf({keys})[0]);
  });
}

// With grouped queries, the heads of q are those of k times a group.
void matchHeads(const Site& site, const Term& q, const Term& other) {
  RegionTerms& region = site.region;
  Dims batch = batchOf(other);
  if (site.flag("enable_gqa")) {
    require(q.rank() >= 3 && other.rank() >= 3, "it has groups but no heads");
    const Dim heads = q.dims[q.rank() - 3];
    const Dim group = region.add(region.sizeOf(heads) / region.sizeOf(batch.back()));
    region.unify({heads}, {batch.back(), group});
    batch.back() = heads;
  }
  const Dims shared = region.align({batchOf(q), batch});
  require(region.sizesOf(shared) == region.sizesOf(batchOf(q)), "its queries are broadcast");
}

}  // namespace

rules::Results rules::linear(const Site& site) {
  Term weight = site.tensor("weight");
  require(weight.rank() <= 2, "its weight is no matrix");
  std::ranges::reverse(weight.dims);
  return {multiplied(site, site.first(), weight,
                     site.has("bias") ? std::optional(site.tensor("bias")) : std::nullopt)};
}

rules::Results rules::matmul(const Site& site) {
  const auto& arguments = site.call.op.schema().arguments();
  const auto tensor = [&](int index) { return site.tensor(arguments.at(index).name().c_str()); };
  require(!site.has("out_dtype"), "its result has another type");
  if (!site.has("beta")) {
    return {multiplied(site, tensor(0), tensor(1), std::nullopt)};
  }
  const double alpha = site.number("alpha");
  const double beta = site.number("beta");
  if (alpha == 1 && beta == 1) {
    return {multiplied(site, tensor(1), tensor(2), tensor(0))};
  }
  // With a beta of 0, ATen ignores even a NaN in the first operand.
  return {site.region.elementwise(
      {multiplied(site, tensor(1), tensor(2), std::nullopt), tensor(0)},
      [=](const Values& v) { return beta == 0 ? v[0] * alpha : v[0] * alpha + v[1] * beta; })};
}

rules::Results rules::attention(const Site& site) {
  RegionTerms& region = site.region;
  const Term q = site.tensor("query");
  require(q.rank() >= 2 && site.tensor("key").rank() >= 2 && site.tensor("value").rank() >= 2,
          "its operands are no matrices");
  const Dim queries = q.dims[q.rank() - 2];
  const Dim keys = region.add(region.sizeOf(*(site.tensor("key").dims.end() - 2)));
  const bool isCausal = site.flag("is_causal");
  require(region.sizeOf(keys) > 1 && (!isCausal || region.sizeOf(queries) > 1),
          "each query sees a single key");
  region.keepSingle(queries);
  region.keepSingle(keys);
  const Term k = alongKeys(region, site.tensor("key"), keys, queries);
  const Term v = alongKeys(region, site.tensor("value"), keys, queries);
  region.unify({q.dims.back()}, {k.dims.back()});
  matchHeads(site, q, k);
  matchHeads(site, q, v);

  Dims scoreDims = q.dims;
  scoreDims.back() = keys;
  const auto mask = site.has("attn_mask") ? std::optional(site.tensor("attn_mask")) : std::nullopt;
  if (mask) {
    require(region.sizesOf(region.align({scoreDims, mask->dims})) == region.sizesOf(scoreDims),
            "its mask is larger than its scores");
  }
  const bool masksByTruth =
      mask && region.model.tensors[site.call["attn_mask"].tensors[0]].dtype == c10::kBool;
  const double scale = site.numberOr("scale", 1 / std::sqrt(region.sizeOf(q.dims.back())));
  const double p = region.settings.dropsInAttention ? dropoutOf(site.call) : 0;
  Dims dims = q.dims;
  dims.back() = v.dims.back();
  Term result = Terms::make(dims, [=, &region, dtype = site.resultType()] {
    const auto matrix = [&](const Term& x) {
      return withType(region.spread(x, {x.dims.end() - 2, x.dims.end()}), dtype);
    };
    const Axes key = region.axesOf({keys});
    Value logits = product(region, withType(region.spread(q), dtype), matrix(k), std::nullopt,
                           {q.dims.back()}, scoreDims)
                       .named("scores") *
                   scale;
    if (mask) {
      logits = masksByTruth ? where(mask->value(), logits, -INFINITY) : logits + mask->value();
    }
    Value weights =
        maskedSoftmax(isCausal ? causal(logits, region.axesOf({queries})[0], key[0]) : logits, key);
    if (p > 0) {
      region.masks.push_back({scoreDims, weights.axes()});
      weights = nvfuser_bench::dropout(weights, p);
    }
    return product(region, weights, matrix(v), std::nullopt, {keys}, dims).named("context");
  });
  result.expression->isProduct = true;
  return {result};
}

}  // namespace nvfuser_bench::capture
