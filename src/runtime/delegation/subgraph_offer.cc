#include "runtime/delegation/subgraph_offer.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"

namespace darter {
namespace {

void SortUnique(std::vector<int32_t>& list) {
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
}

}  // namespace

SubgraphOffer::SubgraphOffer(Delegation& delegation, const Delegate& delegate, int32_t subgraph,
                             const SubgraphShapes* shapes, Holdings& holdings)
    : delegation_(delegation),
      delegate_(delegate),
      index_(subgraph),
      holdings_(holdings),
      view_(std::make_shared<View>(View{source()})),
      on_offer_(source().nodes.size()),
      bypassed_(source().nodes.size()),
      reasons_(source().nodes.size()) {
  for (const int32_t node : holdings.bypassed) bypassed_[node] = true;
  for (const auto& [node, partition] : holdings.plan) {
    if (partition != nullptr) continue;
    on_offer_[node] = true;
    const NodeFacts& facts = delegation.facts(subgraph, node);
    if (facts.withheld != nullptr) {
      Withhold(node, facts.withheld);
    } else if (delegation.fallbacks() > 0 && facts.runs_on_cpu) {
      Withhold(node, kAfterFallback);
    } else if (shapes != nullptr && !shapes->is_static[node]) {
      Withhold(node, "its shapes are not known before a run");
    }
  }
  for (const NodeRef& excluded : delegation.options().excluded_nodes) {
    if (excluded.subgraph == subgraph) Withhold(excluded.node, "it is excluded");
  }
  for (size_t i = 0; shapes != nullptr && i < shapes->tensors.size(); ++i) {
    TensorInfo& info = view_->subgraph.tensors[i];
    if (info.is_constant()) continue;
    info.tensor.shape = shapes->tensors[i].value_or(info.tensor.shape);
    const Result<size_t> bytes = ByteSize(info.tensor.type, info.tensor.shape);
    info.tensor.bytes = bytes.ok() ? *bytes : 0;
  }
  FindFloat16Weights();
}

void SubgraphOffer::Withhold(int32_t node, std::string_view reason) {
  on_offer_[node] = false;
  reasons_[node] = reason;
}

void SubgraphOffer::FindFloat16Weights() {
  dequantizers_.assign(source().tensors.size(), kOmitted);
  for (int32_t index = 0; index < std::ssize(source().nodes); ++index) {
    const Node& node = source().nodes[index];
    if (node.code != OpCode::kDequantize || node.inputs.size() != 1 || node.outputs.size() != 1 ||
        node.inputs[0] == kOmitted || !(on_offer_[index] || bypassed_[index])) {
      continue;
    }
    const TensorInfo& weights = source().tensors[node.inputs[0]];
    if (weights.is_constant() && weights.tensor.type == DType::kFloat16) {
      dequantizers_[node.outputs[0]] = index;
    }
  }
}

std::vector<int32_t> SubgraphOffer::nodes() const {
  std::vector<int32_t> nodes;
  for (const PlanItem& item : holdings_.plan) {
    if (on_offer_[item.node]) nodes.push_back(item.node);
  }
  return nodes;
}

void SubgraphOffer::Decline(int32_t node, std::string_view reason) {
  if (IsOnOffer(node)) reasons_[node] = reason;
}

void SubgraphOffer::KeepFloat16(int32_t node) {
  if (!IsOnOffer(node)) return;
  std::span<const int32_t>& inputs = view_->subgraph.nodes[node].inputs;
  std::vector<int32_t>& redirected = view_->inputs.emplace_back(inputs.begin(), inputs.end());
  inputs = redirected;
  for (int32_t& input : redirected) {
    const int32_t dequantizer = input == kOmitted ? kOmitted : dequantizers_[input];
    if (dequantizer == kOmitted) continue;
    input = source().nodes[dequantizer].inputs[0];
    if (bypassed_[dequantizer]) continue;
    bypassed_[dequantizer] = true;
    holdings_.bypassed.push_back(dequantizer);
    Withhold(dequantizer, "it reads the float16 constant itself");
  }
}

Plan SubgraphOffer::Steps() const {
  Plan steps = holdings_.plan;
  std::erase_if(steps, [&](const PlanItem& item) { return bypassed_[item.node]; });
  return steps;
}

std::vector<bool> SubgraphOffer::ReadAfterRun() const {
  const InterpreterOptions& options = delegation_.interpreter_options();
  std::vector<bool> read(source().tensors.size(), options.keep_all_tensors);
  for (const int32_t output : source().outputs) read[output] = true;
  if (index_ != 0) return read;
  for (const int32_t kept : options.keep_tensors) read[kept] = true;
  return read;
}

SubgraphOffer::Layout SubgraphOffer::Lay(std::span<const int32_t> nodes) const {
  std::vector<bool> claimed(on_offer_.size());
  for (const int32_t node : nodes) {
    if (IsOnOffer(node)) claimed[node] = true;
  }
  Layout layout{Steps(), {}, {}};
  std::vector<Dependent> steps;
  for (const auto& [index, partition] : layout.items) {
    const Node& node = partition != nullptr ? partition->node() : subgraph().nodes[index];
    steps.push_back({node.inputs, node.outputs,
                     partition != nullptr ? partition->traits().has_effects
                                          : delegation_.facts(index_, index).has_effects,
                     claimed[index]});
  }
  layout.clusters = FindClusters(steps, source().tensors.size());

  std::vector<const Cluster*> writer(source().tensors.size());
  std::vector<bool> leaves = ReadAfterRun();
  for (const Cluster& cluster : layout.clusters) {
    Partition partition{.subgraph = &subgraph()};
    for (const int32_t step : cluster.steps) {
      partition.nodes.push_back(layout.items[step].node);
      for (const int32_t input : steps[step].inputs) {
        if (input == kOmitted || writer[input] == &cluster) continue;
        partition.inputs.push_back(input);
        leaves[input] = true;
      }
      for (const int32_t output : steps[step].outputs) {
        writer[output] = &cluster;
        partition.outputs.push_back(output);
      }
    }
    if (cluster.claimed) layout.partitions.push_back(std::move(partition));
  }
  for (Partition& partition : layout.partitions) {
    std::erase_if(partition.outputs, [&](int32_t output) { return !leaves[output]; });
    SortUnique(partition.inputs);
    SortUnique(partition.outputs);
  }
  return layout;
}

std::vector<Partition> SubgraphOffer::Preview(std::span<const int32_t> nodes) const {
  return Lay(nodes).partitions;
}

DelegatedPartition::Traits SubgraphOffer::TraitsOf(const Partition& partition) const {
  DelegatedPartition::Traits traits;
  for (const int32_t node : partition.nodes) {
    traits.runs_on_cpu &= delegation_.facts(index_, node).runs_on_cpu;
    traits.has_effects |= delegation_.facts(index_, node).has_effects;
  }
  return traits;
}

std::vector<const char*> SubgraphOffer::ApplyLimits(std::span<const Partition> partitions) const {
  const DelegationOptions& options = delegation_.options();
  std::vector<size_t> by_size(partitions.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](size_t i) { return partitions[i].nodes.size(); });
  std::vector<const char*> refusals(partitions.size());
  int count = taken_;
  for (const size_t i : by_size) {
    if (!TraitsOf(partitions[i]).runs_on_cpu) continue;
    if (std::ssize(partitions[i].nodes) < options.min_partition_nodes) {
      refusals[i] = "its partition is smaller than the minimum";
    } else if (options.max_partitions > 0 && ++count > options.max_partitions) {
      refusals[i] = "its partition is not among the largest that are allowed";
    }
  }
  return refusals;
}

