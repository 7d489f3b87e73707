#pragma once

// What an executor offers builtin operators beyond their operands: subgraphs and resources.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "darter/opcode.h"
#include "darter/status.h"
#include "darter/tensor.h"

namespace darter {

// A subgraph that an operator calls. Its tensors are filled and emptied through Services.
class Subroutine {
 public:
  virtual std::span<Tensor* const> inputs() const = 0;
  virtual std::span<Tensor* const> outputs() const = 0;

  // Sets the shapes of the outputs from those of the inputs. False if they depend on data, or if
  // the executor has no use for them now.
  virtual bool InferShapes() = 0;
  // Consumes the inputs.
  virtual Status Run() = 0;
  // Lets go of what it has kept for later iterations.
  virtual void EndLoop() {}

 protected:
  ~Subroutine() = default;
};

// How a subgraph of two scalars makes one: by an operator, or by returning one of them.
struct ScalarCombiner {
  enum class Kind : uint8_t { kOperator, kFirst, kSecond };
  Kind kind = Kind::kOperator;
  OpCode code{};  // For kOperator. Its operands are the two scalars, in either order.
};

enum class ResourceKind : uint8_t { kVariable, kIntToStringTable, kStringToIntTable, kOnceFlag };

// Resources of one name are the same in every subgraph of an interpreter.
struct ResourceName {
  ResourceKind kind = ResourceKind::kVariable;
  std::string_view container{};
  std::string_view name{};
  int32_t number = 0;
};

class Services {
 public:
  virtual Result<Subroutine*> FindSubroutine(int32_t subgraph) = 0;
  virtual Result<ScalarCombiner> FindCombiner(int32_t subgraph) = 0;

  // The number that a resource tensor holds. The resource is made at first mention.
  virtual Result<int32_t> ResourceId(const ResourceName& name) = 0;
  // Its data is null until it is given contents, and after a reset.
  virtual Result<Tensor*> FindResource(int32_t id, ResourceKind kind) = 0;

  // The rest is for operators with kSizedInEval, and takes their operands, resources and the
  // tensors of subroutines.

  // In prepare: the shape that an output will turn out to have.
  virtual void ExpectShape(Tensor& output, const Shape& shape) = 0;
  // Gives `to` the shape and contents of `from` for the rest of the run, if possible with no copy.
  virtual Status Share(const Tensor& from, Tensor& to) = 0;
  // Says that the operator is done with `tensor`, so that those who share it may overwrite it.
  virtual void Release(const Tensor& tensor) = 0;
  // Gives `tensor` memory of that size which nothing shares. Its leading bytes stay.
  virtual Status MakeWritable(Tensor& tensor, size_t bytes) = 0;
  // As Share, from and to a resource, whose contents outlast the run.
  virtual Status Load(const Tensor& resource, Tensor& to) = 0;
  virtual Status Store(const Tensor& from, Tensor& resource) = 0;

 protected:
  ~Services() = default;
};

}  // namespace darter
