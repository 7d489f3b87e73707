#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "darter/delegate.h"
#include "runtime/delegation/clustering.h"
#include "runtime/delegation/delegated_partition.h"
#include "runtime/delegation/delegation.h"

namespace darter {

inline constexpr const char* kAfterFallback = "the CPU took over after a delegate's run failed";

// Turns what one delegate says of one subgraph into partitions among `holdings`.
class SubgraphOffer final : public Offer {
 public:
  // `shapes` is for a delegate whose shapes are static.
  SubgraphOffer(Delegation& delegation, const Delegate& delegate, int32_t subgraph,
                const SubgraphShapes* shapes, Holdings& holdings);

  const Graph& graph() const override { return delegation_.graph(); }
  int32_t subgraph_index() const override { return index_; }
  const Subgraph& subgraph() const override { return view_->subgraph; }
  std::vector<int32_t> nodes() const override;
  bool RunsOnCpu(int32_t node) const override {
    return delegation_.facts(index_, node).runs_on_cpu;
  }
  int threads() const override { return delegation_.interpreter_options().threads; }
  void Decline(int32_t node, std::string_view reason) override;
  void KeepFloat16(int32_t node) override;
  std::vector<Partition> Preview(std::span<const int32_t> nodes) const override;
  Status Take(std::span<const int32_t> nodes, const Compiler& compile) override;

  // Records why each node that is still on the CPU is there.
  void Close();
  // Of a partition that did not compile, as the delegate may pass on less than it was told.
  const Status& failure() const { return failure_; }

 private:
  struct View {
    Subgraph subgraph;
    std::deque<std::vector<int32_t>> inputs{};  // Of the nodes that read float16.
  };
  struct Layout {
    Plan items;
    std::vector<Cluster> clusters;
    std::vector<Partition> partitions;  // One for each claimed cluster.
  };

  const Subgraph& source() const { return graph().subgraphs[index_]; }
  bool IsOnOffer(int32_t node) const {
    return node >= 0 && node < std::ssize(on_offer_) && on_offer_[node];
  }
  void Withhold(int32_t node, std::string_view reason);
  void FindFloat16Weights();
  Plan Steps() const;
  std::vector<bool> ReadAfterRun() const;
  Layout Lay(std::span<const int32_t> nodes) const;
  DelegatedPartition::Traits TraitsOf(const Partition& partition) const;
  // Why each partition is over the user's limits, if it is.
  std::vector<const char*> ApplyLimits(std::span<const Partition> partitions) const;

  Delegation& delegation_;
  const Delegate& delegate_;
  const int32_t index_;
  Holdings& holdings_;
  std::shared_ptr<View> view_;
  std::vector<bool> on_offer_;
  std::vector<bool> bypassed_;
  std::vector<std::string> reasons_;
  std::vector<int32_t> dequantizers_;  // By tensor: the node that makes it of a float16 constant.
  int taken_ = 0;
  Status failure_;
};

}  // namespace darter
