#include "base/terminal.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <sstream>

#include "base/json.h"

namespace nvfuser_bench {

namespace {

bool startsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace

int terminalColumns(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
    return 0;
  }
  return size.ws_col > 0 ? size.ws_col : 80;
}

int widthOf(const std::string& text) {
  return static_cast<int>(std::ranges::count_if(text, startsCharacter));
}

std::string printable(const std::string& text) {
  std::string result = validUtf8(text);
  std::ranges::replace_if(
      result, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return result;
}

std::string cut(const std::string& text, int width) {
  if (widthOf(text) <= width) {
    return text;
  }
  size_t end = 0;
  for (int room = width - 3; room > 0 || !startsCharacter(text[end]); ++end) {
    room -= startsCharacter(text[end]) ? 1 : 0;
  }
  return text.substr(0, end) + "...";
}

std::string wrap(const std::string& lead, const std::string& text, int indent, int columns) {
  std::string lines;
  std::string line = lead;
  const char* space = "";
  std::istringstream words(printable(text));
  for (std::string word; words >> word; space = " ") {
    if (widthOf(line) > indent && widthOf(line + space) + widthOf(word) > columns) {
      lines += line + '\n';
      line = std::string(indent, ' ') + word;
    } else {
      line += space + word;
    }
  }
  return lines + line + '\n';
}

}  // namespace nvfuser_bench
