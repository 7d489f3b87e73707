#pragma once

#include <array>
#include <cstdarg>
#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "abi/types.h"
#include "darter/graph.h"
#include "darter/status.h"
#include "stage/buffer.h"
#include "tensorflow/lite/c/common.h"

namespace darter::abi {

// One subgraph as LiteRT shows it to custom operators and delegates. Tensors and nodes have their
// indices in the model. Records have data only if they are constants, are temporaries, or have been
// lent it by a Kernel.
class Context : public TfLiteContext {
 public:
  struct NodeRecord {
    TfLiteNode node{};
    TfLiteRegistration registration{};
  };

  // `graph` must be valid, and outlive the context.
  Context(const Graph& graph, int32_t subgraph, int threads);
  Context(const Context&) = delete;
  virtual ~Context();

  static Context& Of(const TfLiteContext* context) {
    return *static_cast<Context*>(context->impl_);
  }

  const Subgraph& subgraph() const { return subgraph_; }

  const char* name() const { return name_.c_str(); }

  // Records keep their address. Fails for a node whose options do not fit their C struct.
  Result<NodeRecord*> node(int32_t index);
  int32_t num_nodes() const { return static_cast<int32_t>(nodes_.size()); }
  // Appends a node that the model does not have, such as a delegate's, and returns its index.
  int32_t AddNode(const TfLiteRegistration& registration, std::span<const int32_t> inputs,
                  std::span<const int32_t> outputs);

  // What GetExecutionPlan gives. At first it is every node of the model.
  void SetPlan(std::span<const int32_t> nodes) { plan_.reset(NewIntArray(nodes)); }

  // Before a kernel is called: lets it add a few tensors without the others moving.
  void LeaveRoomForTensors();
  // Gives memory to the tensors that a kernel added, once its prepare has sized them.
  Status AllocateTemporaries(const TfLiteNode& node);

  // Keeps the message of a failure for Outcome, as ReportError does.
  TfLiteStatus Report(const Status& status);
  void Report(std::string_view message);
  void Report(const char* format, va_list arguments);
  // Turns what a foreign function returned, and what it reported, into a status. `what` names it.
  Status Outcome(TfLiteStatus status, std::string_view what);

  // While it is set, a tensor whose size changes gets memory of its own at once.
  bool running = false;

 protected:
  // The calls that only a delegate may make. They fail unless they are overridden.
  virtual Status ReplaceNodes(const TfLiteRegistration& registration,
                              std::span<const int32_t> nodes, TfLiteDelegate* delegate);
  virtual Result<std::span<TfLiteDelegateParams>> PreviewPartitions(std::span<const int32_t> nodes);
  virtual Result<TfLiteContext*> AcquireSubgraph(int32_t index);

 private:
  struct Records : std::vector<TfLiteTensor> {
    ~Records();
  };

  void SetTensorCalls();
  void SetGraphCalls();
  Status Describe(const Node& source, NodeRecord& record);
  Status Resize(TfLiteTensor& record, IntArray dims);
  void AddRecords(size_t count);

  const Graph& graph_;
  const Subgraph& subgraph_;
  const std::string name_{subgraph_.name};
  Graph keeper_;  // Of names and options.
  Records records_;
  std::vector<Buffer> temporaries_;  // One for each record after the model's.
  std::deque<NodeRecord> nodes_;     // Each is described when it is first asked for.
  IntArray plan_;
  std::array<TfLiteExternalContext*, kTfLiteMaxExternalContexts> external_{};
  std::string reported_;
};

}  // namespace darter::abi
