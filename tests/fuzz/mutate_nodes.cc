#include <algorithm>
#include <type_traits>
#include <vector>

#include "format/graph_storage.h"
#include "format/option_fields.h"
#include "fuzz/mutate.h"
#include "ops/table.h"

namespace darter::fuzz {
namespace {

// Changes the field in one slot.
struct FieldChanger {
  template <typename T>
  void operator()(int slot, T& field) const {
    if (slot == chosen) Change(field);
  }

  void Change(bool& field) const { field = !field; }
  void Change(float& field) const { field = choose->Real(field); }
  void Change(DType& field) const { field = static_cast<DType>(choose->Below(kNumDTypes)); }
  void Change(std::string_view& field) const { field = field.substr(0, field.size() / 2); }
  template <typename T>
  void Change(T& field) const {
    field = static_cast<T>(std::is_enum_v<T> ? choose->Below(choose->OneOf({2, 6}))
                                             : choose->Integer(static_cast<int64_t>(field)));
  }
  template <typename T>
  void Change(std::span<const T>& field) const {
    std::vector<T> items(field.begin(), field.end());
    if (items.empty() || choose->OneIn(5)) items.resize(choose->Below(items.size() + 10));
    if (!items.empty()) Change(choose->Among(items));
    field = Keep(*graph, std::move(items));
  }

  Graph* graph;
  Choices* choose;
  int chosen;
};

void ChangeOption(Graph& graph, Subgraph& /*subgraph*/, Node& node, Choices& choose) {
  int fields = 1;
  VisitFields(node.options.tag(), node.options,
              [&](int slot, const auto& /*field*/) { fields = slot + 1; });
  node.options = VisitFields(node.options.tag(), node.options,
                             FieldChanger{&graph, &choose, choose.Below(fields)});
}

// For one that takes as many operands.
void ChangeOperator(Graph& /*graph*/, Subgraph& /*subgraph*/, Node& node, Choices& choose) {
  const auto fits = [](Arity arity, size_t count) {
    return std::cmp_greater_equal(count, arity.min) && std::cmp_less_equal(count, arity.max);
  };
  for (int attempt = 0; attempt < 50; ++attempt) {
    const Operator& op = *choose.Among(ops::AllOperators());
    if (!fits(op.inputs, node.inputs.size()) || !fits(op.outputs, node.outputs.size())) continue;
    node.code = op.code;
    node.custom_name = op.custom_name;
    return;
  }
}

int32_t AddTensorLike(Subgraph& subgraph, int32_t index) {
  TensorInfo info = subgraph.tensors[index];
  subgraph.tensors.push_back(info);
  return static_cast<int32_t>(subgraph.tensors.size() - 1);
}

void ChangeOperands(Graph& graph, Subgraph& subgraph, Node& node, Choices& choose) {
  std::span<const int32_t>& list =
      *choose.OneOf({&node.inputs, &node.inputs, &node.inputs, &node.outputs, &node.intermediates});
  std::vector<int32_t> operands(list.begin(), list.end());
  const int32_t any = choose.Below(subgraph.tensors.size());
  if (operands.empty() || choose.OneIn(5)) {
    operands.push_back(&list == &node.inputs ? any : AddTensorLike(subgraph, any));
  } else if (choose.OneIn(4)) {
    std::erase(subgraph.outputs, operands.back());
    operands.pop_back();
  } else if (choose.OneIn(3)) {
    std::swap(choose.Among(operands), choose.Among(operands));
  } else {
    choose.Among(operands) = choose.OneIn(2) ? kOmitted : any;
  }
  list = Keep(graph, std::move(operands));
}

// Adds a copy of the node that reads the node's result, and whose own are outputs.
void Repeat(Graph& graph, Subgraph& subgraph, Node& node, Choices& choose) {
  if (node.inputs.empty() || node.outputs.empty() || node.outputs[0] == kOmitted) return;
  Node copy = node;
  std::vector<int32_t> inputs(node.inputs.begin(), node.inputs.end());
  (choose.OneIn(4) ? choose.Among(inputs) : inputs[0]) = node.outputs[0];
  std::vector<int32_t> outputs;
  for (const int32_t output : node.outputs) {
    if (output != kOmitted) outputs.push_back(AddTensorLike(subgraph, output));
  }
  std::ranges::replace(subgraph.outputs, node.outputs[0], outputs[0]);
  copy.inputs = Keep(graph, std::move(inputs));
  copy.outputs = Keep(graph, std::move(outputs));
  if (choose.OneIn(3)) ChangeOperator(graph, subgraph, copy, choose);
  subgraph.nodes.push_back(copy);
}

}  // namespace

void MutateNodes(Graph& graph, Subgraph& subgraph, Choices& choose) {
  Node& node = choose.Among(subgraph.nodes);
  if (choose.OneIn(2) && !node.custom_options.empty()) {
    return MutateCustomOptions(graph, subgraph, choose);
  }
  const bool options = node.options.tag() != 0 && !choose.OneIn(3);
  const auto change =
      options ? ChangeOption : choose.OneOf({ChangeOperator, ChangeOperands, Repeat});
  change(graph, subgraph, node, choose);
}

}  // namespace darter::fuzz
