// The passes that run once for a graph, whatever its sizes:
//
//   simplify -> exact_comparisons -> spread_factors -> contract -> simplify -> online_sums
//   -> partial_sums -> segment -> chunks
//
// They cannot know which fusions will pay, so lower() returns several forms of the program, and
// plan() takes the first for which every kernel gets a schedule. The backward pass of a layer norm,
// for example, has the forms "column sums within rows" and "plain". It gets the first with 8192
// rows, and the second with 2. The form with inner_sums skips spread_factors and the other sums.
#include "base/errors.h"
#include "fusions/compiler/ir/verifier.h"
#include "fusions/compiler/passes/contract.h"
#include "fusions/compiler/passes/exact_comparisons.h"
#include "fusions/compiler/passes/inner_sums.h"
#include "fusions/compiler/passes/missed_attention.h"
#include "fusions/compiler/passes/online_sums.h"
#include "fusions/compiler/passes/partial_sums.h"
#include "fusions/compiler/passes/segment.h"
#include "fusions/compiler/passes/simplify.h"
#include "fusions/compiler/passes/spread_factors.h"
#include "fusions/compiler/pipeline/pipeline.h"

namespace nvfuser_bench::compiler {

namespace {

// A graph, and in words what has been done to it.
struct Version {
  Graph graph;
  std::vector<std::string> changes{};
  bool nestsSums = false;
};

// Puts before each of `versions` what `pass` makes of it, where it applies.
std::vector<Version> withVariants(const std::vector<Version>& versions,
                                  std::optional<Graph> (*pass)(const Graph&), const char* change) {
  std::vector<Version> all;
  for (const Version& version : versions) {
    if (const std::optional<Graph> changed = pass(version.graph)) {
      all.push_back({simplify(*changed), unionOf(version.changes, {change})});
    }
    all.push_back(version);
  }
  return all;
}

std::string describeForm(const Strategy& strategy, const Version& version) {
  std::vector<std::string> parts{strategy.tilesAttention ? "tiled attention" : "",
                                 strategy.fusesEpilogues ? "products with what follows them" : ""};
  std::erase(parts, "");
  parts = unionOf(parts, version.changes);
  return parts.empty() ? "plain" : join(parts, ", ");
}

Programs lowerGraph(const Graph& graph, const std::optional<Graph>& forward) {
  if (graph.results().empty()) {
    refuse("the fusion has no output");
  }
  verify(graph);
  const auto history =
      std::make_shared<GraphHistory>(GraphHistory{forward, graph, simplify(graph), {}});
  const auto contracted = [&](bool withPositions) {
    const Graph exact = withExactComparisons(history->simplified, withPositions);
    return simplify(contract(withSpreadFactors(exact)));
  };
  history->contracted = contracted(/*withPositions=*/false);
  const Graph& plain = history->contracted;
  const auto missed = forward ? findMissedAttention(simplify(*forward), &plain)
                              : findMissedAttention(plain, nullptr);
  Programs programs;
  const auto add = [&](const Version& version, const Strategy& strategy) {
    verify(version.graph);
    Program program = segment(version.graph, strategy);
    program.form = describeForm(strategy, version);
    program.history = history;
    program.missedAttention = unionOf({}, mapped(missed, std::mem_fn(&MissedAttention::reason)));
    program.shortAxes = comparedPositions(version.graph);
    findChunkLoop(program);
    programs.push_back(std::make_shared<Program>(std::move(program)));
  };
  std::vector<Version> versions =
      withVariants(withVariants({{plain}}, withOnlineSums, "online sums"), withPartialSums,
                   "column sums within rows");
  // Inner sums take the place of the kernel for which factors are spread.
  if (const auto nested = withInnerSums(withExactComparisons(history->simplified, false))) {
    versions.insert(versions.begin(),
                    {simplify(contract(*nested)), {"inner sums within slices"}, true});
  }
  const auto choices = [](bool applies) {
    return applies ? std::vector{true, false} : std::vector{false};
  };
  const bool multiplies =
      anyOf(plain.nodes, [](const Node& node) { return node.op == Op::Product; });
  for (const bool tilesAttention : choices(!findAttention(plain).empty())) {
    for (const bool fusesEpilogues : choices(multiplies)) {
      for (const Version& version : versions) {
        add(version, {tilesAttention, fusesEpilogues, version.nestsSums});
      }
    }
  }
  if (!programs.back()->shortAxes.empty()) {
    add({contracted(/*withPositions=*/true), {"positions past 2^24"}}, {});
  }
  return programs;
}

}  // namespace

Programs lower(const Graph& graph) { return lowerGraph(graph, std::nullopt); }

Programs lowerBackward(const Derivative& derivative) {
  return lowerGraph(derivative.backward, derivative.forward);
}

}  // namespace nvfuser_bench::compiler
