#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "abi/context.h"
#include "darter/graph.h"
#include "darter/operator.h"

namespace darter::abi {

// The nodes of one interpreter that the caller's kernels run, each as an operator of its own.
class CustomNodes {
 public:
  using FindKernel = std::function<std::optional<TfLiteRegistration>(const Node&)>;

  CustomNodes();
  CustomNodes(const CustomNodes&) = delete;
  ~CustomNodes();

  // Calls each kernel's init. With `only_selected`, a node that has no kernel is an error.
  Status Add(const Graph& graph, const FindKernel& find, int threads, bool only_selected);
  std::unordered_map<const Node*, const Operator*> operators() const;
  void SetThreads(int threads);

 private:
  class CustomNode;

  std::unordered_map<int32_t, Context> contexts_;  // By subgraph.
  std::vector<std::unique_ptr<CustomNode>> nodes_;
};

}  // namespace darter::abi
