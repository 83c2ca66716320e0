// Keeps a large product from being stored whole, as the logits before a loss would be. The kernels
// from the one that makes it to the last that uses it run in a loop, on one chunk of an axis at a
// time:
//
//   Forward, in chunks of rows           Backward, in chunks of the vocabulary
//   logits = x @ w                       dl = f(x @ w)
//   sums   = online_sum(logits)          dx += dl @ w     summed over the chunks
//                                        dw  = dl @ x     written piece by piece
//
// A kernel can be cut along an axis that it keeps, or along one that it only sums over.
#include "fusions/compiler/passes/chunks.h"

#include "base/text.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

// Few chunks keep the products efficient, and eight make the product a small part of the memory.
constexpr int64_t kUsualChunks = 8;
constexpr int64_t kMostChunkElements = 1 << 27;
constexpr int64_t kShortestChunk = 256;
// Chunks that start at multiples of this are as well aligned as their tensors.
constexpr int64_t kChunkGranule = 64;

class ChunkFinder {
 public:
  ChunkFinder(const Program& program, size_t first)
      : program_(program),
        graph_(program.graph),
        axes_(graph_[program.segments[first].product.value()].axes),
        loop_{first, first + 1} {
    for (size_t index = first; index < loop_.end; ++index) {
      for (const Store& store : program.segments[index].stores) {
        if (isSubset(axes_, graph_[store.value].axes)) {
          large_.push_back(store.buffer);
          loop_.end = std::max(loop_.end, endOfUses(store.buffer));
        }
      }
    }
  }

  // Returns the loop, or the reason that there is none.
  std::variant<ChunkLoop, std::string> run() && {
    if (!allOf(large_, [&](BufferId buffer) { return isPlainTemporary(buffer); })) {
      return "a value of its size is an output, or is used through a view";
    }
    for (const std::string& axis : axes_) {
      ChunkLoop::Cut cut{axis};
      bool fits = true;
      for (size_t index = loop_.first; fits && index < loop_.end; ++index) {
        fits = canCut(program_.segments[index], cut);
      }
      if (fits) {
        loop_.cuts.push_back(cut);
      }
    }
    if (loop_.cuts.empty()) {
      return concat("its kernels can be cut along none of [", join(axes_, ", "), "]");
    }
    return loop_;
  }

  const std::vector<BufferId>& largeBuffers() const { return large_; }

 private:
  size_t endOfUses(BufferId buffer) const {
    size_t end = program_.segments.size();
    while (end > 0 && !anyOf(program_.segments[end - 1].loads, [&](const auto& load) {
             return program_.owner(load.second) == buffer;
           })) {
      --end;
    }
    return end;
  }

  bool isPlainTemporary(BufferId buffer) const {
    return buffer >= std::ssize(graph_.inputs) + std::ssize(graph_.outputs) &&
           !program_.buffers[buffer].view && !anyOf(program_.buffers, [&](const Buffer& other) {
             return other.view && other.view->base == buffer && !other.lookup;
           });
  }

  bool isWrittenInLoop(BufferId buffer) const {
    return std::any_of(program_.segments.begin() + static_cast<int64_t>(loop_.first),
                       program_.segments.begin() + static_cast<int64_t>(loop_.end),
                       [&](const Segment& segment) {
                         return anyOf(segment.stores, [&](const Store& store) {
                           return program_.owner(store.buffer) == program_.owner(buffer);
                         });
                       });
  }

  bool canLoad(BufferId id, const ChunkLoop::Cut& cut) const {
    const Buffer& buffer = program_.buffers[id];
    const auto isSummed = [&](BufferId each) { return program_.owner(each) == program_.owner(id); };
    if (anyOf(cut.summed, isSummed) || (buffer.randomStream && contains(buffer.axes, cut.axis))) {
      return false;
    }
    if (buffer.lookup) {
      return buffer.lookup->axis != cut.axis && canLoad(buffer.view->base, cut) &&
             canLoad(buffer.lookup->indices, cut);
    }
    // A view, or a join that is written through views, could show parts of other chunks.
    const bool isIndirect = buffer.view || anyOf(program_.segments, [&](const Segment& segment) {
                              return anyOf(segment.stores, [&](const Store& store) {
                                return store.buffer != id && program_.owner(store.buffer) == id;
                              });
                            });
    return !isIndirect || !isWrittenInLoop(id);
  }

