// Prints a staged kernel as C++ or CUDA. The source holds only arithmetic, one line for each node,
// in methods that the schedule's runtime header calls. Loops, threads and memory traffic are in
// those headers, where they can be read and debugged as ordinary code. So one generator serves both
// back ends.
//
// The second stage of y = x / sum(x) becomes:
//
//   void perSlice(Stage<1>, auto at) {
//     const Value sum_1 = x_0_Sum.total(at).sum();
//     sum_1_slot1.set(at, sum_1);
//   }
//   void perElement(Stage<1>, auto at) {
//     const Value sum_1 = sum_1_slot1.get(at);
//     const Value x_0 = x_in0.load(at);
//     const Value div_2 = x_0 / sum_1;
//     y_out1.store(at, div_2);
//   }
//
// Before the methods come a struct Plan, with the schedule's constants, and a member for each
// tensor, slot and accumulator. runtime/stage.h describes the interface.
#include "fusions/compiler/codegen/kernel_source.h"

#include <span>

#include "base/algorithms.h"
#include "fusions/compiler/codegen/kernel_name.h"
#include "fusions/compiler/codegen/source_writer.h"
#include "fusions/compiler/ir/data_type.h"

namespace nvfuser_bench::compiler {

namespace {

struct TileNames {
  const char* type;
  const char* header;
};

TileNames namesOf(TileKind tile) {
  switch (tile) {
    case TileKind::Rows:
      return {"Rows", "rows"};
    case TileKind::Columns:
      return {"Columns", "columns"};
    case TileKind::PackedRows:
      return {"PackedRows", "packed_rows"};
    case TileKind::TransposedRows:
      return {"TransposedRows", "transposed_rows"};
    case TileKind::Scatter:
      return {"Scatter", "scatter"};
    case TileKind::Transposing:
      return {"Transposing", "transposing"};
  }
  throw std::logic_error("internal error: no such kind of tile");
}

class KernelWriter {
 public:
  KernelWriter(const Program& program, const StagedKernel& kernel, const Schedule& schedule,
               Language language)
      : program_(program),
        graph_(program.graph),
        kernel_(kernel),
        schedule_(schedule),
        cuda_(language == Language::Cuda) {}

  std::string write() && {
    writePreamble();
    out_.open("struct Kernel {");
    out_.line("Tile& tile;");
    declareOperands();
    for (size_t index = 0; index < kernel_.stages.size(); ++index) {
      writeStage(index);
    }
    if (cuda_) {
      listSliceInputs();
    }
    out_.close("};");
    out_.line();
    out_.line("NVFUSER_KERNEL(", kernelName(program_, kernel_, schedule_), ")");
    return out_.text();
  }

 private:
  std::string name(NodeId id) const { return identifier(graph_, id); }

  std::string tensorName(int index) const {
    const KernelTensor& tensor = kernel_.tensors[index];
    return concat(program_.buffers[tensor.buffer].name, tensor.written ? "_out" : "_in", index);
  }

  std::string keptName(NodeId id) const { return name(id) + "_kept"; }

  // True if an earlier stage has computed the value and kept it.
  bool isTakenOver(NodeId id) const {
    return kernel_.kept.contains(id) && kernel_.kept.at(id).firstStage < stage_;
  }

  std::string slotName(NodeId id, size_t stage) const { return concat(name(id), "_slot", stage); }

  std::string accumulatorName(const Accumulator& accumulator) const {
    return concat(name(accumulator.operand), '_', reductionState(accumulator.kind));
  }

  void writePreamble() {
    out_.line("// A slice spans [", join(kernel_.elementAxes, ", "), "] of [",
              join(kernel_.domain, ", "), "].");
    out_.line("#include \"fusions/compiler/", cuda_ ? "cuda" : "cpu", "/runtime/",
              namesOf(schedule_.tile).header, cuda_ ? ".cuh\"" : ".h\"");
    out_.line();
    out_.line("using namespace nvfuser_bench::runtime;");
    out_.line();
    out_.open("struct Plan {");
    const auto constant = [&](const std::string& constantName, auto value) {
      out_.line("static constexpr int ", constantName, " = ", value, ";");
    };
    constant("kTensors", kernel_.tensors.size());
    constant("kCounts", kernel_.counts.size() + 2 * lookupsBefore(kernel_.tensors.size()));
    constant("kStages", kernel_.stages.size());
    constant("kSweeps", kernel_.stages.size() - (kernel_.stages.back().sweeps() ? 0 : 1));
    constant("kPartialSums", kernel_.partialSums());
    constant("kKeptLoops", schedule_.nest.kept.size());
    constant("kOuterLoops", schedule_.nest.outer.size());
    for (const auto& [constantName, value] : schedule_.constants) {
      constant(constantName, value);
    }
    out_.close("};");
    out_.line("using Tile = ", namesOf(schedule_.tile).type, "<Plan>;");
    out_.line();
  }

