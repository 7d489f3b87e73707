#include "darter/micro.h"

#include <optional>

#include "base/check.h"
#include "diff/sides/native.h"
#include "ops/table.h"

namespace darter::diff {
namespace {

class Micro : public Runtime {
 public:
  Status Load(const Program& program) override {
    ASSIGN_OR_RETURN(model_, Model::FromFile(program.path));
    for (const Signature& signature : model_->graph().signatures) {
      REQUIRE(signature.key != program.signature || signature.subgraph == 0,
              "it runs only the main subgraph");
    }
    while (true) {
      const Status status = interpreter_.Load(model_->graph().file, ops::AllOperators(), arena_);
      if (status.code() != StatusCode::kOutOfMemory ||
          interpreter_.arena_bytes() <= arena_.size()) {
        return status;
      }
      arena_.resize(interpreter_.arena_bytes());
    }
  }

  Result<Arrays> Invoke(const Arrays& inputs) override {
    for (int i = 0; i < interpreter_.num_inputs(); ++i) {
      const Tensor input = interpreter_.input(i);
      REQUIRE(input.shape == inputs[i].shape, "it cannot resize input {} from {} to {}", i,
              input.shape, inputs[i].shape);
      inputs[i].bytes.copy(static_cast<char*>(input.data), input.bytes);
    }
    RETURN_IF_ERROR(interpreter_.Invoke());
    Arrays outputs;
    for (int i = 0; i < interpreter_.num_outputs(); ++i) {
      outputs.push_back(Array::CopyOf(interpreter_.output(i)));
    }
    return outputs;
  }

 private:
  std::optional<Model> model_;
  std::vector<std::byte> arena_ = std::vector<std::byte>(1 << 20);
  micro::Interpreter interpreter_;
};

}  // namespace

std::unique_ptr<Runtime> OpenMicro() { return std::make_unique<Micro>(); }

}  // namespace darter::diff
