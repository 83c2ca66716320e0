// Cuts a graph into kernels, with the aim of moving few bytes. Each reduction joins the first
// kernel that reduces the same axes of the same domain and has its operands ready. Each result
// joins the first kernel that already walks its axes. A product or an attention gets a kernel of
// its own, and a view becomes strides.
//
//   Graph                           Kernels
//   s = sum(x) over column          0: load x; s = sum(x) over column; store s
//   c = x - s                       1: load x, s; c = x - s; t = sum(c) over row; store c / t
//   t = sum(c) over row
//   output y = c / t
//
// Pointwise nodes such as c belong to no kernel. Each kernel that needs one computes it again, so
// mostly small reduced values travel through memory. connect.cpp then adds the loads and stores for
// those.
#include "fusions/compiler/passes/segment.h"

#include "base/algorithms.h"
#include "fusions/compiler/ir/views.h"
#include "fusions/compiler/passes/connect.h"
#include "fusions/compiler/passes/inner_sums.h"
#include "fusions/compiler/passes/view_layout.h"

namespace nvfuser_bench::compiler {

namespace {

// A kernel with more of either would run out of registers on a GPU.
constexpr size_t kMaxReductions = 6;
constexpr size_t kMaxResults = 8;

class Segmenter {
 public:
  Segmenter(const Graph& graph, const Strategy& strategy) : draft_(graph), strategy_(strategy) {
    if (strategy.tilesAttention) {
      attentions_ = findAttention(graph);
    }
  }

  Program run() && {
    for (NodeId id = 0; id < graph().size(); ++id) {
      if (graph()[id].isJoin()) {
        layOutJoin(id);
      }
    }
    for (const IndexRange& range : graph().ranges) {
      append({.loads = {{range.values, store(range.values)}}, .checks = range});
    }
    for (NodeId id = 0; id < graph().size(); ++id) {
      if (!waitsForLaterSum(id)) {
        place(id);
      }
    }
    for (size_t index = 0; index < graph().outputs.size(); ++index) {
      placeOutput({graph().outputs[index].value, draft_.outputBuffer(index)});
    }
    for (const Update& update : graph().updates) {
      placeStore({update.value, draft_.bufferOf.at(update.input)});
    }
    return connect(std::move(draft_));
  }

 private:
  const Graph& graph() const { return draft_.program.graph; }
  std::vector<Segment>& segments() { return draft_.program.segments; }

  const Attention* attentionOf(NodeId id) const {
    for (const Attention& attention : attentions_) {
      if (contains(attention.results, id) || contains(attention.given(), id)) {
        return &attention;
      }
    }
    return nullptr;
  }

  // Where an operand lies in the buffer of its join.
  View placeInJoin(NodeId id, int part) const {
    const Node& join = graph()[id];
    return describeView(draft_.bufferOf.at(id), viewOfOperand(join, part),
                        graph()[join.operands[part]].axes);
  }

  // Gives a join its buffer before anything is placed, so that attention can write the gradients
  // of q, k and v straight into its parts.
  void layOutJoin(NodeId id) {
    draft_.bufferOf[id] = draft_.newBuffer(id);
    for (int part = 0; part < std::ssize(graph()[id].operands); ++part) {
      NodeId source = graph()[id].operands[part];
      while (graph()[source].op == Op::Rename) {
        source = graph()[source].operands[0];
      }
      if (attentionOf(source) != nullptr && graph()[source].op == Op::Product &&
          !draft_.bufferOf.contains(source)) {
        draft_.bufferOf[source] = draft_.addView(source, placeInJoin(id, part));
        writtenInPlace_.emplace_back(id, part);
      }
    }
  }

  // True if a later sum reads the same data over the same axes. That sum may depend on more, and so
  // need a later kernel. Placing it first lets both share that kernel and read the data once.
  bool waitsForLaterSum(NodeId id) const {
    const Node& node = graph()[id];
    for (NodeId later = id + 1; node.op == Op::Sum && later < graph().size(); ++later) {
      const Node& other = graph()[later];
      if (other.op == Op::Sum && sameSet(other.axes, node.axes) &&
          sameSet(other.reducedAxes(), node.reducedAxes()) &&
          shareData(node.operands, other.operands, unionOf(node.axes, node.reducedAxes()))) {
        return true;
      }
    }
    return false;
  }

