#include "utils/report/table.h"

#include <iomanip>

namespace nvfuser_bench {

void printTable(const std::vector<Line>& lines, std::ostream& out) {
  std::vector<int> widths;
  for (const Line& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (size_t i = 0; i < line.size(); ++i) {
      widths[i] = std::max(widths[i], static_cast<int>(line[i].size()));
    }
  }
  for (const Line& line : lines) {
    for (size_t i = 0; i < line.size(); ++i) {
      out << (i == 0 ? std::left : std::right) << std::setw(widths[i] + (i == 0 ? 0 : 2))
          << line[i];
    }
    out << '\n';
  }
}

}  // namespace nvfuser_bench
