#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace nvfuser_bench {

using Line = std::vector<std::string>;

// The first column is set left, and the others right. An empty line stays empty.
void printTable(const std::vector<Line>& lines, std::ostream& out);

}  // namespace nvfuser_bench
