#include "base/algorithms.h"
#include "utils/capture/lowering/rules.h"

namespace nvfuser_bench::capture {

namespace {

constexpr int64_t kMostPieces = 64;  // of a slice or a join in the fusion language

Term withoutPosition(Term term, int position) {
  term.dims.erase(term.dims.begin() + position);
  return term;
}

// The elements from `start` on, as one of up to three slices.
Term narrowed(RegionTerms& region, const Term& x, int position, int64_t start, int64_t length) {
  const Dim whole = x.dims[position];
  const int64_t size = region.sizeOf(whole);
  require(start >= 0 && length > 0 && length <= size - start, "it reaches past its operand");
  Shape lengths{start, length, size - start - length};
  std::erase(lengths, 0);
  region.wholeDims.push_back(whole);
  return region.slice(x, position,
                      mapped(lengths, [&](int64_t each) { return region.pieceOf(whole, each); }),
                      start > 0 ? 1 : 0);
}

// Takes a dimension apart as [count, rest], or as [rest, count], and returns each of the `count`.
rules::Results factorsOf(RegionTerms& region, const Term& x, int position, int64_t count,
                         bool isOuter) {
  require(count <= kMostPieces, "it has more than 64 pieces");
  const Dim whole = x.dims[position];
  const Dim counted = region.add(count);
  Dims dims = x.dims;
  dims[position] = region.add(region.sizeOf(whole) / count);
  region.unify({whole}, isOuter ? Dims{counted, dims[position]} : Dims{dims[position], counted});
  region.keepSingle(counted);
  region.wholeDims.push_back(whole);
  if (count == 1) {
    return {{dims, x.expression}};
  }
  rules::Results pieces;
  for (int index = 0; index < count; ++index) {
    pieces.push_back(Terms::make(dims, [=, &region] {
      return unbind(region.spread(x, {counted}), region.axesOf({counted})[0],
                    static_cast<int>(count))[index];
    }));
  }
  return pieces;
}

rules::Results joined(const Site& site, const std::vector<Term>& pieces, int position) {
  require(std::ssize(pieces) <= kMostPieces, "it has more than 64 pieces");
  const Term result = site.region.concatenate(pieces, position, site.resultType());
  site.region.wholeDims.push_back(result.dims[position]);
  return {result};
}

}  // namespace

rules::Results rules::reshape(const Site& site) {
  require(!site.has("dtype"), "it reads the bits as another type");
  const Term x = site.first();
  if (site.region.sizesOf(x.dims) == site.result().sizes) {
    return {x};
  }
  const Dims dims = site.region.addAll(site.result().sizes);
  site.region.unify(x.dims, dims);
  return {{dims, x.expression}};
}

rules::Results rules::transpose(const Site& site) {
  Term x = site.first();
  if (site.call.name == "t") {
    std::ranges::reverse(x.dims);
  } else {
    std::swap(x.dims[site.position("dim0", x.rank())], x.dims[site.position("dim1", x.rank())]);
  }
  return {x};
}

rules::Results rules::permute(const Site& site) {
  const Term x = site.first();
  const auto order =
      mapped(site.integers("dims"), [&](int64_t each) { return positionIn(each, x.rank()); });
  require(std::ssize(unionOf({}, order)) == x.rank(), "its order misses a dimension");
  return {{mapped(order, [&](int position) { return x.dims[position]; }), x.expression}};
}

rules::Results rules::expand(const Site& site) {
  const Term x = site.first();
  return {{site.region.align({x.dims, site.region.addAll(site.result().sizes)}), x.expression}};
}

rules::Results rules::slice(const Site& site) {
  const Term x = site.first();
  const int position = site.position("dim", x.rank());
  const int64_t size = site.region.sizeOf(x.dims[position]);
  const int64_t given = site.has("start") ? site.integer("start") : 0;
  const int64_t start = std::max<int64_t>(given < 0 ? given + size : given, 0);
  require(std::ssize(site.result().sizes) == x.rank(), "its result has another rank");
  const int64_t length = site.result().sizes[position];
  const int64_t step = site.integer("step");
  if (step == 1) {
    return {narrowed(site.region, x, position, start, length)};
  }
  require(start < step && size % step == 0 && size / step == length,
          "it takes every n-th element of only a part");
  return {factorsOf(site.region, x, position, step, /*isOuter=*/false)[start]};
}

rules::Results rules::select(const Site& site) {
  const Term x = site.first();
  const int position = site.position("dim", x.rank());
  const int64_t index = site.integer("index");
  const int64_t start = index < 0 ? index + site.region.sizeOf(x.dims[position]) : index;
  return {withoutPosition(narrowed(site.region, x, position, start, 1), position)};
}

rules::Results rules::split(const Site& site) {
  RegionTerms& region = site.region;
  const Term x = site.first();
  const int position = site.position("dim", x.rank());
  const Dim whole = x.dims[position];
  const auto count = std::ssize(site.call.results);
  require(count <= kMostPieces, "it has more than 64 pieces");
  Dims pieces;
  int64_t total = 0;
  for (int index = 0; index < count; ++index) {
    require(std::ssize(site.result(index).sizes) == x.rank(), "its result has another rank");
    pieces.push_back(region.pieceOf(whole, site.result(index).sizes[position]));
    total += region.sizeOf(pieces.back());
  }
  require(total == region.sizeOf(whole), "its pieces do not add up");
  if (region.settings.splitsIntoFactors && unionOf({}, pieces).size() == 1) {
    return factorsOf(region, x, position, count, /*isOuter=*/true);
  }
  region.wholeDims.push_back(whole);
  Results results;
  for (int index = 0; index < count; ++index) {
    results.push_back(region.slice(x, position, pieces, index));
  }
  return results;
}

rules::Results rules::unbind(const Site& site) {
  const Term x = site.first();
  const int position = site.position("dim", x.rank());
  return mapped(
      factorsOf(site.region, x, position, site.region.sizeOf(x.dims[position]), /*isOuter=*/true),
      [&](const Term& piece) { return withoutPosition(piece, position); });
}

rules::Results rules::concatenate(const Site& site) {
  const std::vector<Term> pieces = site.tensors("tensors");
  require(!pieces.empty(), "it has no pieces");
  return joined(site, pieces, site.position("dim", pieces[0].rank()));
}

rules::Results rules::stack(const Site& site) {
  std::vector<Term> pieces = site.tensors("tensors");
  require(!pieces.empty(), "it has no pieces");
  for (Term& piece : pieces) {
    piece.dims.insert(piece.dims.begin() + site.position("dim", piece.rank() + 1),
                      site.region.add(1));
  }
  return joined(site, pieces, site.position("dim", pieces[0].rank()));
}

rules::Results rules::pad(const Site& site) {
  Term x = site.first();
  const Shape widths = site.integers("pad");
  require(widths.size() % 2 == 0 && std::ssize(widths) <= 2 * x.rank(), "its widths are no pairs");
  for (int pair = 0; 2 * pair < std::ssize(widths); ++pair) {
    const int position = x.rank() - 1 - pair;
    std::vector<Term> pieces{x};
    for (const int side : {0, 1}) {
      const int64_t width = widths[2 * pair + side];
      require(width >= 0 && width <= site.result().count(), "it cuts elements off");
      if (width > 0) {
        Dims dims = x.dims;
        dims[position] = site.region.add(width);
        pieces.insert(side == 0 ? pieces.begin() : pieces.end(),
                      site.region.filled(dims, site.number("value")));
      }
    }
    x = joined(site, pieces, position)[0];
  }
  return {x};
}

}  // namespace nvfuser_bench::capture
