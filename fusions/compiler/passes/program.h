// A graph cut into kernels. Nothing here depends on sizes or on the device.
#pragma once

#include <map>

#include "base/algorithms.h"
#include "fusions/compiler/ir/attention.h"

namespace nvfuser_bench::compiler {

using BufferId = int;

// A part of another buffer, or all of it with other axes.
struct View {
  // One step along an axis of the view is a step along `axis` of the base, as long as the number of
  // elements that `innerFactors` span.
  struct Step {
    std::string axis;
    Axes innerFactors{};
  };

  // A part starts along `axis` of the base, at `index` plus the sizes of `earlierPieces`.
  struct Start {
    std::string axis;
    int64_t index;
    Axes earlierPieces{};
  };

  BufferId base;
  std::vector<Step> steps;
  std::optional<Start> start{};  // empty if the view covers its base
};

// What makes a view a gather's result: each element lies as far along `axis` of the base as its
// index says.
struct Lookup {
  BufferId indices;
  std::string axis;
};

// A tensor in memory.
struct Buffer {
  std::string name;
  DataType dtype;
  Axes axes;
  // Set for random numbers, which have no memory: kernels compute each from its index and the seed.
  std::optional<int> randomStream{};
  bool holdsPositions = false;
  std::optional<View> view{};
  std::optional<Lookup> lookup{};
  std::optional<int> digit{};  // set for a view from which kernels load one digit of each integer
  bool holdsOneChunk = false;  // only kernels that run in chunks use it
};

struct Store {
  NodeId value;
  BufferId buffer;
};

// A scatter's indices, sorted by the place that they name. For each place, `members` lists its
// terms from `begins` up to `ends`, in their original order.
struct Buckets {
  NodeId scatter;
  BufferId indices;
  BufferId begins;
  BufferId ends;
  BufferId members;
};

// One kernel. It walks the axes of `domain`, reduces those in `reduced` and keeps the others.
// Fixing the kept axes gives a slice, such as one row of a layer norm. Slices are independent of
// each other.
struct Segment {
  Axes domain{};
  Axes reduced{};
  std::vector<NodeId> reductions{};
  std::vector<Store> stores{};
  std::map<NodeId, BufferId> loads{};
  // A kernel with either of these works in tiles, and has no slices.
  std::optional<NodeId> product{};
  std::optional<Attention> attention{};

  // These three work on indices. The first checks them, the second sorts them, and the third adds
  // up the terms in each bucket.
  std::optional<IndexRange> checks{};
  std::optional<Buckets> sorts{};
  std::optional<Buckets> scatters{};

  bool isTiled() const { return product || attention; }
  bool hasStages() const { return !isTiled() && !checks && !sorts; }

  // The axes that vary within a slice. With nothing to reduce, the whole domain is one slice.
  const Axes& elementAxes() const { return reduced.empty() ? domain : reduced; }
};

// The graphs that a program was lowered through. Only --dump_kernels reads them.
struct GraphHistory {
  std::optional<Graph> forward;  // set if `given` is the backward pass of this graph
  Graph given;
  Graph simplified;
  Graph contracted;
};

// The kernels from `first` up to `end`, which make and use a product that is not stored whole.
struct ChunkLoop {
  // An axis along which they can be cut, and the results that are then sums over all chunks.
  struct Cut {
    std::string axis;
    std::vector<BufferId> summed{};
  };

  size_t first;
  size_t end;
  std::vector<Cut> cuts{};
};

struct Program {
  Graph graph;
  std::vector<Buffer> buffers;  // the inputs, the outputs, then all others
  std::vector<Segment> segments;
  std::string form{};  // in words, how it differs from the other programs for the same graph
  std::shared_ptr<const GraphHistory> history{};
  std::vector<std::string> missedAttention{};  // why what looks like attention has no tiled form
  std::optional<ChunkLoop> chunkLoop{};
  std::vector<std::string> missedChunks{};  // why a product that asks for chunks is stored whole
  Axes shortAxes{};                         // whose positions this form compares as float32

  bool tilesAttention() const {
    return anyOf(segments, [](const Segment& segment) { return segment.attention.has_value(); });
  }

  bool isInput(BufferId buffer) const { return buffer < static_cast<int>(graph.inputs.size()); }

  // True if a kernel reads the memory of `buffer`.
  bool isLoaded(BufferId buffer) const {
    return anyOf(segments, [&](const Segment& segment) {
      return anyOf(segment.loads,
                   [&](const auto& load) { return owner(load.second) == owner(buffer); });
    });
  }

  // True for an input, or a view of one, that no kernel writes.
  bool isConstant(BufferId buffer) const {
    return isInput(owner(buffer)) && !anyOf(segments, [&](const Segment& segment) {
             return anyOf(segment.stores,
                          [&](const Store& store) { return owner(store.buffer) == owner(buffer); });
           });
  }

  // The buffer that owns the memory of `buffer`: itself, unless it is a view.
  BufferId owner(BufferId buffer) const {
    return buffers[buffer].view ? owner(buffers[buffer].view->base) : buffer;
  }
};

}  // namespace nvfuser_bench::compiler
