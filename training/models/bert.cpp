#include "training/models/bert.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>

#include "base/text.h"
#include "training/models/transformer.h"

namespace nvfuser_bench::training {

namespace {

const Block kEmbeddingNorm{"EmbeddingNorm", setupEmbeddingNorm, baselines::embeddingNorm};
const Block kMaskedWords{"MaskedWordLoss", setupMaskedWordLoss, baselines::maskedWordLoss};
const Block kNextSentence{"NextSentenceLoss", setupNextSentenceLoss, baselines::nextSentenceLoss};

constexpr double kLabelledShare = 0.15;

enum BatchPart { kWords, kKinds, kPositions, kMask, kWordLabels, kSentenceLabels };

Batch drawBatch(const ModelSizes& sizes, int64_t length, at::Generator& generator) {
  const auto below = [&](int64_t end, const Shape& shape) {
    return at::randint(end, shape, generator, c10::kLong);
  };
  const Shape tokens{length, sizes.batch};
  const at::Tensor unlabelled = at::rand(tokens, generator).gt(kLabelledShare);
  // The loss is a mean over the labels, so there must be at least one.
  unlabelled[length / 2][0].fill_(false);
  return {{below(sizes.vocabulary, tokens), below(2, tokens), at::arange(length),
           drawMask(sizes.batch, length, generator),
           below(sizes.vocabulary, tokens).masked_fill(unlabelled, -1), below(2, {sizes.batch})}};
}

// Selects the first token. The lazy device uses a lookup, because it lacks the copy that the
// gradient of select() needs, and would split its graph there.
at::Tensor firstToken(const at::Tensor& x, const at::Tensor& positions) {
  return x.device().type() != c10::kLazy
             ? x.select(0, 0)
             : at::embedding(x.flatten(1), positions.slice(0, 0, 1)).view({x.size(1), x.size(2)});
}

Demand demandOf(const ModelSizes& sizes, int64_t length) {
  const Demand layer = demandOfLayer(sizes, length);
  const double tokens = 1.0 * sizes.batch * length;
  const double heads = tokens * (sizes.embed + sizes.vocabulary) + 1.0 * sizes.batch * sizes.embed;
  return {sizes.layers * layer.flops + 6 * heads * sizes.embed,
          sizes.layers * layer.activations + tokens * (3 * sizes.vocabulary + 8 * sizes.embed)};
}

}  // namespace

Model bertModel(const ModelSizes& sizes) {
  Model model;
  const Shape embed{sizes.embed};
  const auto addTable = [&](const char* name, int64_t rows) {
    return model.add(name, {"weight", {rows, sizes.embed}});
  };
  const int words = addTable("words", sizes.vocabulary);
  const int kinds = addTable("kinds", 2);
  const int positions = addTable("positions", kBertPositions);
  Layer entry = model.addLayer("embeddings", kEmbeddingNorm, Model::norm(sizes.embed));
  entry.parameters.insert(entry.parameters.begin(), {words, kinds, positions});

  std::vector<std::pair<Layer, Layer>> encoder(sizes.layers);
  for (int index = 0; index < sizes.layers; ++index) {
    encoder[index].first = addAttention(model, concat("attention_", index), sizes);
    encoder[index].second = addFeedForward(model, concat("feed_forward_", index), sizes);
  }

  Layer wordLoss =
      model.addLayer("masked_words", kMaskedWords,
                     joined({Model::linear("dense", embed, embed), Model::norm(sizes.embed)}));
  wordLoss.parameters.push_back(words);  // The decoder shares the word embeddings.
  wordLoss.parameters.push_back(model.add("decoder", {"bias", {sizes.vocabulary}}));
  const Layer sentenceLoss = model.addLayer(
      "next_sentence", kNextSentence,
      joined({Model::linear("pooler", embed, embed), Model::linear("classifier", {2}, embed)}));

  model.forward = [=](const Pass& pass, const Tensors& inputs) {
    at::Tensor x = pass.run(entry, {inputs[kWords], inputs[kKinds], inputs[kPositions]});
    const at::Tensor mask = additive(inputs[kMask]);
    for (const auto& [attention, feedForward] : encoder) {
      x = pass.run(feedForward, {pass.run(attention, {x, mask})});
    }
    const at::Tensor loss = pass.run(wordLoss, {x, inputs[kWordLabels]});
    return loss.add(
        pass.run(sentenceLoss, {firstToken(x, inputs[kPositions]), inputs[kSentenceLabels]}));
  };
  model.draw = std::bind_front(drawBatch, sizes);
  model.demand = std::bind_front(demandOf, sizes);
  return model;
}

}  // namespace nvfuser_bench::training
