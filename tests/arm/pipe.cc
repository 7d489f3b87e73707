// Usage: darter_pipe MODEL LEVEL THREADS < inputs > outputs
//
// Runs a model once where there is no Python, on the bytes of its tensors in order. LEVEL is an
// instruction-set level, which the CPU must have, or "reference".

#include <cstdio>
#include <string>

#include "base/check.h"
#include "darter/interpreter.h"

namespace darter {
namespace {

Status Pipe(const std::string& path, const std::string& level, int threads) {
  InterpreterOptions options{.threads = threads};
  if (level == "reference") {
    options.backend = Backend::kReference;
  } else {
    options.isa = level;
  }
  ASSIGN_OR_RETURN(const Model model, Model::FromFile(path));
  ASSIGN_OR_RETURN(Interpreter interpreter, Interpreter::Create(model, options));
  REQUIRE(interpreter.isa() == level, "{} would run in place of {}", interpreter.isa(), level);

  Runner& main = interpreter.main();
  RETURN_IF_ERROR(main.Allocate());
  for (const int32_t index : main.inputs()) {
    const Tensor& input = main.tensor(index);
    REQUIRE(std::fread(input.data, 1, input.bytes, stdin) == input.bytes, "the input ends early");
  }
  RETURN_IF_ERROR(main.Invoke());
  for (const int32_t index : main.outputs()) {
    const Tensor& output = main.tensor(index);
    REQUIRE(std::fwrite(output.data, 1, output.bytes, stdout) == output.bytes, "writing failed");
  }
  return {};
}

}  // namespace
}  // namespace darter

int main(int count, char** arguments) {
  const darter::Status status =
      count == 4 ? darter::Pipe(arguments[1], arguments[2], std::stoi(arguments[3]))
                 : darter::Invalid("usage: darter_pipe MODEL LEVEL THREADS");
  if (status.ok()) return 0;
  std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return 1;
}
