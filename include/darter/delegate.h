#pragma once

// A delegate runs parts of a model in place of the CPU. It is offered each subgraph and takes the
// nodes that it wants. The interpreter groups those into partitions, and the delegate compiles each
// into a kernel. The model itself never changes, so the CPU can take any partition back.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "darter/export.h"
#include "darter/graph.h"
#include "darter/operator.h"
#include "darter/status.h"

namespace darter {

// Nodes that can run as one step. Both lists of tensors are in rising order.
struct Partition {
  const Subgraph* subgraph = nullptr;  // As it was offered. It outlives the partition's kernel.
  std::vector<int32_t> nodes{};        // In execution order.
  std::vector<int32_t> inputs{};       // All that it reads from outside, constants included.
  std::vector<int32_t> outputs{};      // What is read after it.
};

// One partition of one interpreter. Operands are in the order of the partition's lists.
class DARTER_API DelegateKernel {
 public:
  virtual ~DelegateKernel() = default;

  // Precedes the first run, and each run whose inputs have other shapes than the last. Only
  // constants are sure to have data. It gives the output shapes that it can tell; a delegate with
  // static shapes finds them filled in.
  virtual Status Prepare(std::span<Tensor* const> /*inputs*/,
                         std::span<std::optional<Shape>> /*outputs*/) {
    return {};
  }
  // Writes the outputs, after sizing any that are strings or have no shape yet. Of the inputs, it
  // may write only variables.
  virtual Status Run(OpContext& node) = 0;
};

// One subgraph, on offer to one delegate. Nodes and tensors have their indices in the model.
class DARTER_API Offer {
 public:
  using Compiler = std::function<Result<std::unique_ptr<DelegateKernel>>(const Partition&)>;

  virtual const Graph& graph() const = 0;
  virtual int32_t subgraph_index() const = 0;
  // For a delegate with static shapes, the tensors of the nodes on offer have their present shapes.
  virtual const Subgraph& subgraph() const = 0;
  // The nodes that may still be taken, in execution order.
  virtual std::vector<int32_t> nodes() const = 0;
  virtual bool RunsOnCpu(int32_t node) const = 0;
  virtual int threads() const = 0;

  // Gives the reason that the execution plan shows for a node that is not taken.
  virtual void Decline(int32_t node, std::string_view reason) = 0;
  // In subgraph(), makes the node read float16 weights themselves, and not their DEQUANTIZE.
  virtual void KeepFloat16(int32_t node) = 0;

  // The partitions that `nodes` make, before the user's limits.
  virtual std::vector<Partition> Preview(std::span<const int32_t> nodes) const = 0;
  // Calls `compile` for each partition within those limits. Nodes not on offer are ignored.
  virtual Status Take(std::span<const int32_t> nodes, const Compiler& compile) = 0;

 protected:
  ~Offer() = default;
};

class DARTER_API Delegate {
 public:
  virtual ~Delegate() = default;

  virtual std::string_view name() const = 0;
  // Whether each of its kernels serves one set of shapes. If so, it is offered only nodes whose
  // shapes are known before a run, and is offered them again after a resize.
  virtual bool has_static_shapes() const { return true; }
  virtual Status Claim(Offer& offer) = 0;
};

// Opens a classic external delegate: a library that exports tflite_plugin_create_delegate.
using PluginOptions = std::vector<std::pair<std::string, std::string>>;
DARTER_API Result<std::shared_ptr<Delegate>> LoadDelegate(const std::string& path,
                                                          const PluginOptions& options = {});

struct NodeRef {
  int32_t subgraph = 0;
  int32_t node = 0;
};

// How Flex operators, which are TensorFlow's, are run.
struct EagerOptions {
  // TensorFlow's C library, or the folder of its Python package. If empty, it is looked for.
  std::string library{};
  // Refused otherwise: operators that touch files, the network, Python or the process.
  bool allow_io = false;
  // Whether the operators that Darter has too are left to Darter.
  bool prefer_native = true;
};

struct DelegationOptions {
  // Each is offered what those before it left. One that is shared between interpreters must cope.
  std::vector<std::shared_ptr<Delegate>> delegates{};

  // Per delegate and subgraph; the largest partitions are kept. Neither limit applies to a
  // partition that the CPU cannot run.
  int min_partition_nodes = 1;
  int max_partitions = 0;  // Zero is no limit.
  std::vector<NodeRef> excluded_nodes{};

  // A delegate's failure is not the caller's. What fails to be claimed or compiled is left to the
  // CPU. After a failed run, the CPU finishes that run and takes over from all delegates.
  bool fallback = false;

  // Runs each partition on the CPU too, once, and hands it back if a real number differs by more
  // than `check_tolerance` of its tensor's largest, or anything else differs at all.
  bool check = false;
  double check_tolerance = 1e-2;

  EagerOptions eager{};
};

// A delegate's partition, or one node on the CPU.
struct PlanStep {
  std::string delegate;  // Empty for the CPU.
  std::vector<int32_t> nodes;
  std::string reason;  // Why each delegate left the node out.
};

}  // namespace darter
