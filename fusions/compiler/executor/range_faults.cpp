#include "fusions/compiler/executor/range_faults.h"

#include <ATen/ops/full.h>

#include <mutex>

#include "base/errors.h"
#include "fusions/compiler/runtime/range_check.h"

namespace nvfuser_bench::compiler {

namespace {

// The words are never freed, since a GPU could write to one after its executor has gone.
int64_t* lastingWords(int64_t count, bool isPinned) {
  static std::mutex mutex;
  static auto& all = *new std::vector<at::Tensor>;
  const std::lock_guard lock(mutex);
  all.push_back(at::full({count}, int64_t{runtime::kAllInRange},
                         at::TensorOptions(c10::kLong).pinned_memory(isPinned)));
  return all.back().data_ptr<int64_t>();
}

// The input that `id` is or shows a part of, or else the node's own name.
std::string sourceOf(const Graph& graph, NodeId id) {
  return graph[id].isView()       ? sourceOf(graph, graph[id].operands[0])
         : graph[id].name.empty() ? identifier(graph, id)
                                  : graph[id].name;
}

}  // namespace

RangeFaults::RangeFaults(const Graph& graph, c10::Device device)
    : graph_(graph), isDelayed_(device.is_cuda()), sizes_(graph.ranges.size()) {
  if (!sizes_.empty()) {
    words_ = lastingWords(std::ssize(sizes_), isDelayed_);
  }
}

void* RangeFaults::wordFor(size_t number, int64_t size) {
  sizes_.at(number) = size;
  return const_cast<int64_t*>(words_ + number);
}

void RangeFaults::throwIfAny() {
  for (size_t number = 0; number < sizes_.size(); ++number) {
    if (const int64_t value = words_[number]; value != runtime::kAllInRange) {
      words_[number] = runtime::kAllInRange;
      const IndexRange& range = graph_.ranges[number];
      refuse("the ", range.isLength ? "length " : "index ", value, " in '",
             sourceOf(graph_, range.values), "' is out of range for the axis '", range.axis,
             "', which has the size ", sizes_[number],
             isDelayed_ ? "; the GPU may have met it in an earlier call" : "");
    }
  }
}

}  // namespace nvfuser_bench::compiler
