// Another runtime, through LiteRT's C API.

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "abi/types.h"
#include "base/check.h"
#include "diff/sides/runtime.h"

namespace darter::diff {
namespace {

constexpr const char* kRequired[] = {
    "TfLiteModelCreateFromFile",
    "TfLiteModelDelete",
    "TfLiteInterpreterOptionsCreate",
    "TfLiteInterpreterOptionsSetNumThreads",
    "TfLiteInterpreterOptionsSetErrorReporter",
    "TfLiteInterpreterCreate",
    "TfLiteInterpreterDelete",
    "TfLiteInterpreterGetInputTensor",
    "TfLiteInterpreterResizeInputTensor",
    "TfLiteInterpreterAllocateTensors",
    "TfLiteInterpreterInvoke",
    "TfLiteInterpreterGetOutputTensor",
    "TfLiteTensorType",
    "TfLiteTensorNumDims",
    "TfLiteTensorDim",
    "TfLiteTensorByteSize",
    "TfLiteTensorData",
};
constexpr const char* kForSignatures[] = {
    "TfLiteInterpreterGetSignatureRunner",  "TfLiteSignatureRunnerDelete",
    "TfLiteSignatureRunnerGetInputTensor",  "TfLiteSignatureRunnerResizeInputTensor",
    "TfLiteSignatureRunnerAllocateTensors", "TfLiteSignatureRunnerInvoke",
    "TfLiteSignatureRunnerGetOutputTensor",
};

Status RequireFunctions(void* library, std::span<const char* const> names) {
  for (const char* name : names) {
    REQUIRE(dlsym(library, name) != nullptr, "the library has no {}", name);
  }
  return {};
}

class CLibrary : public Runtime {
 public:
  CLibrary(void* library, int threads) : library_(library) {
    options_ = Call<void*>("TfLiteInterpreterOptionsCreate");
    Call("TfLiteInterpreterOptionsSetNumThreads", options_, threads);
    Call("TfLiteInterpreterOptionsSetErrorReporter", options_, &Report, &reported_);
  }

  Status Load(const Program& program) override {
    Delete("TfLiteSignatureRunnerDelete", runner_);
    Delete("TfLiteInterpreterDelete", interpreter_);
    Delete("TfLiteModelDelete", model_);
    program_ = program;
    model_ = Call<void*>("TfLiteModelCreateFromFile", program.path.c_str());
    REQUIRE(model_ != nullptr, "the library cannot read the model");
    interpreter_ = Call<void*>("TfLiteInterpreterCreate", model_, options_);
    RETURN_IF_ERROR(Outcome(interpreter_ != nullptr, "make an interpreter"));
    if (program.signature.empty()) return {};
    RETURN_IF_ERROR(RequireFunctions(library_, kForSignatures));
    runner_ =
        Call<void*>("TfLiteInterpreterGetSignatureRunner", interpreter_, program.signature.c_str());
    return Outcome(runner_ != nullptr, "find the signature");
  }

  Result<Arrays> Invoke(const Arrays& inputs) override {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const Shape& shape = inputs[i].shape;
      void* const input = AtPort<void*>("GetInputTensor", program_.inputs, i);
      RETURN_IF_ERROR(Outcome(input != nullptr, "find an input"));
      if (std::ranges::equal(ExtentsOf(input), shape)) continue;
      const int status =
          AtPort<int>("ResizeInputTensor", program_.inputs, i, shape.begin(), shape.rank());
      RETURN_IF_ERROR(Outcome(status == kTfLiteOk, "resize an input"));
    }
    RETURN_IF_ERROR(Outcome(OnEntry<int>("AllocateTensors") == kTfLiteOk, "allocate tensors"));
    for (int i = 0; i < std::ssize(inputs); ++i) {
      RETURN_IF_ERROR(Write(inputs[i], AtPort<void*>("GetInputTensor", program_.inputs, i)));
    }
    RETURN_IF_ERROR(Outcome(OnEntry<int>("Invoke") == kTfLiteOk, "run the model"));
    Arrays outputs;
    for (int i = 0; i < std::ssize(program_.outputs); ++i) {
      ASSIGN_OR_RETURN(outputs.emplace_back(),
                       Read(AtPort<void*>("GetOutputTensor", program_.outputs, i)));
    }
    return outputs;
  }

