#include "fusions/transformer.h"

#include "benchmarks/transformer_inputs.h"

namespace nvfuser_bench {
namespace {

using Kind = Module::Kind;
using Setup = void(Fusion&, DataType, const BlockOptions&);

Family familyOf(Setup* setup, Module module) {
  const BlockOptions options{module.isCausal, module.hasAttentionBias, module.hasAttentionDropout,
                             module.usesGelu};
  const Family family =
      Family([=](Fusion& fusion, DataType dtype) { setup(fusion, dtype, options); },
             [=](const Shape& shape) { return transformerInputs(module, shape); })
          .axes(argumentsOf(module.kind))
          .baseline([=](const Tensors& inputs) { return baselines::transformer(module, inputs); })
          .reference(
              [=](const Tensors& inputs) { return references::transformer(module, inputs); });
  module.hasAttentionDropout = false;
  return options.hasAttentionDropout ? family.baselinesCheckedAs(familyOf(setup, module)) : family;
}

void add(const std::string& stem, const Family& family, Kind kind) {
  ShapeTable* table = detail::defineAll(stem, stem + "_BWD", family,
                                        {DataType::Float, DataType::Half, DataType::BFloat16});
  const bool hasSource = argumentsOf(kind).size() == 5;
  for (Shape shape : std::vector<Shape>{
           {2, 128, 256, 4}, {2, 512, 1024, 16}, {8, 512, 1024, 16}, {96, 128, 1024, 16}}) {
    shape.insert(shape.begin() + 2, hasSource ? 1 : 0, Shape::value_type{shape[1]});
    table->Args(shape);
  }
  if (hasSource) {
    table->Args({2, 128, 512, 512, 8});
  }
}

bool addAttention(const std::string& stem, Setup* setup, Kind kind) {
  for (const bool mask : {false, true}) {
    for (const bool noBias : {false, true}) {
      add(stem + (mask ? "_Mask" : "") + (noBias ? "_NoBias" : ""),
          familyOf(setup, {.kind = kind, .isCausal = mask, .hasAttentionBias = !noBias})
              .option("mask", "MHA rows take a causal mask, as _Mask")
              .option("no_bias", "MHA rows have no biases, as _NoBias")
              .onlyIf("mask", mask)
              .onlyIf("no_bias", noBias),
          kind);
    }
  }
  return true;
}

bool addLayer(const std::string& stem, Setup* setup, Kind kind, bool isCausal) {
  for (const bool noBias : {false, true}) {
    for (const bool usesGelu : {false, true}) {
      for (const bool noDropout : {false, true}) {
        add(stem + (noBias ? "_NoBias" : "") + (usesGelu ? "_Gelu" : "") +
                (noDropout ? "_NoDropout" : ""),
            familyOf(setup, {kind, isCausal, !noBias, !noDropout, usesGelu})
                .option("activation", "of the layers' rows; default relu, or else _Gelu",
                        {"relu", "gelu"})
                .option("no_attn_bias", "the layers' attention has no biases, as _NoBias")
                .option("no_attn_dropout", "the layers' attention has no dropout, as _NoDropout")
                .onlyIf("no_attn_bias", noBias)
                .onlyIf("activation=gelu", usesGelu)
                .onlyIf("no_attn_dropout", noDropout),
            kind);
      }
    }
  }
  return true;
}

NVFUSER_BENCHMARK(FeedForward,
                  familyOf(setupFeedForward, {.kind = Kind::FeedForward, .usesGelu = true}),
                  DataType::Float, DataType::Half, DataType::BFloat16)
    ->Args({2, 128, 256})
    ->Args({2, 512, 1024})
    ->Args({8, 512, 1024})
    ->Args({64, 128, 1024});

[[maybe_unused]] const std::array kBlocks{
    addAttention("MHA_Self", setupSelfAttention, Kind::SelfAttention),
    addAttention("MHA_EncDec", setupEncDecAttention, Kind::EncDecAttention),
    addAttention("MHA_Arb", setupArbitraryAttention, Kind::ArbitraryAttention),
    addLayer("EncoderLayer", setupEncoderLayer, Kind::EncoderLayer, /*isCausal=*/false),
    addLayer("DecoderLayer", setupEncoderLayer, Kind::EncoderLayer, /*isCausal=*/true),
    addLayer("EncDecLayer", setupEncDecLayer, Kind::EncDecLayer, /*isCausal=*/true)};

}  // namespace
}  // namespace nvfuser_bench