  const char* reuse(const KernelTensor& tensor) const {
    if (!tensor.fullSize) {
      return schedule_.loadsWeightsEarly && tensor.isWeight() ? "Reuse::ReadOnly" : "Reuse::Shared";
    }
    return schedule_.holdsSlice && tensor.isReread() ? "Reuse::Held" : "Reuse::Streamed";
  }

  size_t lookupsBefore(size_t index) const {
    return std::ranges::count_if(std::span(kernel_.tensors).first(index), &KernelTensor::lookup);
  }

  // Two counts describe each table: the size and the stride of the axis that is looked up.
  std::string lookupType(int index, const std::string& common) const {
    const std::string indices =
        concat(", ", elementType(program_.buffers[kernel_.tensors[index + 1].buffer]), ", ",
               kernel_.counts.size() + 2 * lookupsBefore(index));
    return kernel_.tensors[index].perElement
               ? concat("Lookup<", common, indices, ", ", spelling(schedule_.nest.access(index)),
                        ", ", spelling(schedule_.nest.access(index + 1)), ">")
               : concat("SliceLookup<", common, indices, ">");
  }

  void declareTensor(int index) {
    const KernelTensor& tensor = kernel_.tensors[index];
    const std::string common =
        concat("Tile, ", index, ", ", elementType(program_.buffers[tensor.buffer]));
    const char* access = spelling(schedule_.nest.access(index));
    std::string type = concat("SliceTensor<", common, ">");
    if (tensor.random) {
      type = concat("Random<Tile, ", index, ", ", tensor.perElement ? access : "Access::Repeated",
                    ">");
    } else if (tensor.positions) {
      type = concat("Positions<Tile, ", index, ", ", access, ">");
    } else if (tensor.lookup) {
      type = lookupType(index, common);
    } else if (contains(schedule_.transposed, index)) {
      type = concat(tensor.written ? "TransposedOutput<" : "TransposedInput<", common, ">");
    } else if (tensor.partialSums) {
      type = concat("PartialSums<Tile, ", index, ">");
    } else if (tensor.innerSums) {
      type = concat("InnerSums<Tile, ", index, ">");
    } else if (tensor.perElement) {
      type = tensor.written
                 ? concat("Output<", common, ", ", access, ">")
                 : concat("Input<", common, ", ", access, ", ", reuse(tensor), ", ",
                          tensor.firstStage, cuda_ ? concat(", ", tensor.lastStage) : "", ">");
    }
    out_.line(type, ' ', tensorName(index), "{tile};");
  }

  void declareOperands() {
    for (size_t index = 0; index < kernel_.tensors.size(); ++index) {
      if (!kernel_.tensors[index].isIndex) {
        declareTensor(static_cast<int>(index));
      }
    }
    for (const auto& [id, value] : kernel_.kept) {
      out_.line("Kept<Tile, ", info(graph_[id].dtype).kernelType, ", ", value.firstStage, "> ",
                keptName(id), "{tile};");
    }
    for (size_t index = 0; index < kernel_.stages.size(); ++index) {
      for (const NodeId slot : kernel_.stages[index].slots) {
        out_.line("Slot<Tile> ", slotName(slot, index), "{tile};");
      }
      for (const Accumulator& accumulator : kernel_.stages[index].accumulators) {
        out_.line("Reduction<Tile, ", reductionState(accumulator.kind), "> ",
                  accumulatorName(accumulator), "{tile};");
      }
    }
  }

  std::string expression(NodeId id) const {
    const Node& node = graph_[id];
    if (kernel_.loads.contains(id)) {
      return concat(tensorName(kernel_.loads.at(id)), ".load(at)");
    }
    if (isTakenOver(id)) {
      return concat(keptName(id), ".load(at)");
    }
    if (node.isReduction() || node.op == Op::ScatterAdd) {
      const std::string result = node.op == Op::OnlineMax ? "max"
                                 : node.op == Op::OnlineSum || node.op == Op::ScatterAdd
                                     ? "sum"
                                     : opName(node);
      return concat(accumulatorName(accumulatorOf(node)), ".total(at).", result, "()");
    }
    return spelling(graph_, id, kernel_.counts, cuda_ ? Language::Cuda : Language::Cpu);
  }

  // A store rounds to its tensor's type anyway, so a cast just before it is skipped.
  NodeId storedValue(int tensor) const {
    const NodeId value = kernel_.tensors[tensor].value;
    const bool isCast =
        graph_[value].op == Op::Cast && !kernel_.loads.contains(value) && !isTakenOver(value);
    return isCast || kernel_.tensors[tensor].addsUp() ? graph_[value].operands[0] : value;
  }

  // True if a CPU kernel stores looked-up rows as they are. Converting them to float and back would
  // take longer than moving them.
  bool copiesLookup(int tensor) const {
    const KernelTensor& target = kernel_.tensors[tensor];
    const auto source = kernel_.loads.find(storedValue(tensor));
    return !cuda_ && target.perElement && !target.addsUp() && source != kernel_.loads.end() &&
           kernel_.tensors[source->second].lookup &&
           graph_[source->first].dtype == program_.buffers[target.buffer].dtype;
  }

