// Describes a product or an attention as matrices, once the strides of its inputs are known. The IR
// multiplies tensors of any rank by axis name, but a matrix kernel knows only a batch, rows,
// columns and a depth. So the pass sorts the axes into those groups, and merges each group into one
// loop:
//
//   y[seq, batch, head, dim] = product(x[seq, batch, embed], w[head, dim, embed]) over embed
//
//   rows:    seq, batch   (only in x)        depth: embed   (summed)
//   columns: head, dim    (only in w)        batch: none    (in both operands and the result)
//
// If a group cannot be merged, the kernel gets no loop nest. The pipeline then leaves a product to
// the library, and attention to separate kernels.
#include "fusions/compiler/passes/tiled.h"

#include <array>

#include "base/algorithms.h"
#include "base/text.h"

namespace nvfuser_bench::compiler {

namespace {

class Describer {
 public:
  Describer(const Program& program, const Segment& segment, const Extents& extents,
            std::vector<Layout>& buffers)
      : program_(program),
        graph_(program.graph),
        segment_(segment),
        extents_(extents),
        buffers_(buffers),
        kernel_{segment,
                graph_[segment.product ? *segment.product : segment.attention->scores].dtype} {}

  TiledKernel run() && {
    segment_.product ? describeProduct(*segment_.product) : describeAttention(*segment_.attention);
    for (const TiledTensor& tensor : kernel_.tensors) {
      kernel_.alignments.push_back(buffers_[tensor.buffer].alignment);
    }
    return std::move(kernel_);
  }

 private:
  // Sorts `axes` from outermost to innermost, as `operand` has them in memory.
  Axes inOrderOf(NodeId operand, Axes axes) const {
    const BufferId buffer = segment_.loads.at(operand);
    const auto stride = [&](const std::string& axis) {
      return strideAlong(program_.buffers[buffer], buffers_[buffer], axis);
    };
    std::ranges::stable_sort(axes,
                             [&](const auto& a, const auto& b) { return stride(a) > stride(b); });
    return axes;
  }

  void addMatrix(const char* role, NodeId value) {
    kernel_.tensors.push_back({.buffer = segment_.loads.at(value), .value = value, .role = role});
  }

  void addStore(const Store& store, const Axes& order, const char* role = nullptr) {
    if (const Buffer& buffer = program_.buffers[store.buffer]; !buffer.view) {
      buffers_[store.buffer] = layoutInOrder(buffer, order, extents_);
    }
    kernel_.tensors.push_back(
        {.buffer = store.buffer, .value = store.value, .written = true, .role = role});
  }

  // Adds the tensors and counts that generated code needs for `roots`.
  void addLoads(const std::vector<NodeId>& roots) {
    const auto isLeaf = [&](NodeId id) {
      return segment_.loads.contains(id) || !graph_[id].isElementwise();
    };
    for (const NodeId id : graph_.ancestry(roots, isLeaf)) {
      if (segment_.loads.contains(id)) {
        kernel_.tensors.push_back({.buffer = segment_.loads.at(id),
                                   .value = id,
                                   .random = graph_[id].op == Op::Random,
                                   .positions = graph_[id].op == Op::Position});
      } else if (graph_[id].op == Op::Count) {
        kernel_.counts.push_back(id);
      }
    }
  }

  // The merged loops over `axes`. There is always at least one.
  std::vector<Loop> loopsOver(const Axes& axes) const {
    std::vector<Loop> loops;
    for (const std::string& axis : axes) {
      const auto stride = [&](const TiledTensor& tensor) {
        return strideAlong(program_.buffers[tensor.buffer], buffers_[tensor.buffer], axis);
      };
      if (extents_[axis] != 1 || axes.size() == 1) {
        appendMerging(loops, {extents_[axis], mapped(kernel_.tensors, stride)});
      }
    }
    return loops.empty() ? std::vector<Loop>{{1, Sizes(kernel_.tensors.size(), 0)}} : loops;
  }

