#include "utils/console/screen.h"

#include <unistd.h>

#include <iostream>

#include "base/process.h"
#include "base/terminal.h"
#include "utils/options/values.h"

namespace nvfuser_bench {

namespace {

const char* escapeFor(Tone tone) {
  switch (tone) {
    case Tone::Plain:
      break;
    case Tone::Heading:
      return "\033[1m";
    case Tone::Doubt:
      return "\033[33m";
    case Tone::Failure:
      return "\033[31m";
  }
  return "";
}

bool wantsColour(const Options& options) {
  const std::string asked = options.passedOn("benchmark_color");
  if (asked.empty() || asked == "auto") {
    return environment("NO_COLOR").empty() && environment("TERM", "dumb") != "dumb";
  }
  return parseBool(asked);
}

}  // namespace

void Screen::line(const std::string& text, Tone tone) const {
  std::string shown = printable(text);
  shown.erase(shown.find_last_not_of(' ') + 1);
  const bool paints = hasColour_ && tone != Tone::Plain;
  out_ << (paints ? escapeFor(tone) + shown + "\033[0m" : shown) << '\n' << std::flush;
}

void Screen::paragraph(int indent, const std::string& text, int hang) const {
  out_ << wrap(std::string(indent, ' '), text, indent + hang, columns_) << std::flush;
}

void Screen::section(const std::string& title, Tone tone) const {
  line();
  line(title, tone);
}

std::optional<Screen> screenForPeople(const Options& options) {
  const int columns = terminalColumns(STDOUT_FILENO);
  const std::string tabular = options.passedOn("benchmark_counters_tabular");
  if (columns == 0 || options.formatIsGiven || (!tabular.empty() && parseBool(tabular))) {
    return std::nullopt;
  }
  return Screen(std::cout, columns, wantsColour(options));
}

}  // namespace nvfuser_bench
