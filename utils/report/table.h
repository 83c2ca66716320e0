#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace nvfuser_bench {

using Line = std::vector<std::string>;

// Aligns the first column left and the others right. A line without cells is printed blank.
void printTable(const std::vector<Line>& lines, std::ostream& out);

}  // namespace nvfuser_bench