  // Assigns `id` to a kernel if it needs one, after assigning all that it depends on.
  void place(NodeId id) {
    const Node& node = graph()[id];
    if (node.isElementwise() || node.kind() == OpKind::Source || draft_.home.contains(id)) {
      return;
    }
    if (const Attention* attention = attentionOf(id)) {
      return placeAttention(*attention);
    }
    switch (node.op) {
      case Op::Sum:
      case Op::Max:
      case Op::Mean:
      case Op::Variance:
      case Op::OnlineMax:
      case Op::OnlineSum:
      case Op::PartialSum:
        return placeReduction(id);
      case Op::Gather:  // Each kernel that needs it looks it up, in operands that are in memory.
        store(node.operands[0]);
        store(node.operands[1]);
        return;
      case Op::ScatterAdd:
        return placeScatter(id);
      case Op::Product:
        return placeProduct(id);
      case Op::Stack:
      case Op::Merge:
      case Op::Concatenate:
        return placeJoin(id);
      case Op::Rename:
      case Op::Select:
      case Op::Split:
      case Op::Slice:
      case Op::Digit:
        return placeView(id);
      case Op::Input:
      case Op::Constant:
      case Op::Count:
      case Op::Random:
      case Op::Position:
      case Op::Cast:
      case Op::Pointwise:
      case Op::Broadcast:
        break;
    }
    throwUnexpected(node.op, "placement in a kernel");
  }

  // A view needs no kernel of its own, only its base in memory.
  void placeView(NodeId id) {
    const Node& view = graph()[id];
    const NodeId base = view.operands[0];
    draft_.bufferOf[id] = draft_.addView(id, describeView(store(base), view.attributes, view.axes));
    draft_.home[id] = draft_.home.at(base);
    if (view.op == Op::Digit) {
      draft_.program.buffers.back().digit = view.get<DigitPlace>().place;
    }
  }

  // Places all that `value` depends on, and returns the first kernel that can compute it.
  int placeOperands(NodeId value) {
    int first = 0;
    for (const NodeId id : draft_.expression({value})) {
      place(id);
      if (draft_.home.contains(id)) {
        // These are read from memory, so each is ready only after the kernel that writes it.
        const bool isIndirect =
            graph()[id].isView() || graph()[id].isJoin() || contains(innerSums_, id);
        first = std::max(first, draft_.home.at(id) + (isIndirect ? 1 : 0));
      } else if (graph()[id].op == Op::Gather) {
        for (const NodeId operand : graph()[id].operands) {
          first = std::max(first, draft_.home.at(operand) + 1);
        }
      }
    }
    return first;
  }

  // Makes sure that some kernel writes `value` to memory, and returns its buffer.
  BufferId store(NodeId value) {
    placeOperands(value);
    if (!draft_.home.contains(value)) {
      const BufferId buffer = draft_.bufferOf[value] = draft_.newBuffer(value);
      draft_.home[value] = placeStore({value, buffer});
    }
    return draft_.exported(value);
  }

  // Returns the first kernel that can compute `value` and passes `accepts`. If there is none, it
  // appends `fresh`.
  template <class Accepts>
  int findSegment(NodeId value, Accepts accepts, const Segment& fresh) {
    int index = placeOperands(value);
    while (index < std::ssize(segments()) && !accepts(segments()[index])) {
      ++index;
    }
    return index < std::ssize(segments()) ? index : append(fresh);
  }

  int append(const Segment& segment) {
    segments().push_back(segment);
    return static_cast<int>(segments().size()) - 1;
  }

  void placeReduction(NodeId id) {
    const Node& node = graph()[id];
    const Axes& domain = graph()[node.operands[0]].axes;
    const auto host = strategy_.nestsSums ? enclosingReduction(graph(), id) : std::nullopt;
    if (host) {
      innerSums_.push_back(id);
    }
    const Axes reduced = node.op == Op::PartialSum ? without(domain, node.reducedAxes())
                                                   : graph()[host.value_or(id)].reducedAxes();
    const auto accepts = [&](const Segment& segment) {
      return !segment.isTiled() && sameSet(segment.domain, domain) &&
             sameSet(segment.reduced, reduced) && segment.reductions.size() < kMaxReductions;
    };
    const int index =
        findSegment(node.operands[0], accepts, {.domain = domain, .reduced = reduced});
    segments()[index].reductions.push_back(id);
    draft_.home[id] = index;
  }

  void placeProduct(NodeId id) {
    Segment segment{.domain = graph()[id].axes, .product = id};
    for (const NodeId operand : graph()[id].operands) {
      segment.loads[operand] = store(operand);
    }
    draft_.home[id] = append(segment);
  }

  void placeScatter(NodeId id) {
    const Node& node = graph()[id];
    placeOperands(node.operands[0]);
    const Buckets buckets = draft_.addBuckets(id, store(node.operands[1]));
    append({.loads = {{node.operands[1], buckets.indices}}, .sorts = buckets});
    draft_.home[id] = append({.domain = unionOf(node.axes, node.get<Scattering>().summed),
                              .reductions = {id},
                              .scatters = buckets});
  }