  // The last of `groups` becomes the inner loop. If one needs several loops, the nest stays empty.
  void buildNest(const Axes& batch, const std::vector<Axes>& groups) {
    LoopNest nest{loopsOver(batch), {}, {}};
    for (const Axes& group : groups) {
      const std::vector<Loop> loops = loopsOver(group);
      if (loops.size() > 1) {
        return;
      }
      nest.outer.push_back(loops[0]);
    }
    nest.inner = nest.outer.back();
    nest.outer.pop_back();
    kernel_.nest = nest;
  }

  void describeProduct(NodeId id) {
    const Node& product = graph_[id];
    NodeId a = product.operands[0];
    NodeId b = product.operands[1];
    if (!product.axes.empty() && !contains(graph_[b].axes, product.axes.back())) {
      std::swap(a, b);  // so that the result is contiguous along its last axis
    }
    ProductAxes& axes = kernel_.axes;
    axes.rows = inOrderOf(a, without(graph_[a].axes, graph_[b].axes));
    axes.columns = inOrderOf(b, without(graph_[b].axes, graph_[a].axes));
    axes.batch = without(product.axes, unionOf(axes.rows, axes.columns));
    axes.depth = inOrderOf(a, product.reducedAxes());

    addMatrix("a", a);
    addMatrix("b", b);
    std::vector<NodeId> roots(product.operands.begin() + 2, product.operands.end());
    for (const Store& store : segment_.stores) {
      roots.push_back(store.value);
    }
    addLoads(roots);
    for (const Store& store : segment_.stores) {
      addStore(store, unionOf(unionOf(axes.batch, axes.rows), axes.columns));
    }
    buildNest(axes.batch, {axes.depth, axes.rows, axes.columns});
  }

  void describeAttention(const Attention& attention) {
    static constexpr std::array kOperands{"q", "k", "v", "gradient"};
    static constexpr std::array kGradients{"qGradient", "kGradient", "vGradient"};
    const std::vector<NodeId> matrices = attention.matrices();
    for (size_t i = 0; i < matrices.size(); ++i) {
      addMatrix(kOperands.at(i), matrices[i]);
    }
    // The results come first, each laid out like the matrix that it corresponds to. Further stores
    // are the softmax's statistics, with one value for each query.
    for (size_t i = 0; i < segment_.stores.size(); ++i) {
      const Store& store = segment_.stores[i];
      if (i < attention.results.size()) {
        const Axes outer =
            inOrderOf(matrices[i], i == 0 ? unionOf(attention.batch, {attention.query})
                                          : unionOf(attention.keyBatch(), {attention.key}));
        addStore(store, unionOf(outer, graph_[store.value].axes),
                 attention.isBackward ? kGradients.at(i) : "result");
      } else {
        addStore(store, unionOf(attention.batch, {attention.query}));
      }
    }
    addLoads(attention.generated());
    buildNest(attention.keyBatch(),
              {{attention.dim}, {attention.valueDim}, {attention.query}, {attention.key}});
    if (kernel_.nest && extents_.count(attention.group) != 1) {
      const std::vector<Loop> loops = loopsOver(attention.group);
      kernel_.nest->kept.insert(kernel_.nest->kept.end(), loops.begin(), loops.end());
      kernel_.groupLoops = static_cast<int>(loops.size());
    }
  }

  const Program& program_;
  const Graph& graph_;
  const Segment& segment_;
  const Extents& extents_;
  std::vector<Layout>& buffers_;
  TiledKernel kernel_;
};

}  // namespace

bool TiledKernel::isDecoding() const {
  constexpr int64_t kLeastKeysWithoutLengths = 1024;  // fewer do not repay a second launch
  return segment.attention && !segment.attention->isBackward && rows() <= kMaxDecodedQueries &&
         (segment.attention->lengths >= 0 || columns() >= kLeastKeysWithoutLengths) &&
         !anyOf(tensors, [](const TiledTensor& tensor) { return tensor.random; });
}

std::string attentionLabel(const TiledKernel& kernel, int64_t splits) {
  return concat("tiled attention", kernel.isDecoding() ? ", decoding" : "",
                splits > 1 ? concat(", split ", splits) : "");
}

TiledKernel describeTiled(const Program& program, const Segment& segment, const Extents& extents,
                          std::vector<Layout>& buffers) {
  return Describer(program, segment, extents, buffers).run();
}

}  // namespace nvfuser_bench::compiler
