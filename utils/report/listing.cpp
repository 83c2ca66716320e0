#include "utils/report/listing.h"

#include <iomanip>
#include <set>

#include "base/algorithms.h"
#include "base/json.h"
#include "base/text.h"

namespace nvfuser_bench {

namespace {

struct Stem {
  std::string name;
  std::vector<std::string> axes;
  std::vector<std::string> types{};
  std::set<std::vector<int64_t>> shapes{};
};

std::vector<Stem> stemsOf(const std::vector<ListedRow>& rows) {
  std::vector<Stem> stems;
  for (const ListedRow& row : rows) {
    const auto found = std::ranges::find(stems, row.stem, &Stem::name);
    Stem& stem = found == stems.end() ? stems.emplace_back(Stem{row.stem, row.axes}) : *found;
    appendUnique(stem.types, row.family.substr(row.stem.size() + 1));
    stem.shapes.insert(row.shape);
  }
  return stems;
}

std::string csvField(const std::string& text) { return concat(std::quoted(text, '"', '"')); }

void printJsonList(const char* key, const std::vector<Json>& entries, std::ostream& out) {
  out << "{\n  \"" << key << "\": [\n    " << join(entries, ",\n    ", jsonLine) << "\n  ]\n}\n";
}

void printStems(const std::vector<Stem>& stems, std::ostream& out) {
  int nameWidth = 4;
  int axesWidth = 9;
  int typesWidth = 5;
  for (const Stem& stem : stems) {
    nameWidth = std::max<int>(nameWidth, stem.name.size());
    axesWidth = std::max<int>(axesWidth, join(stem.axes, " ").size());
    typesWidth = std::max<int>(typesWidth, join(stem.types, " ").size());
  }
  const auto line = [&](const auto& name, const auto& axes, const auto& types, const auto& shapes) {
    out << std::left << std::setw(nameWidth + 2) << name << std::setw(axesWidth + 2) << axes
        << std::setw(typesWidth) << types << std::right << std::setw(7) << shapes << '\n';
  };
  line("Stem", "Arguments", "Types", "Shapes");
  for (const Stem& stem : stems) {
    line(stem.name, join(stem.axes, " "), join(stem.types, " "), stem.shapes.size());
  }
}

}  // namespace

void listRows(const std::vector<ListedRow>& rows, const std::string& format, std::ostream& out) {
  if (format == "json") {
    const auto entry = [](const ListedRow& row) { return Json{{"name", row.name}}; };
    return printJsonList("benchmarks", mapped(rows, entry), out);
  }
  out << (format == "csv" ? "name\n" : "");
  for (const ListedRow& row : rows) {
    out << (format == "csv" ? csvField(row.name) : row.name) << '\n';
  }
}

void listFamilies(const std::vector<ListedRow>& rows, const std::string& format,
                  std::ostream& out) {
  const std::vector<Stem> stems = stemsOf(rows);
  if (format == "json") {
    const auto entry = [](const Stem& stem) {
      return Json{{"stem", stem.name},
                  {"arguments", stem.axes},
                  {"types", stem.types},
                  {"shapes", stem.shapes.size()}};
    };
    printJsonList("families", mapped(stems, entry), out);
  } else if (format == "csv") {
    out << "stem,arguments,types,shapes\n";
    for (const Stem& stem : stems) {
      out << csvField(stem.name) << ',' << csvField(join(stem.axes, " ")) << ','
          << csvField(join(stem.types, " ")) << ',' << stem.shapes.size() << '\n';
    }
  } else {
    printStems(stems, out);
  }
}

}  // namespace nvfuser_bench
