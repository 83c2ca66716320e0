// The command-line flags that families add to the program, such as --mask.
#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench {

class Family;

struct FamilyOption {
  std::string name;
  std::string help;
  std::vector<std::string> choices{};  // Empty for a switch. The first is the default.
};

// Lists each option once: those that the families declare, and then those that only a call of
// Family::onlyIf names. Refuses conflicting declarations, and conditions that no flag can meet.
std::vector<FamilyOption> collectOptions(const std::vector<Family>& families);

}  // namespace nvfuser_bench
