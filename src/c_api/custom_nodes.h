#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "abi/context.h"
#include "c_api/options.h"
#include "darter/graph.h"
#include "darter/operator.h"

namespace darter::c_api {

// The nodes of one interpreter that the caller's kernels run, each as an operator of its own.
class CustomNodes {
 public:
  CustomNodes();
  ~CustomNodes();

  // Calls each kernel's init. With `only_selected`, a node that has no kernel is an error.
  Status Add(const Graph& graph, const TfLiteInterpreterOptions& options, bool only_selected);
  std::unordered_map<const Node*, const Operator*> operators() const;
  void SetThreads(int threads);

 private:
  class CustomNode;

  std::unordered_map<int32_t, abi::Context> contexts_;  // By subgraph.
  std::vector<std::unique_ptr<CustomNode>> nodes_;
};

}  // namespace darter::c_api
