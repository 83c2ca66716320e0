#include "training/models/catalogue.h"

#include "training/models/bert.h"
#include "training/models/simple.h"
#include "training/models/transformer.h"

namespace nvfuser_bench::training {

namespace {

std::vector<ModelEntry> listModels() {
  using enum OptimizerKind;
  const std::vector<std::string> batch{"batch"};
  const std::vector<std::string> tokens{"batch", "seq"};
  const std::vector<std::string> deep{"batch", "seq", "layers"};
  std::vector<ModelEntry> entries{
      {"simple_model", simpleModel, batch, {.batch = 128}, 128, Sgd},
      {"simple_conv_model", simpleConvModel, batch, {.batch = 128}, 128, Sgd},
      {"xformer_multihead_attn", attentionModel, tokens, {}, 8},
      {"xformer_feed_fwd", feedForwardModel, tokens, {}, 8},
      {"xformer_1_layer", oneLayerModel, tokens, {}, 8},
  };
  const std::vector<ModelEntry> berts{
      {"bert_model", bertModel, deep, {}, 1, Lamb, 4},
      {"bert_model_adam_opt", bertModel, deep, {}, 1, AdamW, 4},
      {"bert_model_1_layer_no_opt", bertModel, tokens, {.layers = 1}, 8},
  };
  entries.insert(entries.end(), berts.begin(), berts.end());
  for (ModelEntry entry : berts) {
    entry.name = "dynamic_" + entry.name;
    entry.isDynamic = true;
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace

const std::vector<ModelEntry>& catalogue() {
  static const std::vector<ModelEntry> kEntries = listModels();
  return kEntries;
}

int64_t& sizeNamed(ModelSizes& sizes, const std::string& axis) {
  return axis == "batch" ? sizes.batch : axis == "seq" ? sizes.seq : sizes.layers;
}

}  // namespace nvfuser_bench::training
