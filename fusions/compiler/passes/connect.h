// The second half of segmenting: once every value has its kernel, what each kernel must load.
#pragma once

#include <climits>

#include "fusions/compiler/passes/program.h"

namespace nvfuser_bench::compiler {

// A program whose kernels do not know their loads yet.
struct Draft {
  explicit Draft(const Graph& graph);

  BufferId outputBuffer(size_t index) const;
  BufferId addBuffer(const std::string& name, NodeId like);
  BufferId addView(NodeId like, const View& view);
  // That of an output with this value, or else a new one.
  BufferId newBuffer(NodeId value);
  // Has the value's own kernel store it, unless it is in memory already.
  BufferId exported(NodeId value);

  // What kernel number `reader` must compute for `roots`, as far back as what it can load.
  std::vector<NodeId> expression(const std::vector<NodeId>& roots, int reader = INT_MAX) const;
  bool isEarlier(NodeId id, int reader) const { return home.contains(id) && home.at(id) < reader; }

  Program program;
  std::map<NodeId, int> home;  // the kernel that finishes a value, or -1 where none needs to
  std::map<NodeId, BufferId> bufferOf;
};

Program connect(Draft draft);

}  // namespace nvfuser_bench::compiler