 private:
  static void Report(void* reported, const char* format, va_list arguments) {
    *static_cast<std::string*>(reported) += ": " + abi::Printed(format, arguments);
  }

  template <typename Return = void, typename... Arguments>
  Return Call(const std::string& name, Arguments... arguments) const {
    return reinterpret_cast<Return (*)(Arguments...)>(dlsym(library_, name.c_str()))(arguments...);
  }

  // Interpreters and signature runners have the same functions, under two prefixes.
  template <typename Return, typename... Arguments>
  Return OnEntry(const std::string& name, Arguments... arguments) const {
    if (runner_ != nullptr)
      return Call<Return>("TfLiteSignatureRunner" + name, runner_, arguments...);
    return Call<Return>("TfLiteInterpreter" + name, interpreter_, arguments...);
  }

  template <typename Return, typename... Arguments>
  Return AtPort(const std::string& name, const std::vector<std::string>& ports, int position,
                Arguments... arguments) const {
    if (runner_ != nullptr) return OnEntry<Return>(name, ports[position].c_str(), arguments...);
    return OnEntry<Return>(name, position, arguments...);
  }

  void Delete(const char* function, void*& object) const {
    if (object != nullptr) Call(function, std::exchange(object, nullptr));
  }

  Status Outcome(bool succeeded, std::string_view action) {
    const std::string reported = std::exchange(reported_, {});
    REQUIRE(succeeded, "the library failed to {}{}", action, reported);
    return {};
  }

  std::vector<int32_t> ExtentsOf(void* tensor) const {
    std::vector<int32_t> extents(std::max(Call<int32_t>("TfLiteTensorNumDims", tensor), 0));
    for (int i = 0; i < std::ssize(extents); ++i) {
      extents[i] = Call<int32_t>("TfLiteTensorDim", tensor, i);
    }
    return extents;
  }

  Status Write(const Array& array, void* tensor) const {
    const size_t size = array.bytes.size();
    if (array.type == DType::kString && dlsym(library_, "TfLiteTensorRealloc") != nullptr) {
      Call("TfLiteTensorRealloc", size, tensor);
    }
    void* const data = Call<void*>("TfLiteTensorData", tensor);
    REQUIRE(Call<size_t>("TfLiteTensorByteSize", tensor) == size && (data != nullptr || size == 0),
            "the library has no room for an input of {}", Describe(array.type, array.shape));
    array.bytes.copy(static_cast<char*>(data), size);
    return {};
  }

  Result<Array> Read(void* tensor) const {
    REQUIRE(tensor != nullptr, "the library lacks an output");
    ASSIGN_OR_RETURN(const DType type,
                     abi::ImportType(Call<TfLiteType>("TfLiteTensorType", tensor)));
    ASSIGN_OR_RETURN(const Shape shape, Shape::From(ExtentsOf(tensor)));
    const char* const data = Call<const char*>("TfLiteTensorData", tensor);
    const size_t size = data != nullptr ? Call<size_t>("TfLiteTensorByteSize", tensor) : 0;
    return Checked(type, shape, std::string(data, data + size));
  }

  void* library_;
  void* options_ = nullptr;
  void* model_ = nullptr;
  void* interpreter_ = nullptr;
  void* runner_ = nullptr;
  Program program_;
  std::string reported_;
};

}  // namespace

Result<std::unique_ptr<Runtime>> OpenCLibrary(void* library, int threads) {
  RETURN_IF_ERROR(RequireFunctions(library, kRequired));
  return std::unique_ptr<Runtime>(std::make_unique<CLibrary>(library, threads));
}

}  // namespace darter::diff
