// The second half of the segment pass: once every value has a kernel, finds what each kernel loads.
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
  Buckets addBuckets(NodeId scatter, BufferId indices);
  // Returns the buffer of an output that has this value and is not yet written, or else a new one.
  BufferId newBuffer(NodeId value);
  // Returns the buffer that holds `value`. If there is none, the kernel that computes it gets a
  // store.
  BufferId exported(NodeId value);

  // The nodes that kernel number `reader` needs for `roots`. The walk stops at values that earlier
  // kernels finish, and at nodes that are not elementwise.
  std::vector<NodeId> expression(const std::vector<NodeId>& roots, int reader = INT_MAX) const;
  bool isEarlier(NodeId id, int reader) const { return home.contains(id) && home.at(id) < reader; }

  Program program;
  // The kernel that finishes each value. It is -1 for inputs, random numbers and positions.
  std::map<NodeId, int> home;
  std::map<NodeId, BufferId> bufferOf;
};

Program connect(Draft draft);

}  // namespace nvfuser_bench::compiler
