// Public: defines benchmark families and registers their rows. See docs/adding-a-benchmark.md.
#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <optional>
#include <utility>

#include "nvfuser_bench/fusion.h"

namespace at {
class Tensor;
}

namespace nvfuser_bench {

// The arguments of one case, as its row names show them.
using Shape = std::vector<int64_t>;

using Tensors = std::vector<at::Tensor>;

// Takes the fusion's inputs, makes its updates in place, and returns its outputs. After those comes
// one tensor for each dropout and ReLU of the fusion, positive where that let an element through.
using Implementation = std::function<Tensors(const Tensors&)>;

struct RecordedInput;

// The sizes and random values of one input. Its type comes from the setup function.
struct Input {
  enum class Distribution { Normal, Uniform, Integers, Zipf, Permutation };

  Shape sizes;
  Distribution distribution = Distribution::Normal;
  double offset = 0;
  double scale = 1;
  std::optional<int> varyingDimension{};
  bool isChannelsLast = false;  // dimension 1 is the innermost in memory
  int64_t low = 0;              // whole numbers lie in [low, end)
  int64_t end = 0;
  double replacedShare = 0;
  int64_t replacement = 0;
  std::shared_ptr<const RecordedInput> recorded{};  // set by the harness, for a captured model

  // Whole numbers, which an int32 or int64 input needs. The first draws them evenly from
  // [low, end). The second draws from [0, end) as text draws its words: i in proportion to
  // 1 / (i + 1). The third holds each number below its count of elements once.
  static Input integers(Shape sizes, int64_t low, int64_t end);
  static Input zipf(Shape sizes, int64_t end);
  static Input permutation(Shape sizes);

  // Replaces `share` of those whole numbers, rounded down, with `value`. For example,
  // withShare(0.1, -100) makes a tenth of the labels ignored.
  Input withShare(double share, int64_t value) const;

  // Gives each index of `dimension` its own mean and spread. Without that, normal values are
  // already normalised, and a kernel that mixes up or skips its statistics would pass the check.
  Input varyingAlong(int dimension) const;
};

Input normal(Shape sizes, double mean = 0, double deviation = 1);
Input uniform(Shape sizes, double low, double high);

// Where a further baseline has a row.
using Availability = std::function<bool(bool onCuda, DataType dtype)>;
inline bool cudaOnly(bool onCuda, DataType /*dtype*/) { return onCuda; }
// For cuDNN, whose batch norm and softmax take no bf16.
inline bool cudaWithoutBf16(bool onCuda, DataType dtype) {
  return onCuda && dtype != DataType::BFloat16;
}

struct FamilyDescription;

// An operator with all that is needed to check and time it. Each method returns a changed copy.
class Family {
 public:
  Family(std::function<void(Fusion&, DataType)> setup,
         std::function<std::vector<Input>(const Shape&)> inputs);

  // Names the arguments of a shape, for --axis.
  Family axes(std::vector<std::string> names) const;

  // The same operator through ATen. Every family needs one.
  Family baseline(Implementation implementation) const;

  // A further baseline, as rows named Baseline_<Stem>_<library>_<dtype>.
  Family baseline(std::string library, Implementation implementation,
                  Availability availability = nullptr) const;

  // Gets its inputs in float64, often as a slice along an axis that nothing reduces.
  // After them come the masks of the variant under test, as bool, which it must apply. After its
  // outputs it returns the operand of each ReLU. The default, without dropout, is the baseline.
  Family reference(Implementation implementation) const;

  // Says that each output is a mean along `axis`, as a loss is, so that the check can cut a large
  // case there. `countTerms` gets a slice of the inputs, and returns how many terms they add.
  Family meanAlong(std::string axis, std::function<int64_t(const Tensors&)> countTerms) const;

  // Times the backward pass alone. Baselines, variants and the reference are still forward
  // functions, which autograd differentiates.
  Family backward() const;

  // For baselines that keep a dropout mask to themselves. They are checked as those of
  // `withoutDropout`, which has the same inputs and lacks that dropout. If that has only a
  // reference, it serves just the Python variants that hide their mask.
  Family baselinesCheckedAs(const Family& withoutDropout) const;

