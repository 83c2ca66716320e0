#include "fusions/compiler/passes/segment.h"

#include "fusions/compiler/support/algorithms.h"
#include "fusions/compiler/support/text.h"

namespace nvfuser_bench::compiler {

namespace {

// A kernel with more of either would run out of registers on a GPU.
constexpr size_t kMaxReductions = 6;
constexpr size_t kMaxResults = 8;

class Segmenter {
 public:
  explicit Segmenter(const Graph& graph) : program_{graph, {}, {}} {}

  Program run() && {
    for (const NodeId input : graph().inputs) {
      bufferOf_[input] = addBuffer(graph()[input].name, input);
    }
    for (NodeId id = 0; id < graph().size(); ++id) {
      if (graph()[id].isReduction()) {
        placeReduction(id);
      }
    }
    for (const Output& output : graph().outputs) {
      placeStore({output.value, addBuffer(output.name, output.value)});
    }
    for (const Update& update : graph().updates) {
      placeStore({update.value, bufferOf_.at(update.input)});
    }
    for (size_t index = 0; index < segments().size(); ++index) {
      connectLoads(index);
    }
    deferUnsafeUpdates();
    return std::move(program_);
  }

 private:
  const Graph& graph() const { return program_.graph; }
  std::vector<Segment>& segments() { return program_.segments; }

  BufferId addBuffer(const std::string& name, NodeId like) {
    program_.buffers.push_back({name, graph()[like].dtype, graph()[like].axes});
    return static_cast<BufferId>(program_.buffers.size()) - 1;
  }

  // What must be computed for `roots`, as far back as inputs and reductions.
  std::vector<NodeId> expression(const std::vector<NodeId>& roots) const {
    return graph().ancestry(roots, [&](NodeId id) { return graph()[id].isReduction(); });
  }

  // The first kernel that `accepts` and in which `value` can be computed, or else `fresh`.
  template <class Accepts>
  size_t findSegment(NodeId value, Accepts accepts, const Segment& fresh) {
    size_t index = 0;
    for (const NodeId id : expression({value})) {
      if (graph()[id].isReduction()) {
        index = std::max(index, home_.at(id));
      }
    }
    while (index < segments().size() && !accepts(segments()[index])) {
      ++index;
    }
    if (index == segments().size()) {
      segments().push_back(fresh);
    }
    return index;
  }

  void placeReduction(NodeId id) {
    const Node& node = graph()[id];
    const Axes& domain = graph()[node.operands[0]].axes;
    const Axes reduced = node.op == Op::PartialSum ? without(domain, node.over) : node.over;
    const auto accepts = [&](const Segment& segment) {
      return sameSet(segment.domain, domain) && sameSet(segment.reduced, reduced) &&
             segment.reductions.size() < kMaxReductions;
    };
    home_[id] = findSegment(node.operands[0], accepts, {.domain = domain, .reduced = reduced});
    segments()[home_[id]].reductions.push_back(id);
  }

  void placeStore(const Store& store) {
    const Axes& axes = graph()[store.value].axes;
    const auto accepts = [&](const Segment& segment) {
      const bool fits =
          sameSet(axes, segment.domain) || sameSet(axes, without(segment.domain, segment.reduced));
      return fits && segment.stores.size() < kMaxResults;
    };
    const size_t index = findSegment(store.value, accepts, {.domain = axes});
    segments()[index].stores.push_back(store);
  }

  std::vector<NodeId> roots(const Segment& segment, bool elementsOnly) const {
    auto values = mapped(segment.reductions, [&](NodeId id) { return graph()[id].operands[0]; });
    for (const Store& store : segment.stores) {
      if (!elementsOnly || intersects(graph()[store.value].axes, segment.elementAxes())) {
        values.push_back(store.value);
      }
    }
    return values;
  }

  void connectLoads(size_t index) {
    for (const NodeId id : expression(roots(segments()[index], false))) {
      const bool reducedElsewhere = graph()[id].isReduction() && home_.at(id) != index;
      if (reducedElsewhere && !bufferOf_.contains(id)) {
        bufferOf_[id] = addBuffer(identifier(graph(), id), id);
        segments()[home_.at(id)].stores.push_back({id, bufferOf_[id]});
      }
      if (graph()[id].op == Op::Random && !bufferOf_.contains(id)) {
        bufferOf_[id] = addBuffer(identifier(graph(), id), id);
        program_.buffers.back().randomStream = static_cast<int>(graph()[id].constant);
      }
      if (reducedElsewhere || graph()[id].op == Op::Input || graph()[id].op == Op::Random) {
        segments()[index].loads[id] = bufferOf_.at(id);
      }
    }
  }

  // True if a later kernel, or another thread of this one, could read `input` after it is stored.
  bool isReadAfterUpdate(NodeId input, size_t index) {
    for (size_t later = index + 1; later < segments().size(); ++later) {
      if (segments()[later].loads.contains(input)) {
        return true;
      }
    }
    const Segment& segment = segments()[index];
    return !intersects(graph()[input].axes, segment.elementAxes()) &&
           contains(expression(roots(segment, true)), input);
  }

  // Such an update goes to a buffer of its own, which a last kernel copies into place.
  void deferUnsafeUpdates() {
    std::vector<Segment> copies;
    for (size_t index = 0; index < segments().size(); ++index) {
      for (Store& store : segments()[index].stores) {
        if (program_.isInput(store.buffer) &&
            isReadAfterUpdate(graph().inputs[store.buffer], index)) {
          const BufferId draft = addBuffer(identifier(graph(), store.value), store.value);
          copies.push_back({.domain = graph()[store.value].axes,
                            .stores = {store},
                            .loads = {{store.value, draft}}});
          store.buffer = draft;
        }
      }
    }
    segments().insert(segments().end(), copies.begin(), copies.end());
  }

  Program program_;
  std::map<NodeId, size_t> home_;  // the kernel of each reduction
  std::map<NodeId, BufferId> bufferOf_;
};

}  // namespace

Program segment(const Graph& graph) { return Segmenter(graph).run(); }

}  // namespace nvfuser_bench::compiler
