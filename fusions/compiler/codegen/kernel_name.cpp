#include "fusions/compiler/codegen/kernel_name.h"

#include "base/text.h"
#include "fusions/compiler/passes/differentiate.h"

namespace nvfuser_bench::compiler {

namespace {

// The name of the output that `store` writes, or else of its value. Empty if that has no name.
std::string roleOf(const Program& program, const Store& store) {
  const Graph& graph = program.graph;
  const std::string& name = program.buffers[store.buffer].name;
  const bool isInSignature = store.buffer < std::ssize(graph.inputs) + std::ssize(graph.outputs);
  return isInSignature && !name.starts_with(kSavedPrefix) ? name : graph[store.value].name;
}

}  // namespace

std::string kernelName(const Program& program, const std::string& kind,
                       const std::vector<Store>& stores) {
  auto roles = mapped(stores, [&](const Store& store) { return roleOf(program, store); });
  std::erase(roles, "");
  if (roles.empty()) {
    roles = mapped(stores, [&](const Store& store) { return opName(program.graph[store.value]); });
  }
  return concat("fused_", kind, '_', join(unionOf({}, roles), "_"));
}

}  // namespace nvfuser_bench::compiler
