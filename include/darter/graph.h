#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "darter/opcode.h"
#include "darter/options.h"
#include "darter/tensor.h"

namespace darter {

inline constexpr int32_t kOmitted = -1;  // In place of a tensor index.

// How a sparse constant is stored. An axis without segments is dense.
struct Sparsity {
  struct Axis {
    int32_t dense_size = 0;
    std::vector<int32_t> segments{};
    std::vector<int32_t> indices{};
  };
  std::vector<int32_t> traversal_order{};
  std::vector<int32_t> block_map{};
  std::vector<Axis> axes{};
};

struct TensorInfo {
  std::string_view name{};
  // As declared. A constant has data, aligned for its type, which is never written.
  Tensor tensor{};
  Shape shape_signature{};  // -1 where an extent may change.
  bool is_variable = false;
  const Sparsity* sparsity = nullptr;  // If set, the data holds only the stored elements.
  // The constants that hold the data of tensor.quantization.blocks.
  int32_t block_scales = kOmitted;
  int32_t block_zero_points = kOmitted;

  bool is_constant() const { return tensor.data != nullptr; }
};

struct Node {
  OpCode code = OpCode::kCustom;
  std::string_view custom_name{};
  int32_t version = 1;
  std::span<const int32_t> inputs{};
  std::span<const int32_t> outputs{};
  std::span<const int32_t> intermediates{};
  Options options{};
  std::span<const uint8_t> custom_options{};

  std::string_view name() const { return Name(code, custom_name); }
};

// Nodes are in execution order.
struct Subgraph {
  std::string_view name{};
  std::vector<TensorInfo> tensors{};
  std::vector<Node> nodes{};
  std::vector<int32_t> inputs{};
  std::vector<int32_t> outputs{};
};

// A named entry point. Its ports are sorted by name.
struct Signature {
  struct Port {
    std::string_view name{};
    int32_t tensor = 0;
  };
  std::string_view key{};
  int32_t subgraph = 0;
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};
};

struct Metadata {
  std::string_view name{};
  std::span<const std::byte> bytes{};
};

// What a model says, whether it came from a file or a GraphBuilder. Subgraph 0 is the main one.
struct Graph {
  std::string_view description{};
  std::vector<Subgraph> subgraphs{};
  std::vector<Signature> signatures{};
  std::vector<Metadata> metadata{};
  // The whole file, if there is one, with anything appended to the model, such as a zip of labels.
  std::span<const std::byte> file{};
  // Keeps alive all that the views above point to.
  std::vector<std::shared_ptr<const void>> owners{};
};

}  // namespace darter
