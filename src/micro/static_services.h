#pragma once

#include "exec/services.h"

namespace darter::micro {

// A plan has no shape that changes and no shared block. This refuses every service, and the loader
// and the executor each take over those that operators need at their time.
class StaticServices : public Services {
 public:
  Result<Subroutine*> FindSubroutine(int32_t /*subgraph*/) override { return Refuse(); }
  Result<ScalarCombiner> FindCombiner(int32_t /*subgraph*/) override { return Refuse(); }
  Result<int32_t> ResourceId(const ResourceName& /*name*/) override { return Refuse(); }
  Result<Tensor*> FindResource(int32_t /*id*/, ResourceKind /*kind*/) override { return Refuse(); }
  void ExpectShape(Tensor& /*output*/, const Shape& /*shape*/) override {}
  Status Share(const Tensor& /*from*/, Tensor& /*to*/) override { return Refuse(); }
  void Release(const Tensor& /*tensor*/) override {}
  Status MakeWritable(Tensor& /*tensor*/, size_t /*bytes*/) override { return Refuse(); }
  Status Load(const Tensor& resource, Tensor& to) override { return Share(resource, to); }
  Status Store(const Tensor& /*from*/, Tensor& /*resource*/) override { return Refuse(); }

 protected:
  ~StaticServices() = default;
  static Status Refuse() { return {StatusCode::kUnsupported, "it needs the desktop's runtime"}; }
};

// The tensors through which a node calls a subgraph.
class Ports : public Subroutine {
 public:
  std::span<Tensor* const> inputs() const final { return inputs_; }
  std::span<Tensor* const> outputs() const final { return outputs_; }

 protected:
  ~Ports() = default;

  std::span<Tensor* const> inputs_;
  std::span<Tensor* const> outputs_;
};

}  // namespace darter::micro
