// Prints the pointwise parts of a product or an attention as C++ or CUDA. The matrix
// multiplications and the online softmax are in the runtime headers, which call these functions on
// each tile while it is on chip. So a bias, an activation, a mask or a dropout costs no pass over
// memory.
//
// y = maximum(matmul(a, b), 0) becomes:
//
//   void finish(auto at, Value total) {
//     const Value product_2 = total;
//     const Value constant_3 = splat(0.0f);
//     const Value maximum_4 = maximum(product_2, constant_3);
//     y_out2.store(at, maximum_4);
//   }
//
// Forward attention has four such functions: logit() scales and masks a score, weight() applies the
// factors that vary along the keys, rowScale() those that do not, and storeRow() saves the
// softmax's statistics. If sequences have lengths, length() loads one. Backward attention has one
// function, gradients(). ir/attention.h defines these roles.
#include "fusions/compiler/codegen/tiled_source.h"

#include "base/algorithms.h"
#include "fusions/compiler/codegen/kernel_name.h"
#include "fusions/compiler/codegen/source_writer.h"
#include "fusions/compiler/ir/data_type.h"
#include "fusions/compiler/ir/logits.h"

namespace nvfuser_bench::compiler {

namespace {

// The class that runs the kernel, and its header.
std::pair<const char*, const char*> runtimeOf(const TiledKernel& kernel) {
  if (kernel.segment.product) {
    return {"Product", "product"};
  }
  if (kernel.segment.attention->isBackward) {
    return {"AttentionBackward", "attention_backward"};
  }
  return kernel.isDecoding() ? std::pair("AttentionDecoding", "attention_decoding")
                             : std::pair("Attention", "attention");
}

runtime::Access accessOfStride(int64_t stride) {
  return stride == 0   ? runtime::Access::Repeated
         : stride == 1 ? runtime::Access::Contiguous
                       : runtime::Access::Strided;
}

class TiledWriter {
 public:
  TiledWriter(const Program& program, const TiledKernel& kernel, const Schedule& schedule,
              Language language)
      : program_(program),
        graph_(program.graph),
        kernel_(kernel),
        segment_(kernel.segment),
        schedule_(schedule),
        language_(language) {}

  std::string write() && {
    writePreamble();
    out_.open("struct Kernel {");
    out_.line("Tile& tile;");
    for (int index = 0; index < std::ssize(kernel_.tensors); ++index) {
      out_.line(typeOf(index), ' ', tensorName(index), "{tile};");
    }
    if (segment_.product) {
      writeEpilogue(*segment_.product);
    } else if (segment_.attention->isBackward) {
      writeBackward(*segment_.attention);
    } else {
      writeForward(*segment_.attention);
    }
    out_.line();
    out_.open("void forOperands(auto visit) {");
    for (int index = 0; index < std::ssize(kernel_.tensors); ++index) {
      if (kernel_.tensors[index].role == nullptr) {
        out_.line("visit(", tensorName(index), ");");
      }
    }
    out_.close("}");
    out_.close("};");
    out_.line();
    out_.line("NVFUSER_TILED_KERNEL(", kernelName(program_, kernel_), ")");
    return out_.text();
  }

 private:
  std::string name(NodeId id) const { return identifier(graph_, id); }

  std::string tensorName(int index) const {
    const TiledTensor& tensor = kernel_.tensors[index];
    return tensor.role != nullptr ? tensor.role
                                  : concat(program_.buffers[tensor.buffer].name,
                                           tensor.written ? "_out" : "_in", index);
  }

  void writePreamble() {
    const bool cuda = language_ == Language::Cuda;
    const auto [type, header] = runtimeOf(kernel_);
    out_.line("#include \"fusions/compiler/", cuda ? "cuda" : "cpu", "/runtime/", header,
              cuda ? ".cuh\"" : ".h\"");
    out_.line();
    out_.line("using namespace nvfuser_bench::runtime;");
    out_.line();
    out_.open("struct Plan {");
    out_.line("using Element = ", info(kernel_.dtype).kernelType, ";");
    decltype(schedule_.constants) constants{
        {"kTensors", kernel_.tensors.size()},
        {"kCounts", kernel_.counts.size() + (segment_.attention ? 2 : 0)},  // and the band's ends
        {"kKeptLoops", schedule_.nest.kept.size()},
        {"kOuterLoops", schedule_.nest.outer.size()}};
    if (segment_.attention) {
      constants.emplace_back("kGroupLoops", kernel_.groupLoops);
      constants.emplace_back("kHasLengths", segment_.attention->lengths >= 0);
    }
    for (const auto& [constant, value] : unionOf(constants, schedule_.constants)) {
      out_.line("static constexpr int ", constant, " = ", value, ";");
    }
    out_.close("};");
    out_.line("using Tile = ", type, "<Plan>;");
    out_.line();
  }

  std::string typeOf(int index) const {
    const TiledTensor& tensor = kernel_.tensors[index];
    const Buffer& buffer = program_.buffers[tensor.buffer];
    const std::string place = concat("<Tile, ", index);
    if (tensor.role != nullptr) {
      return concat("Matrix", place, ">");
    }
    const int64_t stride = schedule_.nest.inner.strides[index];
    const char* access = spelling(accessOfStride(stride));
    if (buffer.randomStream) {
      return concat("TileRandom", place, ", ", access, ">");
    }
    const std::string common = concat(place, ", ", elementType(buffer), ", ", access);
    if (tensor.written) {
      return concat("TileOutput", common, ">");
    }
    const int64_t rowStride = schedule_.nest.outer.back().strides[index];
    const char* alongRows = language_ == Language::Cuda ? spelling(accessOfStride(rowStride))
                            : rowStride != 0            ? "true"
                                                        : "false";
    const bool isPositions = buffer.holdsPositions && (rowStride != 0 || stride != 0);
    return concat(isPositions ? "TilePositions" : "TileInput", common, ", ", alongRows, ">");
  }

