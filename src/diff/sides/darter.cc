#include <optional>
#include <utility>

#include "base/check.h"
#include "diff/sides/runtime.h"

namespace darter::diff {
namespace {

class Darter : public Runtime {
 public:
  explicit Darter(InterpreterOptions options) : options_(std::move(options)) {}

  Status Load(const Program& program) override {
    interpreter_.reset();
    ASSIGN_OR_RETURN(Model model, Model::FromFile(program.path));
    ASSIGN_OR_RETURN(interpreter_, Interpreter::Create(std::move(model), options_));
    ASSIGN_OR_RETURN(runner_, program.signature.empty()
                                  ? interpreter_->subgraph(0)
                                  : interpreter_->signature(program.signature));
    return {};
  }

  Result<Arrays> Invoke(const Arrays& inputs) override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      RETURN_IF_ERROR(runner_->Resize(runner_->inputs()[i], inputs[i].shape));
    }
    RETURN_IF_ERROR(runner_->Allocate());
    for (size_t i = 0; i < inputs.size(); ++i) {
      RETURN_IF_ERROR(runner_->Write(runner_->inputs()[i], inputs[i].tensor()));
    }
    RETURN_IF_ERROR(runner_->Invoke());
    Arrays outputs;
    for (const int32_t index : runner_->outputs()) {
      const Tensor& output = runner_->tensor(index);
      outputs.push_back(HasValues(output.type) ? Array::CopyOf(output) : Absent());
    }
    return outputs;
  }

 private:
  InterpreterOptions options_;
  std::optional<Interpreter> interpreter_;
  Runner* runner_ = nullptr;
};

}  // namespace

std::unique_ptr<Runtime> OpenDarter(InterpreterOptions options) {
  return std::make_unique<Darter>(std::move(options));
}

}  // namespace darter::diff