  // Writes the block's nodes and stores. `handedOn` are the values that the caller uses afterwards.
  // A node that nothing uses, such as a skipped cast, is left out.
  void writeBlock(const Block& block, std::vector<NodeId> handedOn) {
    for (const NodeId id : block.nodes) {
      handedOn = unionOf(handedOn, graph_[id].operands);
    }
    for (const int tensor : block.stores) {
      if (!copiesLookup(tensor)) {
        handedOn.push_back(storedValue(tensor));
      }
    }
    for (const NodeId id : block.nodes) {
      if (contains(handedOn, id) || kernel_.kept.contains(id)) {
        out_.line("const Value ", name(id), " = ", expression(id), ";");
      }
      if (kernel_.kept.contains(id) && !isTakenOver(id)) {
        out_.line(keptName(id), ".store(at, ", name(id), ");");
      }
    }
    for (const int tensor : block.stores) {
      const NodeId value = storedValue(tensor);
      out_.line(tensorName(tensor), ".store(at, ",
                copiesLookup(tensor) ? tensorName(kernel_.loads.at(value)) + ".loadPacket(at)"
                                     : name(value),
                ");");
    }
  }

  std::vector<std::string> sweepOperands(size_t index) const {
    const Stage& stage = kernel_.stages[index];
    std::vector<std::string> operands;
    for (const NodeId id : stage.perElement.nodes) {
      if (kernel_.loads.contains(id)) {
        operands.push_back(tensorName(kernel_.loads.at(id)));
      } else if (kernel_.kept.contains(id)) {
        operands.push_back(keptName(id));
      } else if (graph_[id].op == Op::ScatterAdd) {
        operands.push_back(accumulatorName(accumulatorOf(graph_[id])));
      }
    }
    for (const NodeId slot : stage.slots) {
      operands.push_back(slotName(slot, index));
    }
    for (const Accumulator& accumulator : stage.accumulators) {
      operands.push_back(accumulatorName(accumulator));
    }
    for (const int tensor : stage.perElement.stores) {
      operands.push_back(tensorName(tensor));
    }
    return operands;
  }

  void listSliceInputs() {
    out_.line();
    out_.open("void forSliceInputs(auto visit) {");
    for (const auto& [id, index] : kernel_.loads) {
      if (!kernel_.tensors[index].perElement && !kernel_.tensors[index].random) {
        out_.line("visit(", tensorName(index), ");");
      }
    }
    out_.close("}");
  }

  void writeStage(size_t index) {
    stage_ = static_cast<int>(index);
    const Stage& stage = kernel_.stages[index];
    const auto openMethod = [&](const char* method, const char* parameter) {
      out_.line();
      out_.open("void ", method, "(Stage<", index, ">, auto ", parameter, ") {");
    };
    openMethod("perSlice", "at");
    writeBlock(stage.perSlice, stage.slots);
    for (const NodeId slot : stage.slots) {
      out_.line(slotName(slot, index), ".set(at, ", name(slot), ");");
    }
    out_.close("}");

    openMethod("perElement", "at");
    for (const NodeId slot : stage.slots) {
      out_.line("const Value ", name(slot), " = ", slotName(slot, index), ".get(at);");
    }
    auto accumulated =
        mapped(stage.accumulators, [](const Accumulator& each) { return each.operand; });
    writeBlock(stage.perElement, accumulated);
    for (const Accumulator& accumulator : stage.accumulators) {
      out_.line(accumulatorName(accumulator), ".add(at, ", name(accumulator.operand), ");");
    }
    out_.close("}");

    openMethod("forOperands", "visit");
    for (const std::string& operand : sweepOperands(index)) {
      out_.line("visit(", operand, ");");
    }
    out_.close("}");
  }

  const Program& program_;
  const Graph& graph_;
  const StagedKernel& kernel_;
  const Schedule& schedule_;
  bool cuda_;
  int stage_ = 0;  // the stage that is being written
  SourceWriter out_;
};

}  // namespace

std::string kernelName(const Program& program, const StagedKernel& kernel,
                       const Schedule& schedule) {
  std::vector<Store> stores;
  for (const KernelTensor& tensor : kernel.tensors) {
    if (tensor.written) {
      stores.push_back({tensor.value, tensor.buffer});
    }
  }
  const bool isPointwise = !kernel.reduces() && schedule.tile != TileKind::Transposing;
  return kernelName(program, isPointwise ? "pointwise" : namesOf(schedule.tile).header, stores);
}

std::string kernelSource(const Program& program, const StagedKernel& kernel,
                         const Schedule& schedule, Language language) {
  return KernelWriter(program, kernel, schedule, language).write();
}

}  // namespace nvfuser_bench::compiler