Status SubgraphOffer::Take(std::span<const int32_t> nodes, const Compiler& compile) {
  Layout layout = Lay(nodes);
  const std::vector<const char*> refusals = ApplyLimits(layout.partitions);
  Plan plan;
  size_t next = 0;
  for (const Cluster& cluster : layout.clusters) {
    if (cluster.claimed) {
      const char* refusal = refusals[next];
      Partition& partition = layout.partitions[next++];
      const DelegatedPartition::Traits traits = TraitsOf(partition);
      const auto held = std::make_shared<DelegatedPartition>(delegation_, delegate_, index_,
                                                             std::move(partition), view_, traits);
      const Status status =
          refusal != nullptr ? Unsupported("{}", refusal) : held->Compile(compile);
      for (const int32_t node : held->partition().nodes) Withhold(node, status.message());
      if (status.ok()) {
        plan.push_back({held->partition().nodes[0], held});
        ++taken_;
        continue;
      }
      if (refusal == nullptr) {
        if (!held->SurvivesFailure(status)) return failure_ = held->About(status);
        delegation_.NoteFailure(held->About(status));
      }
    }
    for (const int32_t step : cluster.steps) plan.push_back(layout.items[step]);
  }
  holdings_.plan = std::move(plan);
  return {};
}

void SubgraphOffer::Close() {
  holdings_.plan = Steps();
  const auto explain = [&](int32_t node) {
    holdings_.AddReason(node, delegate_.name(),
                        reasons_[node].empty() ? "it did not take it" : reasons_[node]);
  };
  std::ranges::for_each(holdings_.bypassed, explain);
  for (const PlanItem& item : holdings_.plan) {
    if (item.partition == nullptr) explain(item.node);
  }
}

}  // namespace darter
