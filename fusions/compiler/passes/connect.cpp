// Connects the kernels of a draft through memory. segment.cpp has decided which kernel computes
// each reduction, product and result. Wherever a kernel needs a value of an earlier one, this adds
// a buffer, a store to the earlier kernel and a load to the later one.
//
//   Before                               After
//   kernel 0: s = sum(x) over column     kernel 0: load x; s = sum(x) over column; store s
//   kernel 1: y = sum(x - s) over row    kernel 1: load x; load s; y = sum(x - s) over row
//
// It also stores values that would be too costly to compute again, and delays any update in place
// that would overwrite an input which is still to be read.
#include "fusions/compiler/passes/connect.h"

#include "base/algorithms.h"

namespace nvfuser_bench::compiler {

namespace {

class Connector {
 public:
  explicit Connector(Draft draft) : draft_(std::move(draft)) {}

  Program run() && {
    for (int index = 0; index < std::ssize(segments()); ++index) {
      storeWhatPassesProducts(index);
      connectLoads(index);
    }
    deferUnsafeUpdates();
    return std::move(draft_.program);
  }

 private:
  const Graph& graph() const { return draft_.program.graph; }
  std::vector<Segment>& segments() { return draft_.program.segments; }

  // The nodes that kernel `index` evaluates. `elementsOnly` leaves out those that only its
  // per-slice results need.
  std::vector<NodeId> expressionOf(int index, bool elementsOnly = false) {
    const Segment& segment = segments()[index];
    if (segment.attention) {
      return draft_.expression(segment.attention->generated(), index);
    }
    auto roots = mapped(segment.reductions, [&](NodeId id) { return graph()[id].operands[0]; });
    for (const Store& store : segment.stores) {
      if (!elementsOnly || intersects(graph()[store.value].axes, segment.elementAxes())) {
        roots.push_back(store.value);
      }
    }
    return draft_.expression(roots, index);
  }

  // True if `value` is computed from more than two tensors of its own size. Storing it and loading
  // it once then moves no more than loading those again.
  bool standsForSeveralTensors(NodeId value, int index) const {
    return std::ranges::count_if(draft_.expression({value}, index), [&](NodeId id) {
             return (draft_.isEarlier(id, index) || graph()[id].op == Op::Random) &&
                    sameSet(graph()[id].axes, graph()[value].axes);
           }) > 2;
  }

  // Stores a pointwise value that kernel `index` shares with an earlier kernel, if a matrix product
  // lies between them and the value stands for several tensors. Otherwise each layer would compute
  // the gradient of a residual connection anew, through every norm that it has passed.
  void storeWhatPassesProducts(int index) {
    for (int earlier = index - 1, products = 0; earlier >= 0; --earlier) {
      products += segments()[earlier + 1].isTiled() ? 1 : 0;
      if (products == 0 || !segments()[earlier].hasStages()) {
        continue;
      }
      const std::vector<NodeId> computed = expressionOf(earlier);
      for (auto id = computed.rbegin(); id != computed.rend(); ++id) {
        if (graph()[*id].isElementwise() && !draft_.home.contains(*id) &&
            sameSet(graph()[*id].axes, segments()[earlier].domain) &&
            contains(expressionOf(index), *id) && standsForSeveralTensors(*id, earlier)) {
          draft_.home[*id] = earlier;
        }
      }
    }
  }

  void connectLoads(int index) {
    for (const NodeId id : expressionOf(index)) {
      if (draft_.isEarlier(id, index)) {
        const BufferId buffer = draft_.exported(id);
        segments()[index].loads[id] = buffer;
      } else if (graph()[id].op == Op::Gather) {
        segments()[index].loads[id] = addLookup(id);
      }
    }
  }

  // A view of the table, which stands still along the axes that only the indices have.
  BufferId addLookup(NodeId id) {
    const Node& gather = graph()[id];
    const auto steps =
        mapped(gather.axes, [](const std::string& axis) { return View::Step{axis}; });
    const BufferId buffer = draft_.addView(id, {draft_.bufferOf.at(gather.operands[0]), steps});
    draft_.program.buffers[buffer].lookup = {draft_.bufferOf.at(gather.operands[1]),
                                             gather.get<Along>().axis};
    return buffer;
  }