  std::string load(NodeId id) const {
    int index = 0;
    while (kernel_.tensors[index].value != id || kernel_.tensors[index].role != nullptr) {
      ++index;
    }
    return concat(tensorName(index), ".load(at)");
  }

  void openFunction(const char* head, const std::vector<NodeId>& given) {
    out_.line();
    out_.open(head, "(auto at", join(given, "", [&](NodeId id) { return ", Value " + name(id); }),
              ") {");
  }

  // Writes a line for each node that `roots` need and that is not `given`. Returns those nodes.
  std::vector<NodeId> compute(const std::vector<NodeId>& roots, const std::vector<NodeId>& given) {
    const auto isLeaf = [&](NodeId id) {
      return contains(given, id) || segment_.loads.contains(id);
    };
    std::vector<NodeId> defined = without(graph_.ancestry(roots, isLeaf), given);
    for (const NodeId id : defined) {
      // On CUDA, a random number has a type of its own.
      out_.line(graph_[id].op == Op::Random ? "const auto " : "const Value ", name(id), " = ",
                isLeaf(id) ? load(id) : spelling(graph_, id, kernel_.counts, language_), ";");
    }
    return defined;
  }

  // A store rounds to its tensor's type anyway, so a cast just before it is skipped.
  NodeId storedValue(NodeId id) const {
    return graph_[id].op == Op::Cast ? graph_[id].operands[0] : id;
  }

  void writeStores() {
    for (int index = 0; index < std::ssize(kernel_.tensors); ++index) {
      if (const TiledTensor& tensor = kernel_.tensors[index];
          tensor.written && tensor.role == nullptr) {
        out_.line(tensorName(index), ".store(at, ", name(storedValue(tensor.value)), ");");
      }
    }
  }

  void writeEpilogue(NodeId product) {
    const std::vector<NodeId>& operands = graph_[product].operands;
    out_.line();
    out_.open("void finish(auto at, Value total) {");
    std::vector<NodeId> given{product};
    if (operands.size() > 2) {
      compute({operands[2]}, {});
      given.push_back(operands[2]);
    }
    out_.line("const Value ", name(product), " = total",
              operands.size() > 2 ? " + " + name(operands[2]) : "", ";");
    compute(mapped(segment_.stores, [&](const Store& store) { return storedValue(store.value); }),
            given);
    writeStores();
    out_.close("}");
  }

  // Ends a function by returning `product` with each of `factors` applied.
  void returnProduct(std::string product, const std::vector<Factor>& factors,
                     const std::vector<NodeId>& given) {
    compute(mapped(factors, [](const Factor& factor) { return factor.value; }), given);
    for (const auto& [value, function] : factors) {
      product = function == PointwiseOp::Where
                    ? concat("where(", name(value), ", ", product, ", splat(0.0f))")
                    : concat(product, function == PointwiseOp::Div ? " / " : " * ", name(value));
    }
    out_.line("return ", product, ";");
    out_.close("}");
  }

  void writeFunction(const char* head, const std::vector<NodeId>& given, NodeId result) {
    openFunction(head, given);
    compute({result}, given);
    out_.line("return ", name(result), ";");
    out_.close("}");
  }

  // The CUDA runtime computes the logits as scaled(logit(scores)), which lets it merge the scale
  // into the multiplication that its exponentials need anyway. If no scaling can be put last,
  // scaled() returns its argument.
  void writeLogitsAndScale(const Attention& attention) {
    const auto [before, after] =
        lastScaling(graph_, attention).value_or(Scaling{attention.logits, attention.logits});
    openFunction("Value logit", {attention.scores});
    const std::vector<NodeId> defined = compute({before}, {attention.scores});
    if (after != before) {
      out_.line("const Value ", name(after), " = ", name(before), ";  // scaled() comes later");
    }
    compute({attention.logits}, unionOf(defined, {attention.scores, after}));
    out_.line("return ", name(attention.logits), ";");
    out_.close("}");
    writeFunction("Value scaled", {before}, after);
  }

  void writeForward(const Attention& attention) {
    if (language_ == Language::Cuda) {
      writeLogitsAndScale(attention);
    } else {
      writeFunction("Value logit", {attention.scores}, attention.logits);
    }
    if (attention.lengths >= 0) {
      writeFunction("Value length", {}, attention.lengths);
    }

    openFunction("Value weight", {attention.exponentials});
    returnProduct(name(attention.exponentials), attention.elementFactors, {});

    const std::vector<NodeId> statistics{attention.largest, attention.total};
    openFunction("Value rowScale", statistics);
    returnProduct("splat(1.0f)", attention.rowFactors, statistics);

    openFunction("void storeRow", statistics);
    writeStores();
    out_.close("}");
  }

  void writeBackward(const Attention& attention) {
    openFunction("Gradients gradients", attention.given());
    compute(attention.generated(), attention.given());
    out_.line("return {", name(attention.weights), ", ", name(attention.scoreGradient), "};");
    out_.close("}");
  }

  const Program& program_;
  const Graph& graph_;
  const TiledKernel& kernel_;
  const Segment& segment_;
  const Schedule& schedule_;
  Language language_;
  SourceWriter out_;
};

}  // namespace

std::string kernelName(const Program& program, const TiledKernel& kernel) {
  return kernelName(program, runtimeOf(kernel).second, kernel.segment.stores);
}

std::string kernelSource(const Program& program, const TiledKernel& kernel,
                         const Schedule& schedule, Language language) {
  return TiledWriter(program, kernel, schedule, language).write();
}

}  // namespace nvfuser_bench::compiler
