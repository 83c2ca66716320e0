#include "fusions/compiler/codegen/runtime_headers.h"

#include "base/errors.h"
#include "base/files.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

const std::vector<RuntimeHeader>& runtimeHeaders() {
  static const std::vector<RuntimeHeader> kHeaders{
#include "runtime_headers.inc"
  };
  return kHeaders;
}

void writeRuntimeHeaders(const std::filesystem::path& directory) {
  for (const RuntimeHeader& header : runtimeHeaders()) {
    const std::filesystem::path path = directory / header.path;
    std::error_code error;
    if (std::filesystem::create_directories(path.parent_path(), error); error) {
      refuse("cannot create ", path.parent_path(), ": ", error.message());
    }
    writeFile(path, header.text);
  }
}

const std::string& allRuntimeHeaderText() {
  static const std::string kText =
      join(runtimeHeaders(), "", [](const RuntimeHeader& header) { return header.text; });
  return kText;
}

}  // namespace nvfuser_bench::compiler
