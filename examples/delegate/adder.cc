// A complete delegate, for a device that adds floats and gives up on large ones.

#include <darter/graph_builder.h>
#include <darter/interpreter.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <map>

namespace {

using darter::Status;

class AdderKernel : public darter::DelegateKernel {
 public:
  explicit AdderKernel(darter::Partition partition) : partition_(std::move(partition)) {}

  Status Run(darter::OpContext& node) override {
    std::map<int32_t, std::vector<float>> device;  // By tensor index.
    for (int i = 0; i < node.num_inputs(); ++i) {
      const auto values = node.input(i).flat<float>();
      device[partition_.inputs[i]].assign(values.begin(), values.end());
    }
    for (const int32_t index : partition_.nodes) {
      const darter::Node& add = partition_.subgraph->nodes[index];
      std::vector<float>& sum = device[add.outputs[0]] = device[add.inputs[0]];
      std::ranges::transform(sum, device[add.inputs[1]], sum.begin(), std::plus());
      if (std::ranges::any_of(sum, [](float value) { return value > 100; })) {
        return {darter::StatusCode::kInvalid, "a sum is over 100"};
      }
    }
    for (int i = 0; i < node.num_outputs(); ++i) {
      std::ranges::copy(device[partition_.outputs[i]], node.output(i).flat<float>().begin());
    }
    return {};
  }

 private:
  darter::Partition partition_;
};

bool IsPlainAdd(const darter::Subgraph& subgraph, const darter::Node& node) {
  if (node.code != darter::OpCode::kAdd) return false;
  const darter::Tensor& left = subgraph.tensors[node.inputs[0]].tensor;
  return left.type == darter::DType::kFloat32 &&
         left.shape == subgraph.tensors[node.inputs[1]].tensor.shape &&
         node.options.as<darter::AddOptions>().activation == darter::Activation::kNone;
}

class Adder : public darter::Delegate {
 public:
  std::string_view name() const override { return "adder"; }

  Status Claim(darter::Offer& offer) override {
    std::vector<int32_t> adds;
    for (const int32_t index : offer.nodes()) {
      if (IsPlainAdd(offer.subgraph(), offer.subgraph().nodes[index])) {
        adds.push_back(index);
      } else {
        offer.Decline(index, "it only adds floats of one shape");
      }
    }
    return offer.Take(adds, [](const darter::Partition& partition) {
      return std::unique_ptr<darter::DelegateKernel>(std::make_unique<AdderKernel>(partition));
    });
  }
};

void Check(const Status& status) {
  if (status.ok()) return;
  std::cerr << status.message() << '\n';
  std::exit(EXIT_FAILURE);
}

void PrintPlan(const darter::Interpreter& interpreter) {
  const auto plan = interpreter.execution_plan();
  for (const darter::PlanStep& step : *plan) {
    std::cout << "  " << (step.delegate.empty() ? "CPU" : step.delegate) << " runs";
    for (const int32_t node : step.nodes) std::cout << ' ' << node;
    std::cout << (step.reason.empty() ? "" : " (" + step.reason + ")") << '\n';
  }
}

}  // namespace

int main() {
  darter::GraphBuilder builder;  // -(x + x + x)
  darter::SubgraphBuilder graph = builder.main();
  const int32_t x = graph.Input(darter::DType::kFloat32, {1});
  const int32_t twice = graph.Apply(darter::OpCode::kAdd, {x, x});
  graph.Output(graph.Apply(darter::OpCode::kNeg, {graph.Apply(darter::OpCode::kAdd, {twice, x})}));
  const auto model = darter::Model::FromGraph(builder.Build());
  Check(model.status());

  auto interpreter = darter::Interpreter::Create(
      *model, {.delegation = {.delegates = {std::make_shared<Adder>()}, .fallback = true}});
  Check(interpreter.status());
  darter::Runner& runner = interpreter->main();
  Check(runner.Allocate());
  for (const float value : {2.0F, 40.0F}) {
    runner.input(0).flat<float>()[0] = value;
    Check(runner.Invoke());
    std::cout << value << " gives " << runner.output(0).flat<float>()[0] << '\n';
    PrintPlan(*interpreter);
  }
}
