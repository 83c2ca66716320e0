#include "utils/registry/family_description.h"

#include "base/errors.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench {

Input Input::varyingAlong(int dimension) const {
  Input varied = *this;
  varied.varyingDimension = dimension;
  return varied;
}

Input Input::integers(Shape sizes, int64_t low, int64_t end) {
  if (end <= low) {
    refuse("there are no whole numbers in [", low, ", ", end, ") to fill an input with");
  }
  return {
      .sizes = std::move(sizes), .distribution = Distribution::Integers, .low = low, .end = end};
}

Input Input::zipf(Shape sizes, int64_t end) {
  Input input = integers(std::move(sizes), 0, end);
  input.distribution = Distribution::Zipf;
  return input;
}

Input Input::permutation(Shape sizes) { return {std::move(sizes), Distribution::Permutation}; }

Input Input::withShare(double share, int64_t value) const {
  if (distribution == Distribution::Normal || distribution == Distribution::Uniform) {
    refuse("withShare() applies only to Input::integers, zipf and permutation");
  }
  if (!(share >= 0 && share <= 1)) {
    refuse("withShare() takes a share from 0 to 1, not ", share);
  }
  Input changed = *this;
  changed.replacedShare = share;
  changed.replacement = value;
  return changed;
}

Input normal(Shape sizes, double mean, double deviation) {
  return {std::move(sizes), Input::Distribution::Normal, mean, deviation};
}

Input uniform(Shape sizes, double low, double high) {
  return {std::move(sizes), Input::Distribution::Uniform, low, high - low};
}

Family::Family(std::function<void(Fusion&, DataType)> setup,
               std::function<std::vector<Input>(const Shape&)> inputs)
    : description_(std::make_shared<FamilyDescription>(
          FamilyDescription{std::move(setup), std::move(inputs)})) {}

Family Family::with(const std::function<void(FamilyDescription&)>& change) const {
  const auto changed = std::make_shared<FamilyDescription>(*description_);
  change(*changed);
  Family copy = *this;
  copy.description_ = changed;
  return copy;
}

Family FamilyDescription::toFamily() const {
  return Family(nullptr, nullptr).with([&](FamilyDescription& family) { family = *this; });
}

Family withRecording(const Family& family, RecordedRegion recorded) {
  FamilyDescription description = family.description();
  description.recorded = std::make_shared<RecordedRegion>(std::move(recorded));
  return description.toFamily();
}

Family Family::axes(std::vector<std::string> names) const {
  return with([&](FamilyDescription& family) { family.axes = std::move(names); });
}

Family Family::baseline(Implementation implementation) const {
  return with([&](FamilyDescription& family) { family.baseline = std::move(implementation); });
}

Family Family::baseline(std::string library, Implementation implementation,
                        Availability availability) const {
  return with([&](FamilyDescription& family) {
    family.libraryBaselines.push_back(
        {std::move(library), std::move(implementation), std::move(availability)});
  });
}

Family Family::meanAlong(std::string axis,
                         std::function<int64_t(const Tensors&)> countTerms) const {
  return with([&](FamilyDescription& family) {
    family.mean = {std::move(axis), std::move(countTerms)};
  });
}

Family Family::backward() const {
  return with([](FamilyDescription& family) { family.isBackward = true; });
}

Family Family::baselinesCheckedAs(const Family& withoutDropout) const {
  return with([&](FamilyDescription& family) { family.withoutDropout = withoutDropout; });
}

Family Family::option(std::string name, std::string help, std::vector<std::string> choices) const {
  return with([&](FamilyDescription& family) {
    family.options.push_back({std::move(name), std::move(help), std::move(choices)});
  });
}

Family Family::onlyIf(const std::string& flag, bool isGiven) const {
  return with([&](FamilyDescription& family) { family.conditions[flag] = isGiven; });
}

Family Family::channelsLast() const {
  return with([](FamilyDescription& family) {
    family.inputs = [describe = family.inputs](const Shape& shape) {
      std::vector<Input> inputs = describe(shape);
      for (Input& input : inputs) {
        input.isChannelsLast |= input.sizes.size() == 4;
      }
      return inputs;
    };
  });
}

Family Family::reference(Implementation implementation) const {
  return with([&](FamilyDescription& family) { family.reference = std::move(implementation); });
}

}  // namespace nvfuser_bench
