#pragma once

#include "micro/load/draft.h"
#include "micro/static_services.h"

namespace darter::micro {

// What one node's prepare is offered: numbers for resources, and the subgraphs that it calls.
class PrepareServices final : public StaticServices {
 public:
  explicit PrepareServices(Draft& draft) : draft_(draft), loan_(draft.workspace) {}
  PrepareServices(const PrepareServices&) = delete;
  PrepareServices& operator=(const PrepareServices&) = delete;
  ~PrepareServices();

  Result<Subroutine*> FindSubroutine(int32_t index) override;
  Result<int32_t> ResourceId(const ResourceName& name) override;
  void ExpectShape(Tensor& output, const Shape& shape) override;

  // The size of the largest frame among the callees, which share the node's scratch.
  Result<uint32_t> PrepareCallees() const;
  // How many inputs and outputs the callees have in all.
  uint8_t ports() const { return static_cast<uint8_t>(ports_); }

 private:
  class Callee;

  Draft& draft_;
  Workspace::Loan loan_;
  Callee* callees_ = nullptr;
  size_t ports_ = 0;
};

}  // namespace darter::micro
