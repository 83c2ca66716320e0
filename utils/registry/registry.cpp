#include "utils/registry/registry.h"

#include "base/algorithms.h"
#include "base/errors.h"
#include "base/spelling.h"
#include "fusions/compiler/ir/data_type.h"
#include "utils/registry/recorded.h"

namespace nvfuser_bench {

namespace {

std::string suffixOf(DataType dtype) { return concat('_', compiler::info(dtype).name); }

Definition& find(std::vector<Definition>& definitions, const std::string& name) {
  for (Definition& definition : definitions) {
    if (definition.name() == name) {
      return definition;
    }
  }
  refuse(name, " is used, but no NVFUSER_BENCHMARK_DEFINE has that name");
}

}  // namespace

std::string Definition::name(const std::string& library) const {
  return concat(stem, library.empty() ? "" : "_", library, suffixOf(dtype));
}

Registry& Registry::global() {
  static Registry registry;
  return registry;
}

void Registry::define(const std::string& name, const Family& family, DataType dtype) {
  declared_.push_back({name, family, dtype});
}

ShapeTable* Registry::addTable(std::vector<std::string> names) {
  tables_.push_back({std::move(names), {}});
  return &tables_.back().table;
}

void Registry::addVariant(const std::string& name, UserVariant variant) {
  variants_.emplace_back(name, std::move(variant));
}

void Registry::addVariant(StemVariant variant) { stemVariants_.push_back(std::move(variant)); }

void Registry::pair(const std::string& stem, const std::string& backwardStem) {
  backwardStems_[stem] = backwardStem;
}

size_t Registry::size() const {
  return declared_.size() + tables_.size() + variants_.size() + stemVariants_.size();
}

ShapeTable* Registry::addBuiltIn(const std::string& stem, const Family& family, bool hasBackward) {
  BuiltIn& added = builtIns_.emplace_back(BuiltIn{{{stem, family}}});
  if (hasBackward) {
    added.stems.emplace_back(stem + "_BWD", family.backward());
  }
  return &added.table;
}

void Registry::appendBuiltIns(std::vector<Definition>& definitions) const {
  const auto taken = mapped(definitions, [](const Definition& each) { return each.stem; });
  for (const auto& [stems, table] : builtIns_) {
    if (anyOf(stems, [&](const auto& entry) { return contains(taken, entry.first); })) {
      continue;
    }
    for (const auto& [stem, family] : stems) {
      for (const DataType dtype : {DataType::Float, DataType::Half, DataType::BFloat16}) {
        addShapes(definitions.emplace_back(Definition{stem, dtype, family}), table);
      }
    }
  }
}

void Registry::attach(const StemVariant& added, std::vector<Definition>& definitions) const {
  const auto& [stem, variant, hasForward, hasBackward] = added;
  const std::string backwardStem =
      backwardStems_.contains(stem) ? backwardStems_.at(stem) : stem + "_BWD";
  const auto stems = unionOf({}, mapped(definitions, std::mem_fn(&Definition::stem)));
  if (!contains(stems, stem)) {
    const std::vector<std::string> near = namesLike(stem, stems);
    refuse(variant.origin, ": there is no stem '", stem, "'; ",
           near.empty() ? "" : concat("did you mean ", near[0], "? "),
           "--list_families lists the stems");
  }
  bool hasRows = false;
  for (Definition& definition : definitions) {
    const FamilyDescription& family = definition.family.description();
    if ((definition.stem != stem && definition.stem != backwardStem) ||
        !(family.isBackward ? hasBackward : hasForward)) {
      continue;
    }
    if (family.recorded && family.recorded->unfused) {
      refuse(variant.origin, ": ", stem, " is not fused, so a variant of it cannot be checked");
    }
    if (variant.withoutDropout && !family.withoutDropout && !family.recordAt) {
      refuse(variant.origin, ": ", stem,
             " has no form without dropout, so its variants must return their masks");
    }
    definition.variants.push_back(variant);
    hasRows |= !variant.availability || variant.availability(false, definition.dtype) ||
               variant.availability(true, definition.dtype);
  }
  if (!hasRows) {
    refuse(variant.origin, ": ", stem, " has none of the variant's types and directions");
  }
}

void Registry::addShapes(Definition& definition, const ShapeTable& table) {
  if (!table.fault_.empty()) {
    refuse(definition.name(), ": ", table.fault_);
  }
  const std::vector<std::string>& axes = definition.family.description().axes;
  for (const Shape& shape : table.shapes_) {
    appendUnique(definition.shapes, shape);
    const size_t length = axes.empty() ? definition.shapes[0].size() : axes.size();
    if (shape.size() != length || !allOf(shape, [](int64_t size) { return size > 0; })) {
      refuse(definition.name(), " takes ", length, " positive arguments, not ", join(shape, "x"));
    }
  }
  if (table.unit_) {
    definition.unit = table.unit_;
  }
}

std::vector<Definition> Registry::resolveRegions(const std::vector<Definition>& regions) const {
  const std::vector<Definition> all = resolveWith(regions);
  return {all.end() - std::ssize(regions), all.end()};
}

std::vector<Definition> Registry::resolveWith(const std::vector<Definition>& regions) const {
  std::vector<Definition> definitions;
  for (const Declared& declared : declared_) {
    const std::string& name = declared.name;
    const std::string suffix = suffixOf(declared.dtype);
    if (!name.ends_with(suffix)) {
      refuse(name, " must end in ", suffix, ", the type that it is defined with");
    }
    if (anyOf(definitions, [&](const Definition& other) { return other.name() == name; })) {
      refuse(name, " is defined twice");
    }
    if (!declared.family.description().baseline && !declared.family.description().recordAt) {
      refuse("the family of ", name, " has no baseline");
    }
    definitions.push_back(
        {name.substr(0, name.size() - suffix.size()), declared.dtype, declared.family});
  }
  appendBuiltIns(definitions);
  for (const NamedTable& named : tables_) {
    for (const std::string& name : named.names) {
      addShapes(find(definitions, name), named.table);
    }
  }
  definitions.insert(definitions.end(), regions.begin(), regions.end());
  for (const auto& [name, variant] : variants_) {
    find(definitions, name).variants.push_back(variant);
  }
  for (const StemVariant& added : stemVariants_) {
    attach(added, definitions);
  }
  return definitions;
}

std::vector<FamilyOption> Registry::options() const {
  return collectOptions(mapped(declared_, [](const Declared& each) { return each.family; }));
}

bool detail::define(const std::string& name, const Family& family, DataType dtype) {
  Registry::global().define(name, family, dtype);
  return true;
}

ShapeTable* detail::addTable(const std::string& name) {
  return Registry::global().addTable({name});
}

bool detail::addVariant(const std::string& name, const std::string& prefix,
                        Implementation implementation) {
  Registry::global().addVariant(name, UserVariant{prefix, std::move(implementation)});
  return true;
}

ShapeTable* detail::defineAll(const std::string& stem, const std::string& backwardStem,
                              const Family& family, const std::vector<DataType>& dtypes) {
  std::vector<std::string> names;
  for (const auto& [name, direction] :
       {std::pair(stem, family), {backwardStem, family.backward()}}) {
    for (const DataType dtype : dtypes) {
      names.push_back(name + suffixOf(dtype));
      define(names.back(), direction, dtype);
    }
  }
  Registry::global().pair(stem, backwardStem);
  return Registry::global().addTable(names);
}

}  // namespace nvfuser_bench
