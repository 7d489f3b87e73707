#pragma once

// What runs a model on behalf of a side.

#include <memory>
#include <string>
#include <vector>

#include "darter/diff.h"
#include "darter/interpreter.h"
#include "diff/values.h"

namespace darter::diff {

// An entry point of a model file. Its ports are in the subgraph's order.
struct Program {
  std::string path{};
  std::string signature{};  // Empty for the main subgraph.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
};

class Runtime {
 public:
  virtual ~Runtime() = default;
  // Leaves nothing of the interpreter before.
  virtual Status Load(const Program& program) = 0;
  // The inputs take the shapes of the arrays. Outputs come without quantization.
  virtual Result<Arrays> Invoke(const Arrays& inputs) = 0;
};

std::unique_ptr<Runtime> OpenDarter(InterpreterOptions options);

// `library` is what dlopen gave for a libtensorflowlite_c.
Result<std::unique_ptr<Runtime>> OpenCLibrary(void* library, int threads);

}  // namespace darter::diff
