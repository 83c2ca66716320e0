// Fits text to a terminal. Widths count characters of UTF-8, not bytes.
#pragma once

#include <string>

namespace nvfuser_bench {

// Returns the width of the terminal that a file descriptor leads to, or 0 if it leads elsewhere.
int terminalColumns(int descriptor);

int widthOf(const std::string& text);

// Replaces control characters with spaces, so that users' text cannot move the cursor.
std::string printable(const std::string& text);

// Shortens longer text to `width`, and ends it with "...".
std::string cut(const std::string& text, int width);

// Breaks `text` at spaces into lines of `columns`. The first starts with `lead`, and the others
// with `indent` spaces. A word that is longer than a line stays whole.
std::string wrap(const std::string& lead, const std::string& text, int indent, int columns);

}  // namespace nvfuser_bench
