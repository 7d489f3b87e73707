#pragma once

#include "exec/services.h"

namespace darter {

struct Engine;

// The interpreter's services. In an eval, every tensor that it is given is a Slot.
class NodeServices final : public Services {
 public:
  explicit NodeServices(Engine& engine, bool lends_variable = false)
      : engine_(engine), lends_variable_(lends_variable) {}

  Result<Subroutine*> FindSubroutine(int32_t subgraph) override;
  Result<ScalarCombiner> FindCombiner(int32_t subgraph) override;
  Result<int32_t> ResourceId(const ResourceName& name) override;
  Result<Tensor*> FindResource(int32_t id, ResourceKind kind) override;
  void ExpectShape(Tensor& output, const Shape& shape) override;
  Status Share(const Tensor& from, Tensor& to) override;
  void Release(const Tensor& tensor) override;
  Status MakeWritable(Tensor& tensor, size_t bytes) override;
  Status Load(const Tensor& resource, Tensor& to) override;
  Status Store(const Tensor& from, Tensor& resource) override;

  int expected_shapes = 0;  // Counts the calls of ExpectShape.

 private:
  Engine& engine_;
  bool lends_variable_;
};

}  // namespace darter
