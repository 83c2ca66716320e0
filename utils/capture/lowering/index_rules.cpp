#include <ATen/core/Reduction.h>

#include "base/algorithms.h"
#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/rules.h"

namespace nvfuser_bench::capture {

namespace {

// Looks `indices` up along `searched`, which is one of the table's dimensions.
Term lookedUp(RegionTerms& region, const Term& table, Dim searched, const Term& indices,
              const Dims& dims, std::optional<int64_t> ignored = std::nullopt) {
  region.keepSingle(searched);
  return Terms::make(dims, [=, &region] {
    const Value all = region.spread(table, {searched});
    if (region.sizeOf(searched) == 1) {
      const Value row = broadcast(all, unionOf({kUnitAxis}, all.axes()));
      return ops::gather(row, kUnitAxis, indices.value(), ignored);
    }
    return ops::gather(all, region.axesOf({searched})[0], indices.value(), ignored);
  });
}

}  // namespace

rules::Results rules::embedding(const Site& site) {
  require(!site.flag("scale_grad_by_freq") && !site.flag("sparse"), "its gradient is no plain sum");
  const Term table = site.tensor("weight");
  const Term indices = site.tensor("indices");
  require(table.rank() == 2, "its table is no matrix");
  Dims dims = indices.dims;
  dims.push_back(table.dims[1]);
  const Term rows = lookedUp(site.region, table, table.dims[0], indices, dims);
  const double padding = site.number("padding_idx");
  if (padding < 0) {
    return {rows};
  }
  // The padding's row gets no gradient.
  return {Terms::make(dims, [=] {
    return where(equal(indices.value(), padding), detach(rows.value()), rows.value());
  })};
}

rules::Results rules::gather(const Site& site) {
  const Term table = site.first();
  const Term indices = site.tensor("index");
  const int position = site.position("dim", table.rank());
  const bool isElementwise = site.call.name == "gather";
  require(indices.rank() == (isElementwise ? table.rank() : 1), "its indices have another rank");
  Dims dims = table.dims;
  dims[position] = indices.dims[isElementwise ? position : 0];
  if (isElementwise) {
    for (int i = 0; i < table.rank(); ++i) {
      site.region.unify({dims[i]}, {indices.dims[i]});
    }
  }
  return {lookedUp(site.region, table, table.dims[position], indices, dims)};
}

rules::Results rules::crossEntropy(const Site& site) {
  RegionTerms& region = site.region;
  require(!site.has("weight") && site.number("label_smoothing") == 0,
          "it weighs its classes or smooths its labels");
  const Term logits = site.first();
  const Term labels = site.tensor("target");
  require(labels.rank() == logits.rank() - 1, "its targets are probabilities");
  const int position = std::min(1, labels.rank());
  const Dim classes = logits.dims[position];
  require(region.sizeOf(classes) > 1, "it has a single class");
  for (int i = 0; i < labels.rank(); ++i) {
    region.unify({labels.dims[i]}, {logits.dims[i < position ? i : i + 1]});
  }
  const int64_t ignored = site.integer("ignore_index");
  const int64_t reduction = site.integer("reduction");
  if (reduction == at::Reduction::Mean) {
    region.meanLoss = {site.call.results[0], labels.expression, labels.dims, ignored};
  }
  const Term labelled = lookedUp(region, logits, classes, labels, labels.dims, ignored);
  return {Terms::make(reduction == at::Reduction::None ? labels.dims : Dims(), [=, &region] {
    const Axes rows = region.axesOf(labels.dims);
    const std::string axis = region.axesOf({classes})[0];
    const Value all = region.spread(logits);
    if (reduction == at::Reduction::Mean && !rows.empty()) {
      return ops::crossEntropy(all, axis, labels.value(), ignored);
    }
    const Value isIgnored = equal(labels.value(), static_cast<double>(ignored));
    const Value losses = where(isIgnored, 0, ops::logSumExp(all, {axis}) - labelled.value());
    if (reduction == at::Reduction::Mean) {
      return losses / (1 - isIgnored);
    }
    return reduction == at::Reduction::None || rows.empty() ? losses : sum(losses, rows);
  })};
}

}  // namespace nvfuser_bench::capture
