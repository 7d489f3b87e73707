#include "runtime/delegation/delegation.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <set>

#include "base/check.h"
#include "format/context.h"
#include "graph/calls.h"
#include "runtime/delegation/delegated_partition.h"
#include "runtime/delegation/subgraph_offer.h"
#include "runtime/engine.h"

namespace darter {
namespace {

// Delegates that are applied again after each resize can fail without end.
constexpr size_t kMaxFailures = 1000;

Status CheckOptions(const Graph& graph, const DelegationOptions& options) {
  REQUIRE(std::ranges::count(options.delegates, nullptr) == 0, "a delegate may not be null");
  REQUIRE(options.min_partition_nodes >= 1,
          "the least size of a partition must be 1 or more, not {}", options.min_partition_nodes);
  REQUIRE(options.max_partitions >= 0, "the most partitions must be 0, for any, or more, not {}",
          options.max_partitions);
  REQUIRE(options.check_tolerance >= 0, "the tolerance of the check must be 0 or more, not {}",
          options.check_tolerance);
  for (const auto [subgraph, node] : options.excluded_nodes) {
    REQUIRE(subgraph >= 0 && subgraph < std::ssize(graph.subgraphs) && node >= 0 &&
                node < std::ssize(graph.subgraphs[subgraph].nodes),
            "node {} of subgraph {} cannot be excluded, as the model has none", node, subgraph);
  }
  return {};
}

std::string NameOf(const Node& node) {
  if (node.code == OpCode::kCustom) return std::string(node.custom_name) + " (custom)";
  if (!Name(node.code).empty()) return std::string(Name(node.code));
  return "builtin code " + std::to_string(static_cast<int32_t>(node.code));
}

std::string Joined(const std::set<std::string>& texts, std::string_view separator) {
  std::string joined;
  for (const std::string& text : texts) joined.append(joined.empty() ? "" : separator).append(text);
  return joined;
}

bool IsSame(const Plan& a, const Plan& b) {
  return std::ranges::equal(a, b, [](const PlanItem& x, const PlanItem& y) {
    return x.node == y.node && x.partition == y.partition;
  });
}

}  // namespace

void Holdings::AddReason(int32_t node, std::string_view who, std::string_view reason) {
  std::string& text = reasons[node];
  text.append(text.empty() ? "" : "; ").append(who).append(": ").append(reason);
}

Delegation::Delegation(Engine& engine) : engine_(engine), plans_(graph().subgraphs.size()) {}

const Graph& Delegation::graph() const { return engine_.model.graph(); }

Status Delegation::CheckCancelled() const { return engine_.CheckCancelled(); }

bool Delegation::has_static_shapes() const {
  return std::ranges::any_of(options().delegates, &Delegate::has_static_shapes);
}

std::vector<int32_t> Delegation::Entries() const {
  std::vector<int32_t> entries = {0};
  for (const Signature& signature : graph().signatures) entries.push_back(signature.subgraph);
  return entries;
}

Status Delegation::Start(InterpreterOptions options) {
  RETURN_IF_ERROR(CheckOptions(graph(), options.delegation));
  options_ = std::move(options);
  if (options_.delegation.delegates.empty()) return {};
  facts_ = FindNodeFacts(graph(), engine_.resolver);
  holdings_.resize(plans_.size());
  feeds_.resize(plans_.size());
  std::vector<bool> called(plans_.size());
  for (int32_t subgraph = 0; subgraph < std::ssize(plans_); ++subgraph) {
    Clear(subgraph);
    for (const Node& node : graph().subgraphs[subgraph].nodes) {
      for (const int32_t callee : CalledSubgraphs(node)) called[callee] = true;
    }
  }
  std::vector<int32_t> roots = Entries();
  for (int32_t subgraph = 1; subgraph < std::ssize(plans_); ++subgraph) {
    // Those so named hold a model's own test, which must not depend on what it tests.
    if (!called[subgraph] && !graph().subgraphs[subgraph].name.starts_with("VALIDATION:")) {
      roots.push_back(subgraph);
    }
  }
  KnownShapes shapes(engine_);
  return Apply(roots, shapes);
}

MaybeShapes Delegation::Feeds(int32_t subgraph, const MaybeShapes& tensors) const {
  const Subgraph& source = graph().subgraphs[subgraph];
  MaybeShapes feeds;
  for (const int32_t input : source.inputs) feeds.push_back(tensors[input]);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (source.tensors[i].is_variable) feeds.push_back(tensors[i]);
  }
  return feeds;
}

