#pragma once

// Makes a model of some of another's nodes. This is how a side that shows nothing of its insides is
// asked about one node, and it leaves the side free to fuse whatever is left connected.

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "darter/graph.h"
#include "diff/values.h"

namespace darter::diff {

// The values of a subgraph's tensors in one run, by index.
using Trace = std::map<int32_t, Array>;

struct Cut {
  Graph graph;                    // Its main subgraph is also the signature `serving_default`.
  std::vector<int32_t> inputs{};  // The tensor of the whole that each of its ports stands for.
  std::vector<int32_t> outputs{};

  std::vector<Arrays> InputsFrom(std::span<const Trace> traces) const;
};

enum class Wiring : uint8_t {
  kIsolated,  // Every node reads its operands from inputs, and has its results as outputs.
  kWatched,   // The nodes are connected, and all their results are outputs.
  kOpen,      // They are connected, and the results that other nodes read are outputs.
  kFused,     // They are connected, and what any of them reads stays hidden.
};

class Cutter {
 public:
  Cutter(const Graph& graph, int32_t subgraph);

  const Graph& graph() const { return graph_; }
  int32_t index() const { return index_; }
  const Subgraph& subgraph() const { return graph_.subgraphs[index_]; }

  // The nodes whose results follow from constants alone, such as unpacked weights, or the others.
  std::vector<int32_t> Nodes(bool constant) const;

  // Whether some operator needs the tensor's values to infer a shape.
  bool GivesShape(int32_t tensor) const { return roles_[tensor].shapes; }

  // `nodes` are in rising order. Tensors in `known` can become inputs; any other operand brings the
  // node that computes it along.
  Cut Take(std::span<const int32_t> nodes, Wiring wiring, const Trace& known) const;

 private:
  struct Role {
    int32_t producer = -1;
    int readers = 0;        // Being an output of the subgraph counts as one.
    bool constant = false;  // Or computed from constants.
    bool shapes = false;
  };

  void MarkShapeArithmetic();
  bool IsFed(int32_t tensor, bool connected, const Trace& known) const;
  bool IsShown(int32_t tensor, Wiring wiring, int readers_inside) const;
  std::vector<bool> WithSources(const std::vector<bool>& chosen, Wiring wiring,
                                const Trace& known) const;

  const Graph& graph_;
  int32_t index_;
  std::vector<Role> roles_;
};

}  // namespace darter::diff
