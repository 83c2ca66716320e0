// The flags that families declare. They set Options::conditions, which Family::onlyIf tests.
#include "base/text.h"
#include "utils/options/flags.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

Flag familyFlag(const FamilyOption& option) {
  const auto apply = [option](Options& options, const std::string& value) {
    if (option.choices.empty()) {
      options.conditions[option.name] = parseBool(value);
      return;
    }
    const std::string chosen = parseChoice(value, option.choices);
    // The default has no condition, since naming it must be the same as leaving the flag out.
    for (size_t i = 1; i < option.choices.size(); ++i) {
      options.conditions[concat(option.name, '=', option.choices[i])] = chosen == option.choices[i];
    }
  };
  return {option.name, join(option.choices, "|"), option.help, apply};
}

}  // namespace nvfuser_bench
