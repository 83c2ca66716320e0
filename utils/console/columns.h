// Lays out a table whose lines are printed one by one, before all its cells are known.
#pragma once

#include <string>
#include <vector>

namespace nvfuser_bench {

struct Column {
  // Says which columns a narrow terminal goes without. The least needed go first, from the right.
  enum class Need { Essential, Important, Useful, Extra };

  std::string heading;
  int width = 0;  // Of the widest cell that is expected. The heading may be wider.
  Need need = Need::Essential;
  bool alignsLeft = false;
  bool takesRest = false;  // It takes the rest of the line, and longer cells are cut.
};

class Columns {
 public:
  Columns(std::vector<Column> columns, int room);

  // Takes a cell for every column, shown or not.
  std::string line(const std::vector<std::string>& cells) const;
  std::string heading() const;

 private:
  int totalWidth() const;
  void hideUntilItFits(Column::Need need);

  std::vector<Column> columns_;  // A hidden one has a width of 0.
  int room_;
  int gap_ = 2;
};

}  // namespace nvfuser_bench