  // True if the values of `id` in all chunks add up to its value for the whole axis.
  bool addsUp(NodeId id, const Segment& segment) const {
    const Node& node = graph_[id];
    if (node.op == Op::Cast) {
      return isFloating(node.dtype) && addsUp(node.operands[0], segment);
    }
    return (id == segment.product && node.operands.size() == 2) ||
           (node.op == Op::Sum && contains(segment.reductions, id));
  }

  // Adds the kernel's results that must be summed to `cut`.
  bool canCut(const Segment& segment, ChunkLoop::Cut& cut) const {
    const auto isPartial = [&](NodeId id) {
      const Node& node = graph_[id];
      return node.op == Op::PartialSum ||
             (node.op == Op::Sum && !sameSet(node.reducedAxes(), segment.reduced));
    };
    if (!(segment.hasStages() || segment.product) || segment.scatters ||
        anyOf(segment.reductions, isPartial) ||
        !allOf(segment.loads, [&](const auto& load) { return canLoad(load.second, cut); })) {
      return false;
    }
    const bool sums = contains(
        segment.product ? graph_[*segment.product].reducedAxes() : segment.reduced, cut.axis);
    const auto needsWholeSum = [&](NodeId id) {
      return intersects(graph_.ancestry({graph_[id].operands[0]}), segment.reductions);
    };
    if (sums && anyOf(segment.reductions, needsWholeSum)) {
      return false;
    }
    for (const Store& store : segment.stores) {
      if (program_.isInput(store.buffer) || (sums && !addsUp(store.value, segment))) {
        return false;
      }
      if (sums) {
        cut.summed.push_back(store.buffer);
      }
    }
    return true;
  }

  const Program& program_;
  const Graph& graph_;
  Axes axes_;  // of the product
  ChunkLoop loop_;
  std::vector<BufferId> large_;  // the product's result, and what is stored of its size after it
};

}  // namespace

void findChunkLoop(Program& program) {
  for (size_t index = 0; index < program.segments.size(); ++index) {
    const std::optional<NodeId> product = program.segments[index].product;
    if (!product || !program.graph[*product].inChunks) {
      continue;
    }
    if (program.chunkLoop) {
      program.missedChunks.emplace_back("only one product of a fusion can run in chunks");
      return;
    }
    ChunkFinder finder(program, index);
    const std::vector<BufferId> large = finder.largeBuffers();
    auto outcome = std::move(finder).run();
    if (const std::string* reason = std::get_if<std::string>(&outcome)) {
      appendUnique(program.missedChunks, *reason);
      continue;
    }
    program.chunkLoop = std::get<ChunkLoop>(outcome);
    for (const BufferId buffer : large) {
      program.buffers[buffer].holdsOneChunk = true;
    }
  }
}

// Takes the axis that leaves least to add up.
std::optional<Chunks> chooseChunks(const Program& program, const Extents& extents) {
  if (!program.chunkLoop) {
    return std::nullopt;
  }
  const Axes& axes = program.segments[program.chunkLoop->first].domain;
  std::optional<Chunks> best;
  int64_t leastSummed = INT64_MAX;
  for (const ChunkLoop::Cut& cut : program.chunkLoop->cuts) {
    const int64_t total = extents[cut.axis];
    const int64_t across = std::max<int64_t>(1, extents.count(without(axes, {cut.axis})));
    const int64_t wanted = std::min(ceilDiv(total, kUsualChunks), kMostChunkElements / across);
    const int64_t length = std::max(kShortestChunk, roundUp(wanted, kChunkGranule));
    int64_t summed = 0;
    for (const BufferId buffer : cut.summed) {
      summed += extents.count(program.buffers[buffer].axes);
    }
    if (length < total && summed < leastSummed) {
      best = {cut, total, length};
      leastSummed = summed;
    }
  }
  return best;
}

}  // namespace nvfuser_bench::compiler
