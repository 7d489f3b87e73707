#include "c_api/plan_nodes.h"

#include <set>
#include <vector>

namespace darter::c_api {

void ShowPlan(std::span<const PlanStep> plan,
              const std::function<TfLiteDelegate*(const std::string&)>& delegate_named,
              abi::Context& context) {
  const Subgraph& subgraph = context.subgraph();
  std::set<int32_t> read_later(subgraph.outputs.begin(), subgraph.outputs.end());
  struct Operands {
    std::vector<int32_t> inputs;
    std::vector<int32_t> outputs;
  };
  std::vector<Operands> operands(plan.size());
  for (size_t step = plan.size(); step-- > 0;) {
    std::set<int32_t> inputs;
    std::set<int32_t> outputs;
    for (const int32_t node : plan[step].nodes) {
      for (const int32_t input : subgraph.nodes[node].inputs) {
        if (input != kOmitted && !outputs.contains(input)) inputs.insert(input);
      }
      outputs.insert(subgraph.nodes[node].outputs.begin(), subgraph.nodes[node].outputs.end());
    }
    std::erase_if(outputs, [&](int32_t output) { return !read_later.contains(output); });
    read_later.insert(inputs.begin(), inputs.end());
    operands[step] = {{inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}};
  }

  std::vector<int32_t> steps(plan.size());
  for (size_t step = 0; step < plan.size(); ++step) {
    steps[step] = plan[step].nodes.front();
    if (plan[step].delegate.empty()) continue;
    TfLiteRegistration registration{};
    registration.builtin_code = static_cast<int32_t>(OpCode::kDelegate);
    registration.custom_name = plan[step].delegate.c_str();
    steps[step] = context.AddNode(registration, operands[step].inputs, operands[step].outputs);
    (*context.node(steps[step]))->node.delegate = delegate_named(plan[step].delegate);
  }
  context.SetPlan(steps);
}

}  // namespace darter::c_api
