// The language has no sliding window. With a stride of s, the elements fall into s phases, and each
// place in the window is one phase, shifted. For a window of 3, a stride of 2 and a padding of 1:
//
//   y = max(odd shifted by one, even, odd)
#include <cmath>

#include "base/algorithms.h"
#include "base/text.h"
#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/rules.h"

namespace nvfuser_bench::capture {

namespace {

constexpr int64_t kLargestWindow = 8;

// Pools one axis.
struct Window {
  const RegionTerms& region;
  bool takesMaximum;
  Dim from;
  Dim to;
  int64_t size;
  int64_t stride;
  int64_t padding;
  int64_t dilation;

  std::string source() const { return region.axesOf({from})[0]; }
  std::string target() const { return region.axesOf({to})[0]; }
  std::string sized(const char* role, int64_t length) const {
    return region.sizedAxis({concat(source(), role, length), length});
  }

  // Copies `x` to lie between that many elements of padding, along `axis`, which becomes `whole`.
  // The copy is in fp32, so that the parts of its gradient add up before they are rounded.
  Value padded(const Value& x, const std::string& axis, int64_t before, int64_t after,
               const std::string& whole) const {
    Values pieces;
    Axes pieceAxes;
    const auto addPadding = [&](const char* role, int64_t width) {
      if (width > 0) {
        Axes axes = x.axes();
        axes[indexOf(axes, axis)] = pieceAxes.emplace_back(sized(role, width));
        pieces.push_back(broadcast(region.constant(takesMaximum ? -INFINITY : 0), axes));
      }
    };
    addPadding("before", before);
    pieces.push_back(withType(x, DataType::Float));
    pieceAxes.push_back(axis);
    addPadding("after", after);
    return ops::concatenate(pieces, pieceAxes, whole);
  }

  // The elements of a phase from `shift` on, one for each result.
  Value shifted(const Value& phase, const std::string& run, int64_t length, int64_t shift) const {
    if (shift == 0 && run == target()) {
      return phase;
    }
    const int64_t before = std::max<int64_t>(-shift, 0);
    const int64_t skipped = shift + before;
    const int64_t total = std::max(before + length, skipped + region.sizeOf(to));
    const int64_t rest = total - skipped - region.sizeOf(to);
    std::vector<ops::NewAxis> pieces{target()};
    if (skipped > 0) {
      pieces.insert(pieces.begin(), sized("before", skipped));
    }
    if (rest > 0) {
      pieces.emplace_back(sized("after", rest));
    }
    const std::string whole = sized("padded", total);
    return ops::slices(padded(phase, run, before, total - before - length, whole), whole,
                       pieces)[skipped > 0 ? 1 : 0];
  }

  // As in ATen, the first of equal maxima gets the whole gradient, and a NaN wins.
  Value combined(const Value& earlier, const Value& later) const {
    return takesMaximum ? where((later > earlier) + (1 - equal(later, later)), later, earlier)
                        : earlier + later;
  }

  Value operator()(const Value& x) const {
    const int64_t length = ceilDiv(region.sizeOf(from), stride);
    const int64_t missing = length * stride - region.sizeOf(from);
    const std::string whole = missing > 0 ? sized("whole", length * stride) : source();
    const std::string run = length == region.sizeOf(to) ? target() : sized("run", length);
    const std::string phase = sized("phase", stride);
    const Value filled = missing > 0 ? padded(x, source(), 0, missing, whole) : x;
    const Values phases =
        unbind(ops::splitAxis(filled, whole, {run, phase}), phase, static_cast<int>(stride));
    std::optional<Value> result;
    for (int64_t place = 0; place < size; ++place) {
      const int64_t offset = place * dilation - padding;
      const int64_t index = (offset % stride + stride) % stride;
      const Value tap = shifted(phases[index], run, length, (offset - index) / stride);
      result = result ? combined(*result, tap) : tap;
    }
    return withType(*result, DataType::Float);
  }
};

// One of the arguments that hold a number for both sides, or one for each.
int64_t sideOf(const Site& site, const char* argument, int side, int64_t otherwise) {
  const Shape given = site.has(argument) ? site.integers(argument) : Shape();
  const int64_t value = given.empty() ? otherwise : side == 0 ? given.front() : given.back();
  require(value >= 0 && value <= kLargestWindow, "its window is larger than 8");
  return value;
}

}  // namespace

// Columns come first, which makes the first maximum that of ATen's order.
rules::Results rules::pool(const Site& site) {
  RegionTerms& region = site.region;
  Term x = site.first();
  const bool takesMaximum = site.call.name == "max_pool2d";
  require(x.rank() >= 2 && std::ssize(site.result().sizes) == x.rank(), "it has no plane");
  require(takesMaximum || (!site.flag("ceil_mode") && site.flag("count_include_pad") &&
                           !site.has("divisor_override")),
          "its windows differ in their divisors");
  int64_t elements = 1;
  for (const int side : {1, 0}) {
    const int position = x.rank() - 2 + side;
    const int64_t size = sideOf(site, "kernel_size", side, 1);
    const Window window{region,
                        takesMaximum,
                        x.dims[position],
                        region.add(site.result().sizes[position]),
                        size,
                        sideOf(site, "stride", side, size),
                        sideOf(site, "padding", side, 0),
                        sideOf(site, "dilation", side, 1)};
    require(size > 0 && window.stride > 0, "its window is empty");
    require(region.sizeOf(window.from) > 1 && region.sizeOf(window.to) > 1,
            "its plane has a side of 1");
    for (const Dim dim : {window.from, window.to}) {
      region.keepSingle(dim);
      region.wholeDims.push_back(dim);
    }
    Dims dims = x.dims;
    dims[position] = window.to;
    x = Terms::make(dims, [=, &region] { return window(region.spread(x)); });
    elements *= size;
  }
  const auto mean = [=](const Values& v) { return v[0] * (1 / static_cast<double>(elements)); };
  return {takesMaximum ? x : region.elementwise({x}, mean)};
}

rules::Results rules::adaptiveAveragePool(const Site& site) {
  RegionTerms& region = site.region;
  const Term x = site.first();
  require(x.rank() >= 2 && std::ssize(site.result().sizes) == x.rank(), "it has no plane");
  Dims dims = x.dims;
  Dims over;
  for (int position = x.rank() - 2; position < x.rank(); ++position) {
    const int64_t size = region.sizeOf(x.dims[position]);
    dims[position] = region.add(site.result().sizes[position]);
    require(size % region.sizeOf(dims[position]) == 0, "its windows overlap");
    over.push_back(region.add(size / region.sizeOf(dims[position])));
    region.unify({x.dims[position]}, {dims[position], over.back()});
    region.wholeDims.push_back(x.dims[position]);
  }
  return {Terms::make(dims, [=, &region] {
    const Axes axes = region.axesOf(over);
    return axes.empty() ? x.value() : mean(region.spread(x, over), axes);
  })};
}

}  // namespace nvfuser_bench::capture
