#include "fusions/compiler/passes/program_printer.h"

#include "base/text.h"
#include "fusions/compiler/ir/printer.h"

namespace nvfuser_bench::compiler {

namespace {

std::string bracketed(const Axes& axes) { return concat('[', join(axes, ", "), ']'); }

std::string describeBuffer(const Program& program, BufferId id) {
  const Buffer& buffer = program.buffers[id];
  if (buffer.lookup) {
    return concat(program.buffers[buffer.view->base].name, " at ", buffer.lookup->axis, " = ",
                  program.buffers[buffer.lookup->indices].name);
  }
  if (buffer.view) {
    const auto& start = buffer.view->start;
    const auto position = [&] {
      return start->earlierPieces.empty() ? concat(start->index)
                                          : join(start->earlierPieces, " + ");
    };
    return concat("view of ", program.buffers[buffer.view->base].name,
                  start ? concat(" at ", start->axis, " = ", position()) : "");
  }
  if (buffer.randomStream) {
    return "random numbers, computed from the seed and never stored";
  }
  if (buffer.holdsPositions) {
    return "the positions 0, 1, 2, ...";
  }
  const auto signature = std::ssize(program.graph.inputs) + std::ssize(program.graph.outputs);
  return program.isInput(id)    ? "input"
         : id < signature       ? "output"
         : buffer.holdsOneChunk ? "temporary for one chunk"
                                : "temporary";
}

std::string describeSegment(const Segment& segment) {
  if (const std::optional<Attention>& attention = segment.attention) {
    return concat(attention->isBackward ? "backward" : "forward", " attention of '",
                  attention->query, "' over '", attention->key, "', for each of ",
                  bracketed(attention->batch));
  }
  if (segment.scatters) {
    return concat("scatter over ", bracketed(segment.domain));
  }
  if (segment.product) {
    return concat("matrix product with the result ", bracketed(segment.domain));
  }
  return segment.reduced.empty()
             ? concat("pointwise over ", bracketed(segment.domain))
             : concat("reduces ", bracketed(segment.reduced), " of ", bracketed(segment.domain));
}

std::string printLoad(const Program& program, NodeId value, BufferId buffer) {
  return concat("load ", identifier(program.graph, value), " from ", program.buffers[buffer].name);
}

std::string printStore(const Program& program, NodeId value, BufferId buffer) {
  return concat("store ", identifier(program.graph, value), " to ", program.buffers[buffer].name);
}

std::vector<std::string> linesOfBlock(const Program& program, const StagedKernel& kernel,
                                      const Block& block, int stage) {
  const Graph& graph = program.graph;
  std::vector<std::string> lines;
  for (const NodeId id : block.nodes) {
    const auto kept = kernel.kept.find(id);
    if (kernel.loads.contains(id)) {
      lines.push_back(printLoad(program, id, kernel.tensors[kernel.loads.at(id)].buffer));
    } else if (kept != kernel.kept.end() && kept->second.firstStage < stage) {
      lines.push_back(concat("take ", identifier(graph, id), " as stage ", kept->second.firstStage,
                             " kept it on chip"));
    } else {
      lines.push_back(printNode(graph, id));
    }
  }
  for (const int index : block.stores) {
    const KernelTensor& tensor = kernel.tensors[index];
    lines.push_back(tensor.addsUp()
                        ? concat("add ", identifier(graph, graph[tensor.value].operands[0]), " to ",
                                 program.buffers[tensor.buffer].name)
                        : printStore(program, tensor.value, tensor.buffer));
  }
  return lines;
}

}  // namespace

std::string printBuffers(const Program& program) {
  std::ostringstream text;
  for (BufferId id = 0; id < std::ssize(program.buffers); ++id) {
    const Buffer& buffer = program.buffers[id];
    text << "  " << buffer.name << ": " << printType(buffer.dtype, buffer.axes) << ", "
         << describeBuffer(program, id) << '\n';
  }
  return text.str();
}

std::string printLayouts(const Program& program, const std::vector<Layout>& layouts) {
  std::ostringstream text;
  for (size_t id = 0; id < layouts.size(); ++id) {
    const Buffer& buffer = program.buffers[id];
    text << "  " << buffer.name << ": " << printType(buffer.dtype, buffer.axes) << ", sizes ["
         << join(layouts[id].sizes, ", ") << "], strides [" << join(layouts[id].strides, ", ")
         << "]\n";
  }
  return text.str();
}

std::string printSegment(const Program& program, const Segment& segment) {
  if (segment.checks) {
    return concat("  ", printRange(program.graph, *segment.checks), '\n');
  }
  if (segment.sorts) {
    return concat("  sorts ", program.buffers[segment.sorts->indices].name, " into buckets\n");
  }
  const auto isLoaded = [&](NodeId id) { return segment.loads.contains(id); };
  const auto stored = mapped(segment.stores, [](const Store& store) { return store.value; });
  std::ostringstream text;
  text << "  " << describeSegment(segment) << '\n';
  for (const NodeId id : program.graph.ancestry(unionOf(stored, segment.reductions), isLoaded)) {
    text << "    "
         << (isLoaded(id) ? printLoad(program, id, segment.loads.at(id))
                          : printNode(program.graph, id))
         << '\n';
  }
  for (const Store& store : segment.stores) {
    text << "    " << printStore(program, store.value, store.buffer) << '\n';
  }
  return text.str();
}

std::string printStages(const Program& program, const StagedKernel& kernel) {
  std::ostringstream text;
  text << "  a slice spans " << bracketed(kernel.elementAxes) << " of " << bracketed(kernel.domain)
       << '\n';
  for (int index = 0; index < std::ssize(kernel.stages); ++index) {
    const auto printBlock = [&](const char* when, const std::vector<std::string>& lines) {
      if (!lines.empty()) {
        text << "  stage " << index << ", " << when << "\n    " << join(lines, "\n    ") << '\n';
      }
    };
    const Stage& stage = kernel.stages[index];
    std::vector<std::string> sweep = linesOfBlock(program, kernel, stage.perElement, index);
    for (const Accumulator& accumulator : stage.accumulators) {
      sweep.push_back(concat(
          "accumulate the ",
          accumulator.kind == Op::Variance ? "mean and variance" : info(accumulator.kind).name,
          " of ", identifier(program.graph, accumulator.operand)));
    }
    printBlock("once for each slice", linesOfBlock(program, kernel, stage.perSlice, index));
    printBlock("for each element", sweep);
  }
  return text.str();
}

std::string printLoop(const Program& program, const std::vector<BufferId>& tensors,
                      const std::string& role, const Loop& loop) {
  std::vector<std::string> strides;
  for (size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    if (loop.strides[tensor] != 0) {
      appendUnique(strides,
                   concat(program.buffers[tensors[tensor]].name, ' ', loop.strides[tensor]));
    }
  }
  return concat("  ", role, ": extent ", loop.extent, strides.empty() ? "" : ", strides ",
                join(strides, ", "), '\n');
}

}  // namespace nvfuser_bench::compiler
