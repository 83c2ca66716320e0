#include "utils/operation/input_pool.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/executor/torch_types.h"
#include "utils/operation/integer_inputs.h"

namespace nvfuser_bench {

namespace {

// The values repeat with this period. It is prime, so that the repeats do not line up with rows or
// planes.
constexpr int64_t kPeriod = 1'048'573;
// Each input starts this much further into the pool, so that no two are equal.
constexpr int64_t kInputDistance = 104'729;
// Each draw starts this much further.
constexpr int64_t kDrawDistance = 7'919;

// Returns `count` values of the pool from `start` on, or one period if that is shorter.
at::Tensor stretch(const at::Tensor& pool, int64_t start, int64_t count) {
  return pool.narrow(0, start % kPeriod, std::min(count, kPeriod));
}

// Fills a dense tensor, in the order of its memory.
at::Tensor repeatInto(const at::Tensor& tensor, const at::Tensor& values) {
  const int64_t count = tensor.numel();
  const at::Tensor all = tensor.as_strided({count}, {1});
  const int64_t period = std::max<int64_t>(values.numel(), 1);
  const int64_t whole = count / period * period;
  all.narrow(0, 0, whole).view({whole / period, period}).copy_(values);
  all.narrow(0, whole, count - whole).copy_(values.narrow(0, 0, count - whole));
  return tensor;
}

// The elements from a tensor's first to its last, with any gaps between them.
int64_t spanOf(c10::IntArrayRef sizes, c10::IntArrayRef strides) {
  return static_cast<int64_t>(at::detail::computeStorageNbytes(sizes, strides, /*itemsize=*/1));
}

at::Tensor allocate(const Input& input, const at::TensorOptions& options) {
  const Shape strides = layoutOf(input).strides;
  const int64_t count = spanOf(input.sizes, strides);
  // The storage is padded to whole 8-byte words, which the check sums to detect writes to an input.
  const at::Tensor all = at::empty({roundUp(count, 8)}, options);
  all.slice(0, count).zero_();
  return all.as_strided(input.sizes, strides);
}

// ATen copies into no tensor that repeats its elements.
void fillWithRecorded(at::Tensor tensor, at::Tensor values) {
  for (int64_t dimension = 0; dimension < tensor.dim(); ++dimension) {
    if (tensor.stride(dimension) == 0) {
      tensor = tensor.slice(dimension, 0, 1);
      values = values.slice(dimension, 0, 1);
    }
  }
  tensor.copy_(values);
}

void fillWithIntegers(const at::Tensor& tensor, const Input& input, int64_t position, int draw) {
  if (input.varyingDimension) {
    refuse("input ", position, " holds whole numbers, and so cannot vary along a dimension");
  }
  for (const int64_t value : extremesOf(input)) {
    if (tensor.scalar_type() == c10::kInt && !std::in_range<int32_t>(value)) {
      refuse("input ", position, " is int32, which cannot hold ", value);
    }
  }
  tensor.copy_(
      at::tensor(integersOf(input, position, draw)).to(tensor.scalar_type()).view(tensor.sizes()));
}

}  // namespace

void changeInPlace(const at::Tensor& tensor, const std::function<void(const at::Tensor&)>& change) {
  if (!c10::isFloat8Type(tensor.scalar_type())) {
    return change(tensor);
  }
  const at::Tensor wide = tensor.to(c10::kFloat);
  change(wide);
  const double largest = tensor.scalar_type() == c10::kFloat8_e4m3fn ? 448 : 57'344;
  tensor.copy_(wide.clamp_(-largest, largest));
}

InputPool::InputPool(c10::Device device) {
  const at::Generator generator = at::detail::createCPUGenerator(/*seed_val=*/1);
  normal_ = at::empty({kPeriod}).normal_(0, 1, generator).to(device).repeat({2});
  uniform_ = at::empty({kPeriod}).uniform_(0, 1, generator).to(device).repeat({2});
}

void InputPool::fill(const at::Tensor& tensor, const Input& input, int64_t position,
                     bool isGradient, int draw) const {
  const c10::ScalarType type = tensor.scalar_type();
  const int64_t count = tensor.numel();
  const int64_t first = draw * kDrawDistance;
  const int64_t start = first + position * kInputDistance;
  const bool isNormal = input.distribution == Input::Distribution::Normal;
  at::Tensor values = stretch(isNormal ? normal_ : uniform_, start, count).mul(input.scale);
  values.add_(input.offset);
  if (isGradient) {
    // An incoming gradient is correlated with the first input, and has a non-zero mean. Otherwise
    // the terms that a norm's statistics add to its gradient would average out, and a kernel could
    // omit them unnoticed.
    values.mul_(0.8).add_(stretch(normal_, first, count), 0.6);
  }
  repeatInto(tensor, type == c10::kBool ? values.gt(0) : values.to(type));

  if (input.varyingDimension) {
    const int dimension = *input.varyingDimension;
    if (dimension < 0 || dimension >= tensor.dim() || type == c10::kBool) {
      refuse("input ", position, " cannot vary along dimension ", dimension);
    }
    Shape along(input.sizes.size(), 1);
    along[dimension] = input.sizes[dimension];
    const auto between = [&](double low, double high, int64_t from) {
      const at::Tensor shares = stretch(uniform_, from, along[dimension]);
      return repeatInto(tensor.new_empty(along), shares.mul(high - low).add_(low).to(type));
    };
    // A gradient's factors take both signs, so that sums over a million rows stay within fp16.
    const double offset = isGradient ? 0.5 : 2;
    tensor.mul_(between(isGradient ? -2 : 0.5, 2, start + kPeriod / 3))
        .add_(between(-offset, offset, start + kPeriod / 2));
  }
}

Tensors InputPool::make(const Operation& operation, const std::vector<Input>& inputs) const {
  const std::vector<TensorForm> forms = operation.inputs();
  Tensors tensors;
  for (const Input& input : withGradients(operation, inputs)) {
    const c10::ScalarType type =
        input.recorded ? input.recorded->type : compiler::scalarType(forms[tensors.size()].dtype);
    tensors.push_back(allocate(input, normal_.options().dtype(type)));
  }
  refill(tensors, operation, inputs, /*draw=*/0);
  return tensors;
}

void InputPool::refill(const Tensors& tensors, const Operation& operation,
                       const std::vector<Input>& inputs, int draw) const {
  const std::vector<Input> all = withGradients(operation, inputs);
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    if (tensors[i].numel() == 0 && all[i].recorded) {
      continue;
    }
    if (all[i].recorded && all[i].recorded->values) {
      fillWithRecorded(tensors[i], all[i].recorded->values());
    } else if (drawsIntegers(all[i])) {
      fillWithIntegers(tensors[i], all[i], i, draw);
    } else if (const TensorForm form = operation.inputs()[i]; compiler::isInteger(form.dtype)) {
      refuse("input '", form.name, "' is ", compiler::info(form.dtype).name,
             ", so it needs Input::integers, zipf or permutation in place of normal or uniform");
    } else {
      const int64_t span = spanOf(tensors[i].sizes(), tensors[i].strides());
      changeInPlace(all[i].recorded ? tensors[i].as_strided({span}, {1}) : tensors[i],
                    [&](const at::Tensor& tensor) {
                      fill(tensor, all[i], i, i >= std::ssize(inputs), draw);
                    });
    }
  }
}

}  // namespace nvfuser_bench
