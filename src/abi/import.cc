#include "abi/import.h"

#include <unordered_map>

#include "abi/builtin_data.h"
#include "abi/tensor.h"
#include "abi/types.h"
#include "base/check.h"
#include "format/context.h"
#include "format/graph_storage.h"
#include "format/sized_blocks.h"

namespace darter::abi {
namespace {

class Importer {
 public:
  explicit Importer(TfLiteContext& host) : host_(host) { imported_.graph.subgraphs.resize(1); }

  Status AddNode(int32_t index) {
    TfLiteNode* foreign = nullptr;
    TfLiteRegistration* registration = nullptr;
    REQUIRE(host_.GetNodeAndRegistration(&host_, index, &foreign, &registration) == kTfLiteOk,
            "the host does not show node {}", index);
    Node node{.code = static_cast<OpCode>(registration->builtin_code),
              .version = registration->version};
    if (node.code == OpCode::kCustom && registration->custom_name != nullptr) {
      node.custom_name = KeepCopy(graph(), registration->custom_name);
    }
    RETURN_IF_ERROR(AtNode(index, node, Fill(*foreign, node)));
    subgraph().nodes.push_back(node);
    return {};
  }

  Result<Imported> Finish(std::span<const int32_t> outputs) && {
    ASSIGN_OR_RETURN(const std::span<const int32_t> ours, Indices(outputs, Role::kRead));
    subgraph().outputs.assign(ours.begin(), ours.end());
    return std::move(imported_);
  }

 private:
  enum class Role : uint8_t { kRead, kOther };

  Graph& graph() { return imported_.graph; }
  Subgraph& subgraph() { return graph().subgraphs[0]; }

  Status Fill(const TfLiteNode& foreign, Node& node) {
    ASSIGN_OR_RETURN(node.inputs, Indices(ValuesOf(foreign.inputs), Role::kRead));
    ASSIGN_OR_RETURN(node.outputs, Indices(ValuesOf(foreign.outputs), Role::kOther));
    ASSIGN_OR_RETURN(node.intermediates, Indices(ValuesOf(foreign.intermediates), Role::kOther));
    const bool has_input = !node.inputs.empty() && node.inputs[0] != kOmitted;
    const int rank = has_input ? subgraph().tensors[node.inputs[0]].tensor.rank() : 0;
    ASSIGN_OR_RETURN(node.options, ImportOptions(node.code, foreign.builtin_data, rank, graph()));
    const auto is = [&](size_t input, DType type) {
      return input < node.inputs.size() && node.inputs[input] != kOmitted &&
             subgraph().tensors[node.inputs[input]].tensor.type == type;
    };
    if (node.code == OpCode::kFullyConnected && is(0, DType::kFloat32) && is(1, DType::kInt2)) {
      return Unsupported("it may have a quant_spec, which not every host's structures hold");
    }
    if (node.code == OpCode::kCustom && foreign.custom_initial_data != nullptr) {
      node.custom_options =
          KeepCopy(graph(), std::span(static_cast<const uint8_t*>(foreign.custom_initial_data),
                                      foreign.custom_initial_data_size));
    }
    return {};
  }

  Result<std::span<const int32_t>> Indices(std::span<const int32_t> theirs, Role role) {
    std::vector<int32_t> ours(theirs.size(), kOmitted);
    for (size_t i = 0; i < theirs.size(); ++i) {
      if (theirs[i] == kOmitted) continue;
      ASSIGN_OR_RETURN(ours[i], IndexOf(theirs[i], role));
    }
    return std::span<const int32_t>(Keep(graph(), std::move(ours)));
  }

  Result<int32_t> IndexOf(int32_t theirs, Role role) {
    REQUIRE(static_cast<size_t>(theirs) < host_.tensors_size, "the host has no tensor {}", theirs);
    const auto [found, is_new] = indices_.try_emplace(theirs, indices_.size());
    const int32_t index = found->second;
    if (!is_new) return index;
    const Result<TensorInfo> info = ImportTensor(host_.tensors[theirs], graph());
    RETURN_IF_ERROR(AtTensor(theirs, {}, info.status()));
    subgraph().tensors.push_back(*info);
    imported_.host_tensors.push_back(theirs);
    if (role == Role::kRead && !info->is_constant() && !info->is_variable) {
      subgraph().inputs.push_back(index);
    }
    if (info->block_scales != kOmitted) {
      ASSIGN_OR_RETURN(const int32_t scales, IndexOf(info->block_scales, Role::kOther));
      TensorInfo& blocked = subgraph().tensors[index];
      blocked.block_scales = scales;
      ASSIGN_OR_RETURN(const BlockQuantization blocks,
                       SizedBlocks(info->tensor.shape, info->tensor.quantization.blocks->shape[0],
                                   subgraph().tensors[scales].tensor));
      blocked.tensor.quantization.blocks = &Keep(graph(), blocks);
    }
    return index;
  }

  TfLiteContext& host_;
  Imported imported_;
  std::unordered_map<int32_t, int32_t> indices_;
};

}  // namespace

Result<Imported> ImportNodes(TfLiteContext& host, std::span<const int32_t> nodes,
                             std::span<const int32_t> outputs) {
  Importer importer(host);
  for (const int32_t node : nodes) RETURN_IF_ERROR(importer.AddNode(node));
  return std::move(importer).Finish(outputs);
}

}  // namespace darter::abi