  // Declares the command-line flag --`name`, which chooses among related families through onlyIf.
  // Without `choices` it is a switch. With them it takes one, and the first is its default.
  // Families may share an option, and must then give it the same choices.
  Family option(std::string name, std::string help, std::vector<std::string> choices = {}) const;

  // The family has rows only if `flag` is given, or only if it is not. `flag` is a switch, such as
  // "mask", or a choice other than the default, such as "activation=gelu". An option that no family
  // declares is still accepted, with a generic line in --help.
  Family onlyIf(const std::string& flag, bool isGiven) const;

  // Stores each input of four dimensions as NHWC.
  Family channelsLast() const;

  const FamilyDescription& description() const { return *description_; }

 private:
  friend struct FamilyDescription;

  Family with(const std::function<void(FamilyDescription&)>& change) const;

  std::shared_ptr<const FamilyDescription> description_;
};

// The shapes of one NVFUSER_BENCHMARK_RUN. The methods are those of Google Benchmark.
class ShapeTable {
 public:
  ShapeTable* Arg(int64_t argument);
  ShapeTable* Args(const Shape& shape);
  ShapeTable* ArgsProduct(const std::vector<std::vector<int64_t>>& choices);
  ShapeTable* Range(int64_t low, int64_t high);
  ShapeTable* Ranges(const std::vector<std::pair<int64_t, int64_t>>& ranges);
  ShapeTable* RangeMultiplier(int multiplier);
  ShapeTable* Apply(const std::function<void(ShapeTable*)>& addShapes);
  ShapeTable* Unit(benchmark::TimeUnit unit);
  ShapeTable* UseManualTime() { return this; }

 private:
  friend class Registry;

  std::vector<Shape> shapes_;
  int multiplier_ = 8;
  std::optional<benchmark::TimeUnit> unit_;
  std::string fault_;  // kept until main, since nothing can be reported before it
};

// The whole program: parses the flags, runs the selected rows and returns the exit status.
int runBenchmarks(int argc, char** argv);

namespace detail {

bool define(const std::string& name, const Family& family, DataType dtype);
ShapeTable* addTable(const std::string& name);
bool addVariant(const std::string& name, const std::string& prefix, Implementation implementation);
ShapeTable* defineAll(const std::string& stem, const std::string& backwardStem,
                      const Family& family, const std::vector<DataType>& dtypes);

}  // namespace detail

}  // namespace nvfuser_bench

#define NVFUSER_BENCHMARK_PASTE_(a, b) a##b
#define NVFUSER_BENCHMARK_NAME_(number) NVFUSER_BENCHMARK_PASTE_(nvfuserBenchmark, number)
#define NVFUSER_BENCHMARK_STATIC_ \
  [[maybe_unused]] static const auto NVFUSER_BENCHMARK_NAME_(__COUNTER__)

// `name` is <Stem>_<dtype>, such as BatchNorm_fp32. Then come the family and the type.
#define NVFUSER_BENCHMARK_DEFINE(name, ...) \
  NVFUSER_BENCHMARK_STATIC_ = ::nvfuser_bench::detail::define(#name, __VA_ARGS__)

// Adds shapes, each with the fused row, the baselines and the variants.
#define NVFUSER_BENCHMARK_RUN(name) \
  NVFUSER_BENCHMARK_STATIC_ = ::nvfuser_bench::detail::addTable(#name)

// Adds rows <prefix>_<name> that time the Implementation given last. `name` may be from any file.
#define NVFUSER_BENCHMARK_VARIANT(name, prefix, ...) \
  NVFUSER_BENCHMARK_STATIC_ = ::nvfuser_bench::detail::addVariant(#name, #prefix, __VA_ARGS__)

// DEFINE and RUN at once, as <stem> and <stem>_BWD, for each of the types given last.
#define NVFUSER_BENCHMARK(stem, family, ...) \
  NVFUSER_BENCHMARK_PAIR(stem, stem##_BWD, family, __VA_ARGS__)

// The same, with another name for the backward rows.
#define NVFUSER_BENCHMARK_PAIR(stem, backwardStem, family, ...) \
  NVFUSER_BENCHMARK_STATIC_ =                                   \
      ::nvfuser_bench::detail::defineAll(#stem, #backwardStem, family, {__VA_ARGS__})
