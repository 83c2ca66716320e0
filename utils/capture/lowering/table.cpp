// To lower another operator, add a row. An operator's overloads and its form in place share it.
// One that PyTorch builds from others needs none, since it is captured as those.
#include "utils/capture/lowering/table.h"

#include "base/algorithms.h"
#include "nvfuser_bench/ops.h"
#include "utils/capture/lowering/rules.h"

namespace nvfuser_bench::capture {

namespace {

using X = const Values&;

// `formula` gets the arguments of these names, each a tensor or a number.
Rule of(Role role, const std::vector<const char*>& arguments, Value (*formula)(X)) {
  return {role, [=](const Site& site) -> rules::Results {
            const auto operand = [&](const char* name) { return site.tensorOrNumber(name); };
            return {site.region.elementwise(mapped(arguments, operand), formula)};
          }};
}

Rule unary(Value (*formula)(X)) { return of(Role::Pointwise, {"self"}, formula); }
Rule binary(Value (*formula)(X)) { return of(Role::Pointwise, {"self", "other"}, formula); }
Rule comparison(Value (*formula)(X)) { return of(Role::Comparison, {"self", "other"}, formula); }
Rule activation(Value (*formula)(X)) { return of(Role::Activation, {"self"}, formula); }

template <rules::Reduction kReduction>
Rule reduction() {
  return {Role::Reduction, [](const Site& site) { return rules::reduce(site, kReduction); }};
}

Value atLeast(const Value& a, const Value& b) { return maximum(a > b, equal(a, b)); }
Value isTrue(const Value& x) { return 1 - equal(x, 0); }
Value least(const Value& x, const Axes& axes) { return -max(-x, axes); }
Value ramp(const Value& x) { return where(-3 > x, 0, where(x > 3, 1, x * (1.0 / 6) + 0.5)); }

// The exponential must stay finite where it is not chosen, or the gradient would be NaN.
Value softplus(const Value& x, const Value& threshold) {
  return where(x > threshold, x, log(1 + exp(where(x > threshold, 0, x))));
}

Value elu(X x) {
  return x[2] * where(x[0] > 0, x[0], x[1] * (exp(where(x[0] > 0, 0, x[0]) * x[3]) - 1));
}

std::map<std::string, Rule> makeTable() {
  using enum Role;
  // clang-format off
  return {
      {"view",             {Layout, rules::reshape}},
      {"reshape",          {Layout, rules::reshape}},
      {"_unsafe_view",     {Layout, rules::reshape}},
      {"squeeze",          {Layout, rules::reshape}},
      {"unsqueeze",        {Layout, rules::reshape}},
      {"alias",            {Layout, rules::reshape}},
      {"clone",            {Layout, rules::reshape}},
      {"contiguous",       {Layout, rules::reshape}},
      {"t",                {Layout, rules::transpose}},
      {"transpose",        {Layout, rules::transpose}},
      {"permute",          {Layout, rules::permute}},
      {"detach",           of(Layout, {"self"}, [](X x) { return detach(x[0]); })},
      {"expand",           {Part, rules::expand}},
      {"slice",            {Part, rules::slice}},
      {"select",           {Part, rules::select}},
      {"split",            {Part, rules::split}},
      {"split_with_sizes", {Part, rules::split}},
      {"unbind",           {Part, rules::unbind}},
      {"to",               {Cast, rules::convert}},
      {"_to_copy",         {Cast, rules::convert}},
      {"cat",              {Join, rules::concatenate}},
      {"stack",            {Join, rules::stack}},
      {"constant_pad_nd",  {Join, rules::pad}},

      {"gt",          comparison([](X x) { return x[0] > x[1]; })},
      {"lt",          comparison([](X x) { return x[1] > x[0]; })},
      {"ge",          comparison([](X x) { return atLeast(x[0], x[1]); })},
      {"le",          comparison([](X x) { return atLeast(x[1], x[0]); })},
      {"eq",          comparison([](X x) { return equal(x[0], x[1]); })},
      {"ne",          comparison([](X x) { return 1 - equal(x[0], x[1]); })},
      {"logical_and", comparison([](X x) { return isTrue(x[0]) * isTrue(x[1]); })},
      {"logical_or",  comparison([](X x) { return maximum(isTrue(x[0]), isTrue(x[1])); })},
      {"bitwise_and", comparison([](X x) { return x[0] * x[1]; })},
      {"bitwise_or",  comparison([](X x) { return maximum(x[0], x[1]); })},
      {"logical_not", of(Comparison, {"self"}, [](X x) { return equal(x[0], 0); })},
      {"bitwise_not", of(Comparison, {"self"}, [](X x) { return equal(x[0], 0); })},

      {"add",         {Pointwise, rules::add}},
      {"sub",         {Pointwise, rules::add}},
      {"rsub",        {Pointwise, rules::add}},
      {"div",         {Pointwise, rules::divide}},
      {"clamp",       {Pointwise, rules::clamp}},
      {"clamp_min",   {Pointwise, rules::clamp}},
      {"clamp_max",   {Pointwise, rules::clamp}},
      {"tril",        {Pointwise, rules::triangle}},
      {"triu",        {Pointwise, rules::triangle}},
      {"zeros_like",  {Pointwise, rules::fill}},
      {"ones_like",   {Pointwise, rules::fill}},
      {"full_like",   {Pointwise, rules::fill}},
      {"dropout",     {Pointwise, rules::dropout}},
      {"mul",         binary([](X x) { return x[0] * x[1]; })},
      {"maximum",     binary([](X x) { return maximum(x[0], x[1]); })},
      {"minimum",     binary([](X x) { return ops::minimum(x[0], x[1]); })},
      {"neg",         unary([](X x) { return -x[0]; })},
      {"abs",         unary([](X x) { return abs(x[0]); })},
      {"reciprocal",  unary([](X x) { return 1 / x[0]; })},
      {"sqrt",        unary([](X x) { return sqrt(x[0]); })},
      {"rsqrt",       unary([](X x) { return rsqrt(x[0]); })},
      {"exp",         unary([](X x) { return exp(x[0]); })},
      {"log",         unary([](X x) { return log(x[0]); })},
      {"sin",         unary([](X x) { return ops::sin(x[0]); })},
      {"cos",         unary([](X x) { return ops::cos(x[0]); })},
      {"erf",         unary([](X x) { return ops::erf(x[0]); })},
      {"pow",         of(Pointwise, {"self", "exponent"}, [](X x) { return ops::pow(x[0], x[1]); })},
      {"where",       of(Pointwise, {"condition", "self", "other"}, [](X x) { return where(x[0], x[1], x[2]); })},
      {"masked_fill", of(Pointwise, {"mask", "value", "self"}, [](X x) { return where(x[0], x[1], x[2]); })},
      {"lerp",        of(Pointwise, {"self", "end", "weight"}, [](X x) { return x[0] + x[2] * (x[1] - x[0]); })},
      {"addcmul",     of(Pointwise, {"self", "tensor1", "tensor2", "value"}, [](X x) { return x[0] + x[1] * x[2] * x[3]; })},
      {"addcdiv",     of(Pointwise, {"self", "tensor1", "tensor2", "value"}, [](X x) { return x[0] + x[1] / x[2] * x[3]; })},

      {"relu",        {Activation, rules::relu}},
      {"gelu",        {Activation, rules::gelu}},
      {"tanh",        activation([](X x) { return tanh(x[0]); })},
      {"sigmoid",     activation([](X x) { return sigmoid(x[0]); })},
      {"silu",        activation([](X x) { return ops::silu(x[0]); })},
      {"mish",        activation([](X x) { return x[0] * tanh(softplus(x[0], 20)); })},
      {"hardsigmoid", activation([](X x) { return ramp(x[0]); })},
      {"hardswish",   activation([](X x) { return x[0] * ramp(x[0]); })},
      {"hardtanh",    of(Activation, {"self", "min_val", "max_val"}, [](X x) { return where(atLeast(x[1], x[0]), x[1], where(atLeast(x[0], x[2]), x[2], x[0])); })},
      {"leaky_relu",  of(Activation, {"self", "negative_slope"}, [](X x) { return where(x[0] > 0, x[0], x[0] * x[1]); })},
      {"softplus",    of(Activation, {"self", "beta", "threshold"}, [](X x) { return softplus(x[0] * x[1], x[2]) / x[1]; })},
      {"elu",         of(Activation, {"self", "alpha", "scale", "input_scale"}, elu)},

      {"embedding",           {Lookup, rules::embedding}},
      {"index_select",        {Lookup, rules::gather}},
      {"gather",              {Lookup, rules::gather}},

      {"sum",                 reduction<sum>()},
      {"mean",                reduction<mean>()},
      {"amax",                reduction<max>()},
      {"amin",                reduction<least>()},
      {"logsumexp",           reduction<ops::logSumExp>()},
      {"var",                 {Reduction, rules::variance}},
      {"std",                 {Reduction, rules::variance}},
      {"var_mean",            {Reduction, rules::variance}},
      {"linalg_vector_norm",  {Reduction, rules::vectorNorm}},
      {"softmax",             {Reduction, rules::softmax}},
      {"_softmax",            {Reduction, rules::softmax}},
      {"log_softmax",         {Reduction, rules::softmax}},
      {"_log_softmax",        {Reduction, rules::softmax}},
      {"layer_norm",          {Reduction, rules::layerNorm}},
      {"rms_norm",            {Reduction, rules::rmsNorm}},
      {"group_norm",          {Reduction, rules::groupNorm}},
      {"batch_norm",          {Reduction, rules::batchNorm}},
      {"_weight_norm_interface", {Reduction, rules::weightNorm}},
      {"cross_entropy_loss",  {Reduction, rules::crossEntropy}},
      {"adaptive_avg_pool2d", {Reduction, rules::adaptiveAveragePool}},
      {"max_pool2d",          {Window, rules::pool}},
      {"avg_pool2d",          {Window, rules::pool}},

      {"linear",  {Product, rules::linear}},
      {"matmul",  {Product, rules::matmul}},
      {"mm",      {Product, rules::matmul}},
      {"bmm",     {Product, rules::matmul}},
      {"addmm",   {Product, rules::matmul}},
      {"baddbmm", {Product, rules::matmul}},
      {"scaled_dot_product_attention", {Attention, rules::attention}},
  };
  // clang-format on
}

}  // namespace

const Rule* ruleFor(const Call& call) {
  static const std::map<std::string, Rule> kTable = makeTable();
  const auto found = kTable.find(call.name);
  return found == kTable.end() ? nullptr : &found->second;
}

}  // namespace nvfuser_bench::capture
