#pragma once

#include <ostream>
#include <string>

#include "utils/options/options.h"

namespace nvfuser_bench {

enum class Tone { Plain, Heading, Doubt, Failure };

// A terminal to print lines on. It prints users' text, such as names and errors, only as text.
class Screen {
 public:
  Screen(std::ostream& out, int columns, bool hasColour)
      : out_(out), columns_(columns), hasColour_(hasColour) {}

  int columns() const { return columns_; }

  void line(const std::string& text = "", Tone tone = Tone::Plain) const;
  // Prints `text` over as many lines as it needs. Those after the first are indented by `hang`
  // more.
  void paragraph(int indent, const std::string& text, int hang = 0) const;
  // Prints a blank line and then the title.
  void section(const std::string& title, Tone tone = Tone::Heading) const;

 private:
  std::ostream& out_;
  int columns_;
  bool hasColour_;
};

// Returns standard output if it is a terminal and no flag asks for one of Google Benchmark's
// formats.
std::optional<Screen> screenForPeople(const Options& options);

}  // namespace nvfuser_bench
