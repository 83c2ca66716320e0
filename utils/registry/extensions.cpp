#include "utils/registry/extensions.h"

#include "base/algorithms.h"
#include "base/errors.h"

namespace nvfuser_bench {

Extensions& Extensions::global() {
  static Extensions extensions;
  return extensions;
}

void requireExtensions(const char* flag) {
  if (!Extensions::global().loadPlugin) {
    refuse(flag,
           " needs the Python module. Run ./nvfuser_bench in the checkout, or python -m "
           "nvfuser_bench");
  }
}

Peers makePeers(const std::vector<std::string>& names, bool onCuda) {
  return mapped(names, [&](const std::string& name) {
    requireExtensions("--peers");
    return std::make_shared<const Peer>(Extensions::global().makePeer(name, onCuda));
  });
}

}  // namespace nvfuser_bench
