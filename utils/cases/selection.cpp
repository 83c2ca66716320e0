#include "utils/cases/selection.h"

#include <set>

#include "base/algorithms.h"
#include "base/errors.h"
#include "fusions/compiler/ir/graph_access.h"
#include "utils/cases/filter.h"
#include "utils/cases/sweeps.h"

namespace nvfuser_bench {

namespace {

const std::vector<std::string>& axesOf(const Definition& definition) {
  return definition.family.description().axes;
}

std::vector<Row> rowsOf(const Definition& definition, const Shape& shape, bool onCuda,
                        const Peers& peers) {
  const FamilyDescription& family = definition.family.description();
  const auto name = [&](const std::string& prefix, const std::string& library = "") {
    return concat(prefix, '_', definition.name(library), '/', join(shape, "/"), kManualTime);
  };
  std::vector<Row> rows{{name("NvFuserScheduler"), Row::Kind::Fused},
                        {name("Baseline"), Row::Kind::Baseline, "ATen", family.baseline}};
  if (family.recorded && family.recorded->unfused) {
    return {rows[1]};
  }
  for (const LibraryBaseline& other : family.libraryBaselines) {
    if (!other.availability || other.availability(onCuda, definition.dtype)) {
      rows[1].allowsCudnn &= other.library != "cuDNN";
      rows.push_back({name("Baseline", other.library), Row::Kind::Baseline, other.library,
                      other.implementation});
    }
  }
  if (family.withoutDropout) {
    const Definition plain{definition.stem, definition.dtype, *family.withoutDropout};
    for (const Row& other : rowsOf(plain, shape, onCuda, {})) {
      for (Row& row : rows) {
        row.withoutDropout = row.name == other.name ? other.implementation : row.withoutDropout;
      }
    }
  }
  for (const auto& peer : peers) {
    if (peer->trains || !family.isBackward) {
      rows.push_back({.name = name(peer->name),
                      .kind = Row::Kind::Peer,
                      .label = peer->label,
                      .implementation = family.baseline,
                      .withoutDropout = rows[1].withoutDropout,
                      .peer = peer});
    }
  }
  const auto adapted = [](const FamilyDescription& form, const Implementation& function) {
    return form.recorded && function ? form.recorded->adaptVariant(function) : function;
  };
  for (const UserVariant& variant : definition.variants) {
    if (!variant.availability || variant.availability(onCuda, definition.dtype)) {
      rows.push_back({.name = name(variant.prefix),
                      .kind = Row::Kind::User,
                      .label = variant.prefix,
                      .implementation = adapted(family, variant.implementation),
                      .withoutDropout = family.withoutDropout
                                            ? adapted(family.withoutDropout->description(),
                                                      variant.withoutDropout)
                                            : nullptr,
                      .origin = variant.origin});
    }
  }
  return rows;
}

std::shared_ptr<const Operation> buildOperation(const Definition& definition, const Family& form) {
  const FamilyDescription& family = form.description();
  const bool isBackward = definition.family.description().isBackward;
  if (family.recorded && family.recorded->unfused) {
    return std::make_shared<Operation>(family.recorded->unfused->forms, isBackward,
                                       family.recorded);
  }
  Fusion fusion;
  family.setup(fusion, definition.dtype);
  const compiler::Graph& graph = compiler::GraphAccess::graph(fusion);
  if (graph.results().empty()) {
    refuse("the fusion has no output");
  }
  if (!family.reference && graph.hasDropout()) {
    refuse("it has dropout, so its family needs a reference that takes the mask");
  }
  if (family.mean && !contains(graph.sizedAxes(), family.mean->axis)) {
    refuse("meanAlong() names the axis '", family.mean->axis, "', which the fusion lacks");
  }
  const auto operation = std::make_shared<Operation>(graph, isBackward, family.recorded);
  operation->mean = family.mean;
  return operation;
}

// Returns what all cases of a definition share. A fault of its setup function fails only their
// rows.
Case setUp(const Definition& definition) {
  Case shared{&definition, nullptr, {}, false, {}};
  try {
    const auto& plain = definition.family.description().withoutDropout;
    shared.withoutDropout = plain ? buildOperation(definition, *plain) : nullptr;
    shared.operation = buildOperation(definition, definition.family);
  } catch (const std::exception& error) {
    shared.fault = concat("the setup function of ", definition.name(), " failed: ", error.what());
  }
  return shared;
}

// Records a family's function at one shape. A fault of the function fails only that case's rows.
Case recordedCase(const Definition& declared, const Shape& shape) {
  const FamilyDescription& own = declared.family.description();
  const auto definition = std::make_shared<Definition>(declared);
  try {
    const Family family = own.recordAt(shape, declared.dtype).axes(own.axes);
    definition->family = own.isBackward ? family.backward() : family;
  } catch (const std::exception& error) {
    return {.definition = &declared,
            .operation = nullptr,
            .shape = {},
            .namedByUser = false,
            .rows = {},
            .fault = error.what()};
  }
  Case recorded = setUp(*definition);
  recorded.ownDefinition = definition;
  return recorded;
}

std::string faultOfInputs(const Case& selected) {
  try {
    selected.inputs();
  } catch (const Error&) {
    return "";  // That is how a family refuses a shape, which is then left out.
  } catch (const std::exception& error) {
    return concat("the inputs function of ", selected.definition->name(),
                  " failed: ", error.what());
  }
  return "";
}

bool isGiven(const Options& options, const std::string& flag) {
  return options.conditions.contains(flag) && options.conditions.at(flag);
}

bool meetsConditions(const Definition& definition, const Options& options) {
  return allOf(definition.family.description().conditions,
               [&](const auto& each) { return isGiven(options, each.first) == each.second; });
}

[[noreturn]] void refuseEmptySelection(const std::vector<Definition>& definitions,
                                       const Options& options) {
  const std::string advice = adviceOnFilter(
      options.filter, namesToSuggest(definitions, {"NvFuserScheduler_", "Baseline_"}));
  refuse("no row matches",
         options.filter.empty() ? "" : concat(" --benchmark_filter=", options.filter),
         options.shapes.empty() || !advice.empty()
             ? ""
             : " in a family with as many arguments as --shapes has",
         advice.empty()
             ? "; --list_families lists the stems, and --help the options that rename some"
             : advice);
}

// Refuses a flag that affects no selected family, since that is probably a mistake.
void checkFlagsWereUsed(const std::vector<Case>& cases, const Options& options) {
  std::vector<std::string> axes;
  std::vector<size_t> arities;
  for (const Case& selected : cases) {
    axes = unionOf(axes, axesOf(*selected.definition));
    appendUnique(arities, selected.shape.size());
  }
  checkShapeFlagsWereUsed(options, "family", axes, arities);
  for (const auto& condition : options.conditions) {
    const auto follows = [&](const Case& selected) {
      return selected.definition->family.description().conditions.contains(condition.first);
    };
    if (condition.second && !anyOf(cases, follows)) {
      refuse("--", condition.first, ": no selected family has that option; --help says which do");
    }
  }
}

}  // namespace

std::vector<Case> selectCases(const std::vector<Definition>& definitions, const Options& options,
                              bool onCuda) {
  const Filter accepts = makeFilter(options.filter);
  const Peers peers = makePeers(options.peers, onCuda);
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const Definition& definition : definitions) {
    if (!meetsConditions(definition, options)) {
      continue;
    }
    std::optional<Case> shared;
    for (const Shape& shape : chooseShapes(definition.shapes, axesOf(definition), options)) {
      const auto rowsFor = [&](const Definition& each) {
        std::vector<Row> rows = rowsOf(each, shape, onCuda, peers);
        std::erase_if(rows, [&](const Row& row) { return !accepts(row.name); });
        return rows;
      };
      if (rowsFor(definition).empty()) {
        continue;
      }
      if (definition.family.description().recordAt) {
        shared = recordedCase(definition, shape);
      } else if (!shared) {
        shared = setUp(definition);
      }
      Case& selected = cases.emplace_back(*shared);
      selected.shape = shape;
      // A model's regions are the user's own shapes, and leaving one out would spoil its total.
      selected.namedByUser = contains(options.shapes, shape) || !options.workloads.empty();
      selected.rows = rowsFor(*selected.definition);
      for (Row& row : selected.rows) {
        row.index = std::ssize(names);
        if (!names.insert(row.name).second) {
          refuse(row.name, " is registered twice");
        }
      }
      selected.fault = shared->fault.empty() ? faultOfInputs(selected) : shared->fault;
    }
  }
  if (cases.empty()) {
    refuseEmptySelection(definitions, options);
  }
  checkFlagsWereUsed(cases, options);
  return cases;
}

std::vector<std::string> namesToSuggest(const std::vector<Definition>& definitions,
                                        const std::vector<std::string>& prefixes) {
  std::vector<std::string> names;
  for (const Definition& definition : definitions) {
    const auto own =
        mapped(definition.variants, [](const auto& each) { return each.prefix + '_'; });
    for (const std::string& prefix : unionOf(unionOf({""}, prefixes), own)) {
      names.insert(names.end(), {prefix + definition.stem, prefix + definition.name()});
    }
  }
  return names;
}

}  // namespace nvfuser_bench