Status Delegation::Resize(int32_t subgraph, MaybeShapes tensors) {
  if (Feeds(subgraph, tensors) == feeds_[subgraph]) return {};
  std::set<int32_t> cleared;
  const std::function<void(int32_t)> clear = [&](int32_t reached) {
    if (!cleared.insert(reached).second) return;
    Clear(reached);
    for (const Node& node : graph().subgraphs[reached].nodes) {
      std::ranges::for_each(CalledSubgraphs(node), clear);
    }
  };
  clear(subgraph);
  KnownShapes shapes(engine_);
  shapes.Start(subgraph, std::move(tensors));
  Status status = Apply({subgraph}, shapes);
  if (!status.ok()) feeds_[subgraph] = {std::nullopt};
  return status;
}

void Delegation::Clear(int32_t subgraph) {
  Holdings& holdings = holdings_[subgraph];
  for (const PlanItem& item : holdings.plan) {
    if (item.partition != nullptr) item.partition->ReleaseKernel();
  }
  const size_t count = graph().subgraphs[subgraph].nodes.size();
  holdings = {.reasons = std::vector<std::string>(count)};
  for (size_t node = 0; node < count; ++node) holdings.plan.push_back({static_cast<int32_t>(node)});
}

std::vector<int32_t> Delegation::CpuNodes(int32_t subgraph) const {
  std::vector<int32_t> nodes;
  if (holdings_.empty()) {
    nodes.resize(graph().subgraphs[subgraph].nodes.size());
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }
  for (const PlanItem& item : holdings_[subgraph].plan) {
    if (item.partition == nullptr) nodes.push_back(item.node);
  }
  return nodes;
}

std::vector<int32_t> Delegation::Reach(std::vector<int32_t> roots) const {
  std::set<int32_t> seen;
  std::erase_if(roots, [&](int32_t root) { return !seen.insert(root).second; });
  for (size_t next = 0; next < roots.size(); ++next) {
    const int32_t caller = roots[next];
    for (const int32_t node : CpuNodes(caller)) {
      for (const int32_t callee : CalledSubgraphs(graph().subgraphs[caller].nodes[node])) {
        if (seen.insert(callee).second) roots.push_back(callee);
      }
    }
  }
  return roots;
}

Status Delegation::Apply(const std::vector<int32_t>& roots, KnownShapes& shapes) {
  Status status;
  for (const std::shared_ptr<Delegate>& delegate : options().delegates) {
    // What a subgraph calls is looked at after its offer, as a composite may be taken whole.
    std::vector<int32_t> pending(roots.rbegin(), roots.rend());
    std::set<int32_t> seen;
    while (!pending.empty() && status.ok()) {
      const int32_t subgraph = pending.back();
      pending.pop_back();
      if (!seen.insert(subgraph).second) continue;
      status = OfferTo(*delegate, subgraph, shapes);
      for (const int32_t node : CpuNodes(subgraph)) {
        std::ranges::copy(CalledSubgraphs(graph().subgraphs[subgraph].nodes[node]),
                          std::back_inserter(pending));
      }
    }
  }
  Publish({});
  return status;
}

Status Delegation::OfferTo(Delegate& delegate, int32_t subgraph, KnownShapes& shapes) {
  const SubgraphShapes* known = delegate.has_static_shapes() ? &shapes.Of(subgraph) : nullptr;
  if (known != nullptr) feeds_[subgraph] = Feeds(subgraph, known->tensors);
  Holdings holdings = holdings_[subgraph];
  SubgraphOffer offer(*this, delegate, subgraph, known, holdings);
  const Status fault = offer.nodes().empty() ? Status() : delegate.Claim(offer);
  if (fault.ok()) {
    offer.Close();
    holdings_[subgraph] = std::move(holdings);
    return {};
  }
  Status failure = AtSubgraph(
      subgraph, Fail(fault.code(), "delegate '{}': {}", delegate.name(), fault.message()));
  if (!options().fallback) return offer.failure().ok() ? failure : offer.failure();
  NoteFailure(failure);
  for (const int32_t node : CpuNodes(subgraph)) {
    holdings_[subgraph].AddReason(node, delegate.name(), fault.message());
  }
  return {};
}

void Delegation::NoteFailure(const Status& failure) {
  if (failures_.size() < kMaxFailures) failures_.emplace_back(failure.message());
}

void Delegation::HandBack(DelegatedPartition& partition, const Status& fault) {
  NoteFailure(partition.About(fault));
  partition.ReleaseKernel();
  Publish(fault.message());
}

void Delegation::FallBack(DelegatedPartition& partition, const Status& fault) {
  HandBack(partition, fault);
  ++fallbacks_;
  for (const Holdings& holdings : holdings_) {
    for (const PlanItem& item : holdings.plan) {
      if (item.partition && item.partition->traits().runs_on_cpu) item.partition->ReleaseKernel();
    }
  }
  Publish(kAfterFallback);
}

