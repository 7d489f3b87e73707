#include "delegates/mock_delegate.h"

#include <map>

namespace darter::test {
namespace {

Status Injected() { return {StatusCode::kInvalid, "injected"}; }

std::vector<double> Load(const Tensor& tensor) {
  std::vector<double> values(tensor.elements());
  for (size_t i = 0; i < values.size(); ++i) {
    if (tensor.type == DType::kInt32) values[i] = tensor.flat<int32_t>()[i];
    if (tensor.type == DType::kFloat32) values[i] = tensor.flat<float>()[i];
    if (tensor.type == DType::kFloat16) values[i] = static_cast<float>(tensor.flat<Float16>()[i]);
  }
  return values;
}

class MockKernel final : public DelegateKernel {
 public:
  MockKernel(MockDelegate& delegate, Partition partition)
      : delegate_(delegate), partition_(std::move(partition)) {
    ++delegate_.live_kernels;
  }
  ~MockKernel() override { --delegate_.live_kernels; }

  Status Prepare(std::span<Tensor* const> /*inputs*/,
                 std::span<std::optional<Shape>> /*outputs*/) override {
    is_broken_ |= ++delegate_.prepares == delegate_.failing_prepare;
    return is_broken_ ? Injected() : Status();
  }

  Status Run(OpContext& node) override {
    delegate_.before_run();
    const int run = ++delegate_.runs;
    const bool spoils = run == delegate_.failing_run || run == delegate_.wrong_run;
    std::vector<Tensor*> inputs(node.num_inputs());
    for (int i = 0; i < node.num_inputs(); ++i) inputs[i] = &node.variable(i);
    const auto outputs = Evaluate(partition_, inputs);
    for (int i = 0; i < node.num_outputs(); ++i) {
      if (!delegate_.is_static) Check(node.SetShape(i, {static_cast<int32_t>(outputs[i].size())}));
      Store(outputs[i], node.output(i));
      if (spoils) std::ranges::fill(node.output(i).raw(), std::byte{0x55});
    }
    for (int i = 0; spoils && i < node.num_inputs(); ++i) {
      if (!partition_.subgraph->tensors[partition_.inputs[i]].is_variable) continue;
      std::ranges::fill(node.variable(i).raw(), std::byte{0x55});
    }
    return run == delegate_.failing_run ? Injected() : Status();
  }

 private:
  MockDelegate& delegate_;
  const Partition partition_;
  bool is_broken_ = false;
};

}  // namespace

const Operator kAccumulate = {
    .custom_name = "accumulate",
    .inputs = {2},
    .variable_inputs = {0},
    .prepare = [](OpContext& node) { return node.SetShape(0, node.input(0).shape); },
    .eval =
        [](OpContext& node) {
          for (int64_t i = 0; i < node.input(0).elements(); ++i) {
            node.output(0).flat<int32_t>()[i] = node.variable(0).flat<int32_t>()[i] +=
                node.input(1).flat<int32_t>()[i];
          }
          return Status();
        }};

void Store(std::span<const double> values, Tensor& tensor) {
  ASSERT_EQ(std::ssize(values), tensor.elements());
  for (size_t i = 0; i < values.size(); ++i) {
    if (tensor.type == DType::kInt32) tensor.flat<int32_t>()[i] = static_cast<int32_t>(values[i]);
    if (tensor.type == DType::kFloat32) tensor.flat<float>()[i] = static_cast<float>(values[i]);
  }
}

std::vector<std::vector<double>> Evaluate(const Partition& partition,
                                          std::span<Tensor* const> inputs) {
  std::map<int32_t, std::vector<double>> values;
  for (size_t i = 0; i < inputs.size(); ++i) values[partition.inputs[i]] = Load(*inputs[i]);
  for (const int32_t index : partition.nodes) {
    const Node& node = partition.subgraph->nodes[index];
    const std::vector<double>& a = values.at(node.inputs[0]);
    const std::vector<double>& b = values.at(node.inputs[1]);
    std::vector<double> result(std::max(a.size(), b.size()));
    for (size_t i = 0; i < result.size(); ++i) {
      const double x = a[i % a.size()];
      const double y = b[i % b.size()];
      result[i] = node.code == OpCode::kMul ? x * y : x + y;
    }
    if (node.custom_name == kAccumulate.custom_name) {
      const auto variable = std::ranges::find(partition.inputs, node.inputs[0]);
      Store(values[*variable] = result, *inputs[variable - partition.inputs.begin()]);
    }
    values[node.outputs[0]] = result;
  }
  std::vector<std::vector<double>> outputs;
  outputs.reserve(partition.outputs.size());
  for (const int32_t output : partition.outputs) outputs.push_back(values.at(output));
  return outputs;
}

Status MockDelegate::Claim(Offer& offer) {
  std::vector<int32_t> taken;
  for (const int32_t index : offer.nodes()) {
    const Node& node = offer.subgraph().nodes[index];
    if (node.code != OpCode::kAdd && node.code != OpCode::kMul && node.code != OpCode::kCustom &&
        (node.code != OpCode::kStablehloComposite || label != "composer")) {
      offer.Decline(index, "it only adds and multiplies");
    } else if (wants(offer.subgraph_index(), index)) {
      if (keeps_float16) offer.KeepFloat16(index);
      taken.push_back(index);
    }
  }
  const Status status =
      offer.Take(taken, [&](const Partition& partition) -> Result<std::unique_ptr<DelegateKernel>> {
        if (++compiles == failing_compile) return Injected();
        partitions.push_back(partition);
        return {std::make_unique<MockKernel>(*this, partition)};
      });
  return ++claims == failing_claim ? Injected() : status;
}

std::string PlanOf(const Interpreter& interpreter, int32_t subgraph) {
  std::string text;
  for (const PlanStep& step : Unwrap(interpreter.execution_plan(subgraph))) {
    std::string nodes;
    for (const int32_t node : step.nodes)
      nodes += (nodes.empty() ? "" : ",") + std::to_string(node);
    text += text.empty() ? "" : " ";
    text += step.delegate.empty() ? nodes : step.delegate + "[" + nodes + "]";
  }
  return text;
}

std::string ReasonFor(const Interpreter& interpreter, int32_t node, int32_t subgraph) {
  for (const PlanStep& step : Unwrap(interpreter.execution_plan(subgraph))) {
    if (step.nodes == Ids{node}) return step.reason;
  }
  return "it is not a step";
}

}  // namespace darter::test
