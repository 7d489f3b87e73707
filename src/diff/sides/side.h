#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "darter/diff.h"
#include "diff/sides/child.h"
#include "diff/sides/runtime.h"
#include "toolkit/entry_point.h"

namespace darter::diff {

enum class SideKind : uint8_t {
  kNamed,    // `cpu`, `litert` and the like.
  kLibrary,  // A delegate plugin, or a libtensorflowlite_c.
  kModel,
  kFrozenGraph,
  kSavedModel,
  kSpec,
};

// A path goes by the file's contents, but for a GraphDef, which has only its extension.
Result<SideKind> KindOf(const std::string& side);

// An entry point of a model that is in a file.
struct Target {
  Model model;
  EntryPoint entry;
  Program program;

  static Result<Target> Open(const std::string& path, std::string_view signature);
  // Calls the ports what a GraphDef does, and not what the signature does.
  void UseTensorNames();
};

// A way to run models, in a process of its own. Failures name the side.
class Side {
 public:
  // A model as a side runs on `cpu`. A spec cannot run.
  static Result<Side> Open(const std::string& name, const SideOptions& options);

  const std::string& name() const { return name_; }

  // Starts a new interpreter, and a new process if the last one died.
  Status Load(const Target& target);
  // Outputs have the quantization that `target`, the one last loaded, declares.
  Result<Arrays> Invoke(const Target& target, const Arrays& inputs);
  // Loads the graph's main subgraph, and runs it on each set of inputs in turn.
  Result<std::vector<Arrays>> Run(const Graph& graph, std::span<const Arrays> runs);

 private:
  Result<Arrays> Ask(const Message& request);

  std::string name_;
  double timeout_seconds_ = 0;
  std::function<void()> body_;
  std::unique_ptr<Child> child_;
};

Status WriteModel(const std::string& path, const Graph& graph);

}  // namespace darter::diff
