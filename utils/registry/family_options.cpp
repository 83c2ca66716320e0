#include "utils/registry/family_options.h"

#include <cctype>

#include "base/algorithms.h"
#include "base/errors.h"
#include "utils/registry/family_description.h"

namespace nvfuser_bench {

namespace {

// Returns the option of that name, after adding `option` if there is none yet.
FamilyOption& findOrAddOption(std::vector<FamilyOption>& options, const FamilyOption& option) {
  const auto isAllowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (option.name.empty() || !allOf(option.name, isAllowed)) {
    refuse("a family's option needs a name of letters, digits and underscores, not '", option.name,
           "'");
  }
  const auto found = std::ranges::find(options, option.name, &FamilyOption::name);
  return found == options.end() ? options.emplace_back(option) : *found;
}

// Checks a condition of Family::onlyIf against its option. The first `declared` options are fixed,
// and the others grow to fit the conditions that name them.
void addCondition(std::vector<FamilyOption>& options, size_t declared,
                  const std::string& condition) {
  const size_t equals = condition.find('=');
  const bool isSwitch = equals == std::string::npos;
  const std::string choice = isSwitch ? "" : condition.substr(equals + 1);
  FamilyOption& option = findOrAddOption(
      options, {condition.substr(0, equals), "selects another form of some families",
                std::vector<std::string>(isSwitch ? 0 : 1, "default")});
  if (isSwitch != option.choices.empty()) {
    refuse("onlyIf(\"", condition, "\"): --", option.name,
           isSwitch ? " takes a choice, so name one after a '='" : " is a switch");
  }
  if (isSwitch) {
    return;
  }
  if (&option >= options.data() + declared) {
    appendUnique(option.choices, choice);
  }
  if (choice == option.choices[0]) {
    refuse("onlyIf(\"", condition, "\"): that is the default; rule out the other choices instead");
  }
  if (!contains(option.choices, choice)) {
    refuse("onlyIf(\"", condition, "\"): --", option.name, " takes ", join(option.choices, ", "));
  }
}

}  // namespace

std::vector<FamilyOption> collectOptions(const std::vector<Family>& families) {
  std::vector<FamilyOption> options;
  for (const Family& family : families) {
    for (const FamilyOption& option : family.description().options) {
      if (findOrAddOption(options, option).choices != option.choices) {
        refuse("the option --", option.name, " is declared twice, with different choices");
      }
    }
  }
  const size_t declared = options.size();
  for (const Family& family : families) {
    for (const auto& condition : family.description().conditions) {
      addCondition(options, declared, condition.first);
    }
  }
  return options;
}

}  // namespace nvfuser_bench
