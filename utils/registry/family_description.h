#pragma once

#include <map>

#include "nvfuser_bench/benchmark.h"
#include "utils/registry/family_options.h"

namespace nvfuser_bench {

struct LibraryBaseline {
  std::string library;
  Implementation implementation;
  Availability availability;
};

// What Family::meanAlong() declares.
struct MeanOfTerms {
  std::string axis;
  std::function<int64_t(const Tensors&)> countTerms;
};

struct RecordedRegion;

struct FamilyDescription {
  std::function<void(Fusion&, DataType)> setup;
  std::function<std::vector<Input>(const Shape&)> inputs;
  std::vector<std::string> axes{};
  Implementation baseline{};
  std::vector<LibraryBaseline> libraryBaselines{};
  Implementation reference{};
  bool isBackward = false;
  std::optional<Family> withoutDropout{};
  std::vector<FamilyOption> options{};
  std::map<std::string, bool> conditions{};  // For each flag, whether it must be given.
  std::optional<MeanOfTerms> mean{};
  std::shared_ptr<const RecordedRegion> recorded{};
  // Set for a family that is recorded anew for each case, and until then has only its axes.
  std::function<Family(const Shape&, DataType)> recordAt{};

  Family toFamily() const;
};

}  // namespace nvfuser_bench
