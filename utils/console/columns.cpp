#include "utils/console/columns.h"

#include <functional>

#include "base/algorithms.h"
#include "base/terminal.h"

namespace nvfuser_bench {

Columns::Columns(std::vector<Column> columns, int room)
    : columns_(std::move(columns)), room_(room) {
  for (Column& column : columns_) {
    column.width = std::max({column.width, widthOf(column.heading), 1});
  }
  hideUntilItFits(Column::Need::Extra);
  gap_ = totalWidth() > room_ ? 1 : gap_;
  hideUntilItFits(Column::Need::Useful);
  hideUntilItFits(Column::Need::Important);
}

int Columns::totalWidth() const {
  int total = -gap_;
  for (const Column& column : columns_) {
    total += column.width > 0 ? gap_ + column.width : 0;
  }
  return total;
}

void Columns::hideUntilItFits(Column::Need need) {
  for (size_t i = columns_.size(); i-- > 0 && totalWidth() > room_;) {
    columns_[i].width = columns_[i].need == need ? 0 : columns_[i].width;
  }
}

std::string Columns::line(const std::vector<std::string>& cells) const {
  std::string text;
  int start = 0;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    if (column.width == 0) {
      continue;
    }
    const std::string cell = column.takesRest ? cut(cells.at(i), room_ - start) : cells.at(i);
    const int position = column.alignsLeft ? start : start + column.width - widthOf(cell);
    // A cell that is wider than expected takes from the gaps around it, but leaves one space.
    text.append(std::max(position - widthOf(text), start > 0 ? 1 : 0), ' ').append(cell);
    start += column.width + gap_;
  }
  return text;
}

std::string Columns::heading() const {
  return line(mapped(columns_, std::mem_fn(&Column::heading)));
}

}  // namespace nvfuser_bench