  void placeJoin(NodeId id) {
    int last = 0;
    for (int part = 0; part < std::ssize(graph()[id].operands); ++part) {
      const NodeId operand = graph()[id].operands[part];
      if (contains(writtenInPlace_, std::pair(id, part))) {
        store(operand);
        last = std::max(last, draft_.home.at(operand));
      } else {
        const View view = placeInJoin(id, part);
        last = std::max(last, placeStore({operand, draft_.addView(operand, view)}));
      }
    }
    draft_.home[id] = last;
  }

  // True for a costly value that is the same along a row or a column of the scores, such as 1 /
  // total in a backward pass. An earlier kernel computes it once, instead of attention in every
  // tile.
  bool isWorthHoisting(NodeId id, const Attention& attention) const {
    const Node& node = graph()[id];
    return node.isCostly() && !node.axes.empty() &&
           !isSubset({attention.query, attention.key}, node.axes) &&
           !contains(graph().ancestry({id}), attention.scores);
  }

  void placeAttention(const Attention& attention) {
    Segment segment{.attention = attention};
    for (const NodeId matrix : attention.matrices()) {
      segment.loads[matrix] = store(matrix);
    }
    const auto read = without(draft_.expression(attention.generated()), attention.given());
    for (const NodeId id : read) {
      place(id);
    }
    for (const NodeId id : read) {
      if (isWorthHoisting(id, attention) || graph()[id].op == Op::Gather) {
        store(id);
      }
    }
    const int index = append(segment);
    for (const NodeId id : unionOf(attention.results, attention.given())) {
      if (!graph()[id].isElementwise()) {
        draft_.home[id] = index;
      }
    }
    for (const NodeId result : attention.results) {
      const BufferId buffer = draft_.bufferOf.contains(result)
                                  ? draft_.bufferOf.at(result)
                                  : draft_.bufferOf[result] = draft_.newBuffer(result);
      segments()[index].stores.push_back({result, buffer});
    }
  }

  void placeOutput(const Store& output) {
    const auto home = draft_.home.find(output.value);
    if (home != draft_.home.end() && home->second >= 0 &&
        (segments()[home->second].isTiled() || segments()[home->second].scatters)) {
      draft_.exported(output.value);
    }
    const auto stored = draft_.bufferOf.find(output.value);
    if (stored == draft_.bufferOf.end() || stored->second != output.buffer) {
      placeStore(output);
    }
  }

  // True if the expressions of `these` and `those` have a value of the domain's full size in
  // common.
  bool shareData(const std::vector<NodeId>& these, const std::vector<NodeId>& those,
                 const Axes& domain) const {
    const auto theirs = draft_.expression(those);
    return anyOf(draft_.expression(these), [&](NodeId id) {
      return contains(theirs, id) && sameSet(graph()[id].axes, domain);
    });
  }

  // True if the kernel of a product or a scatter can go on to compute `store` from its result.
  bool canFollow(const Store& store, NodeId result) const {
    const std::vector<NodeId> read = draft_.expression({store.value});
    return sameSet(graph()[store.value].axes, graph()[result].axes) &&
           !draft_.program.isInput(store.buffer) && contains(read, result) &&
           !anyOf(read, [&](NodeId id) { return graph()[id].op == Op::Gather; });
  }

  int placeStore(const Store& store) {
    const Axes& axes = graph()[store.value].axes;
    const auto accepts = [&](const Segment& segment) {
      if (segment.stores.size() >= kMaxResults) {
        return false;
      }
      if (segment.product) {
        return strategy_.fusesEpilogues && canFollow(store, *segment.product);
      }
      if (segment.scatters || !segment.hasStages()) {
        return segment.scatters && canFollow(store, segment.scatters->scatter);
      }
      if (segment.reduced.empty() && axes != segment.domain &&
          !shareData({store.value}, mapped(segment.stores, std::mem_fn(&Store::value)),
                     segment.domain)) {
        return false;  // Joining saves no loads, and one result would be walked against its order.
      }
      return sameSet(axes, segment.domain) ||
             sameSet(axes, without(segment.domain, segment.reduced));
    };
    const int index = findSegment(store.value, accepts, {.domain = axes});
    segments()[index].stores.push_back(store);
    return index;
  }

  Draft draft_;
  Strategy strategy_;
  std::vector<Attention> attentions_;
  std::vector<NodeId> innerSums_;
  std::vector<std::pair<NodeId, int>> writtenInPlace_;  // each join and part that attention writes
};

}  // namespace

Program segment(const Graph& graph, const Strategy& strategy) {
  return Segmenter(graph, strategy).run();
}

}  // namespace nvfuser_bench::compiler