  // True if a later kernel, or another thread of this one, could read `input` after it is stored.
  bool isReadAfterUpdate(BufferId input, int index) {
    for (int reader = index; reader < std::ssize(segments()); ++reader) {
      for (const auto& [id, buffer] : segments()[reader].loads) {
        if (draft_.program.owner(buffer) == input && (reader > index || buffer != input)) {
          return true;
        }
      }
    }
    const NodeId node = graph().inputs[input];
    return !intersects(graph()[node].axes, segments()[index].elementAxes()) &&
           contains(expressionOf(index, /*elementsOnly=*/true), node);
  }

  // An update whose input is still to be read goes to a temporary buffer. An extra kernel at the
  // end copies that into place.
  void deferUnsafeUpdates() {
    std::vector<Segment> copies;
    for (int index = 0; index < std::ssize(segments()); ++index) {
      for (Store& store : segments()[index].stores) {
        if (draft_.program.isInput(store.buffer) && isReadAfterUpdate(store.buffer, index)) {
          const BufferId copy = draft_.addBuffer(identifier(graph(), store.value), store.value);
          copies.push_back({.domain = graph()[store.value].axes,
                            .stores = {store},
                            .loads = {{store.value, copy}}});
          store.buffer = copy;
        }
      }
    }
    segments().insert(segments().end(), copies.begin(), copies.end());
  }

  Draft draft_;
};

}  // namespace

Draft::Draft(const Graph& graph) : program{graph, {}, {}} {
  for (const NodeId input : graph.inputs) {
    bufferOf[input] = addBuffer(graph[input].name, input);
  }
  for (const Output& output : graph.outputs) {
    addBuffer(output.name, output.value);
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::Random) {
      bufferOf[id] = addBuffer(identifier(graph, id), id);
      program.buffers.back().randomStream = graph[id].get<RandomStream>().number;
    } else if (graph[id].op == Op::Position) {
      bufferOf[id] = addBuffer(identifier(graph, id), id);
      program.buffers.back().holdsPositions = true;
    }
  }
  for (const auto& [id, buffer] : bufferOf) {
    home[id] = -1;
  }
}

BufferId Draft::outputBuffer(size_t index) const {
  return static_cast<BufferId>(program.graph.inputs.size() + index);
}

BufferId Draft::addBuffer(const std::string& name, NodeId like) {
  program.buffers.push_back({name, program.graph[like].dtype, program.graph[like].axes});
  return static_cast<BufferId>(program.buffers.size()) - 1;
}

BufferId Draft::addView(NodeId like, const View& view) {
  const BufferId buffer = addBuffer(identifier(program.graph, like), like);
  program.buffers[buffer].view = view;
  return buffer;
}

Buckets Draft::addBuckets(NodeId scatter, BufferId indices) {
  const auto& [summed, axis] = program.graph[scatter].get<Scattering>();
  const Axes batch = without(program.buffers[indices].axes, summed);
  const auto add = [&](const char* role, const Axes& own) {
    program.buffers.push_back(
        {identifier(program.graph, scatter) + role, DataType::Int64, unionOf(batch, own)});
    return static_cast<BufferId>(program.buffers.size()) - 1;
  };
  return {scatter, indices, add("_begins", {axis}), add("_ends", {axis}), add("_members", summed)};
}

BufferId Draft::newBuffer(NodeId value) {
  const auto isWritten = [&](BufferId buffer) {
    return anyOf(program.segments, [&](const Segment& segment) {
      return anyOf(segment.stores, [&](const Store& store) { return store.buffer == buffer; });
    });
  };
  for (size_t index = 0; index < program.graph.outputs.size(); ++index) {
    if (program.graph.outputs[index].value == value && !isWritten(outputBuffer(index))) {
      return outputBuffer(index);
    }
  }
  return addBuffer(identifier(program.graph, value), value);
}

BufferId Draft::exported(NodeId value) {
  if (!bufferOf.contains(value)) {
    const BufferId buffer = bufferOf[value] = newBuffer(value);
    program.segments[home.at(value)].stores.push_back({value, buffer});
  }
  return bufferOf.at(value);
}

std::vector<NodeId> Draft::expression(const std::vector<NodeId>& roots, int reader) const {
  return program.graph.ancestry(roots, [&](NodeId id) {
    return !program.graph[id].isElementwise() || isEarlier(id, reader);
  });
}

Program connect(Draft draft) { return Connector(std::move(draft)).run(); }

}  // namespace nvfuser_bench::compiler
