#pragma once

// Makes models in code. The builder copies all that it is given, and tensors are their indices.
//
//   GraphBuilder builder;
//   SubgraphBuilder main = builder.main();
//   const int32_t x = main.Input(DType::kFloat32, {1, 2}, "x");
//   const int32_t y = main.Apply(OpCode::kAdd, {x, main.Constant<float>({2}, {10, 20})},
//                                AddOptions{.activation = Activation::kRelu});
//   main.Output(y, "y");
//   Result<Model> model = Model::FromGraph(builder.Build());
//
// Model::FromGraph reports what is wrong with a graph. Only the indices given to Output, Quantize,
// Apply and info must be valid at once.

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "darter/export.h"
#include "darter/graph.h"

namespace darter {

// Adds to one subgraph of a GraphBuilder, which must outlive it.
class DARTER_API SubgraphBuilder {
 public:
  int32_t index() const { return index_; }

  // The general forms. A tensor with data is a constant. A shape signature of another rank than
  // the shape, as the default is, means that no extent is meant to change.
  int32_t AddTensor(const TensorInfo& info);
  void AddNode(const Node& node);

  // A tensor for a node to write. Darter infers its shape, but other runtimes may trust this one.
  int32_t Value(DType type, const Shape& shape = {}, std::string_view name = {});
  // An extent of -1 is one that may change, and starts as 1.
  int32_t Input(DType type, const Shape& shape, std::string_view name = {});
  int32_t Variable(DType type, const Shape& shape, std::string_view name = {});
  void Output(int32_t tensor, std::string_view name = {});

  int32_t Constant(DType type, const Shape& shape, std::span<const std::byte> bytes);
  template <typename T>
  int32_t Constant(const Shape& shape, std::span<const T> values) {
    return Constant(kDTypeOf<T>, shape, std::as_bytes(values));
  }
  template <typename T>
  int32_t Constant(const Shape& shape, std::initializer_list<T> values) {
    return Constant(shape, std::span<const T>(values));
  }
  int32_t Strings(const Shape& shape, const std::vector<std::string_view>& values);

  // These return `tensor`.
  int32_t Quantize(int32_t tensor, float scale, int64_t zero_point = 0);
  int32_t Quantize(int32_t tensor, const Quantization& quantization);

  void AddNode(OpCode code, const std::vector<int32_t>& inputs, const std::vector<int32_t>& outputs,
               const Options& options = {});
  // Adds a node with one new output, which is declared like its first input, and returns that.
  int32_t Apply(OpCode code, const std::vector<int32_t>& inputs, const Options& options = {});

  // Makes the subgraph an entry point, whose ports are its inputs and outputs so far, by name.
  void AddSignature(std::string_view key);

  // Valid until the next tensor is added. Views that are stored through it are not copied.
  TensorInfo& info(int32_t tensor);

 private:
  friend class GraphBuilder;
  SubgraphBuilder(Graph& graph, int32_t index) : graph_(&graph), index_(index) {}

  Subgraph& subgraph() { return graph_->subgraphs[index_]; }

  Graph* graph_;
  int32_t index_;
};

class DARTER_API GraphBuilder {
 public:
  GraphBuilder();

  SubgraphBuilder main() { return {*graph_, 0}; }
  SubgraphBuilder AddSubgraph(std::string_view name = {});

  void SetDescription(std::string_view description);
  void AddMetadata(std::string_view name, std::span<const std::byte> bytes);

  // The graph so far. It shares its data with the builder, which it may outlive.
  Graph Build() const { return *graph_; }

 private:
  std::unique_ptr<Graph> graph_;
};

}  // namespace darter