void Delegation::Publish(std::string_view reason) {
  ++changes_;
  std::vector<bool> done(plans_.size());
  for (int32_t subgraph = 0; subgraph < std::ssize(plans_); ++subgraph) {
    Publish(subgraph, reason, done);
  }
}

// Returns whether the subgraph has a plan.
bool Delegation::Publish(int32_t subgraph, std::string_view reason, std::vector<bool>& done) {
  if (done[subgraph]) return plans_[subgraph] != nullptr;
  done[subgraph] = true;
  Holdings& holdings = holdings_[subgraph];
  bool delegated = false;
  for (const PlanItem& item : std::exchange(holdings.plan, {})) {
    if (item.partition == nullptr || item.partition->has_kernel()) {
      delegated |= item.partition != nullptr;
      holdings.plan.push_back(item);
      continue;
    }
    for (const int32_t node : item.partition->partition().nodes) {
      holdings.plan.push_back({node});
      holdings.AddReason(node, item.partition->delegate().name(), reason);
    }
  }
  for (const int32_t node : CpuNodes(subgraph)) {
    for (const int32_t callee : CalledSubgraphs(graph().subgraphs[subgraph].nodes[node])) {
      delegated |= Publish(callee, reason, done);
    }
  }
  Plan plan;
  for (const int32_t node : holdings.bypassed) plan.push_back({node});
  plan.insert(plan.end(), holdings.plan.begin(), holdings.plan.end());
  if (!delegated) {
    plans_[subgraph] = nullptr;
  } else if (plans_[subgraph] == nullptr || !IsSame(*plans_[subgraph], plan)) {
    plans_[subgraph] = std::make_shared<const Plan>(std::move(plan));
  }
  return delegated;
}

std::vector<PlanStep> Delegation::Describe(int32_t subgraph) const {
  const Subgraph& source = graph().subgraphs[subgraph];
  const auto on_cpu = [&](int32_t node) {
    return PlanStep{{}, {node}, holdings_.empty() ? "" : holdings_[subgraph].reasons[node]};
  };
  std::vector<PlanStep> steps;
  if (plans_[subgraph] == nullptr) {
    for (int32_t node = 0; node < std::ssize(source.nodes); ++node) steps.push_back(on_cpu(node));
    return steps;
  }
  std::set<int32_t> read(source.outputs.begin(), source.outputs.end());
  for (const auto& [node, partition] : holdings_[subgraph].plan) {
    const Node& step = partition != nullptr ? partition->node() : source.nodes[node];
    read.insert(step.inputs.begin(), step.inputs.end());
  }
  for (const int32_t node : holdings_[subgraph].bypassed) {
    if (read.contains(source.nodes[node].outputs[0])) steps.push_back(on_cpu(node));
  }
  for (const auto& [node, partition] : holdings_[subgraph].plan) {
    steps.push_back(partition == nullptr ? on_cpu(node)
                                         : PlanStep{std::string(partition->delegate().name()),
                                                    partition->partition().nodes,
                                                    {}});
  }
  return steps;
}

Status Delegation::CheckRuns(std::vector<int32_t> roots) const {
  std::set<std::string> missing;
  std::set<std::string> reasons;
  for (const int32_t subgraph : Reach(std::move(roots))) {
    for (const int32_t index : CpuNodes(subgraph)) {
      const Node& node = graph().subgraphs[subgraph].nodes[index];
      if (!Resolver::IsMissing(engine_.resolver.Find(node))) continue;
      missing.insert(NameOf(node));
      if (!holdings_.empty()) reasons.insert(holdings_[subgraph].reasons[index]);
    }
  }
  if (missing.empty()) return {};
  return Unsupported("the model uses unsupported operators: {}{}{}", Joined(missing, ", "),
                     reasons.empty() ? "" : "; ", Joined(reasons, "; "));
}

Status Delegation::CheckAnyRuns() const {
  std::vector<std::optional<bool>> known(plans_.size());
  const std::function<bool(int32_t)> runs = [&](int32_t subgraph) {
    if (!known[subgraph]) {
      known[subgraph] = std::ranges::all_of(CpuNodes(subgraph), [&](int32_t index) {
        const Node& node = graph().subgraphs[subgraph].nodes[index];
        return !Resolver::IsMissing(engine_.resolver.Find(node)) &&
               std::ranges::all_of(CalledSubgraphs(node), runs);
      });
    }
    return known[subgraph] == true;
  };
  return std::ranges::any_of(Entries(), runs) ? Status() : CheckRuns(Entries());
}

}  // namespace darter
