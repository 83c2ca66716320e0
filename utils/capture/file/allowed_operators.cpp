#include "utils/capture/file/allowed_operators.h"

#include <set>

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/terminal.h"

namespace nvfuser_bench::capture {

namespace {

// These are safe beside the operators that ATen tags as pointwise or as reductions.
constexpr const char* kSafeOperators =
    // Views and copies
    "_to_copy _unsafe_view alias cat clone constant_pad_nd contiguous copy detach "
    "diagonal expand flip permute pixel_shuffle pixel_unshuffle reflection_pad1d reflection_pad2d "
    "repeat replication_pad1d replication_pad2d reshape roll select slice split split_with_sizes "
    "squeeze stack t to transpose unbind unfold unsafe_split unsqueeze view view_as_complex "
    "view_as_real "
    // New tensors
    "arange bernoulli empty empty_like eye fill full full_like linspace new_empty new_full "
    "new_ones "
    "new_zeros normal ones ones_like rand rand_like randint randn randn_like scalar_tensor uniform "
    "zero zeros zeros_like "
    // Indexing and sorting
    "argsort bincount bucketize embedding gather histc index index_add index_copy index_fill "
    "index_put index_select masked_fill masked_scatter masked_select nonzero scatter scatter_add "
    "scatter_reduce sort topk tril triu unique_consecutive "
    // Arithmetic
    "complex cumprod cumsum floor_divide polar rsub "
    // Products
    "addmm addmv baddbmm bmm conv1d conv2d conv3d conv_transpose1d conv_transpose2d "
    "conv_transpose3d convolution dot gru linear lstm matmul mm mv scaled_dot_product_attention "
    // Layers
    "_log_softmax _softmax adaptive_avg_pool2d avg_pool2d avg_pool3d batch_norm dropout elu gelu "
    "glu "
    "group_norm hardsigmoid hardswish hardtanh layer_norm leaky_relu log_softmax max_pool2d "
    "max_pool2d_with_indices mish rms_norm softmax softplus upsample_bicubic2d upsample_bilinear2d "
    "upsample_linear1d upsample_nearest1d upsample_nearest2d "
    // Losses
    "binary_cross_entropy binary_cross_entropy_with_logits cross_entropy_loss huber_loss mse_loss "
    "nll_loss_forward smooth_l1_loss";

std::set<std::string> safeOperators() {
  std::istringstream words(kSafeOperators);
  return {std::istream_iterator<std::string>(words), std::istream_iterator<std::string>()};
}

bool holdsTensors(const c10::Argument& returned) {
  return returned.type()->isSubtypeOf(*c10::TensorType::get()) ||
         returned.type()->isSubtypeOf(*c10::ListType::ofTensors());
}

}  // namespace

c10::OperatorHandle findOperator(const std::string& name) {
  const size_t dot = std::min(name.find('.'), name.size());
  const auto op = c10::Dispatcher::singleton().findSchema(
      {name.substr(0, dot), name.substr(std::min(dot + 1, name.size()))});
  if (!op || !name.starts_with("aten::")) {
    refuse("'", cut(name, 100), "' is no tensor operator of this LibTorch's ATen");
  }
  const c10::FunctionSchema& schema = op->schema();
  if (!anyOf(schema.returns(), holdsTensors) || schema.argumentIndexWithName("filename")) {
    refuse(name, " does more than compute tensors from its arguments");
  }
  return *op;
}

bool isSafeToCall(const Call& call) {
  static const std::set<std::string> kSafe = safeOperators();
  return kSafe.contains(call.name) || call.op.hasTag(at::Tag::pointwise) ||
         call.op.hasTag(at::Tag::reduction);
}

}  // namespace nvfuser_bench::capture
