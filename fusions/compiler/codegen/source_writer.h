#pragma once

#include "base/text.h"

namespace nvfuser_bench::compiler {

// Collects lines of source and keeps their indentation.
class SourceWriter {
 public:
  template <class... Parts>
  void line(const Parts&... parts) {
    const std::string content = concat(parts...);
    text_ += (content.empty() ? "" : std::string(2 * depth_, ' ')) + content + '\n';
  }

  template <class... Parts>
  void open(const Parts&... parts) {
    line(parts...);
    ++depth_;
  }

  template <class... Parts>
  void close(const Parts&... parts) {
    --depth_;
    line(parts...);
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 0;
};

}  // namespace nvfuser_bench::compiler
