#include "delegates/eager/tensorflow.h"

#include <algorithm>
#include <type_traits>

#include "base/check.h"
#include "darter/packed_views.h"
#include "delegates/library.h"
#include "ops/layout/outputs.h"

namespace darter::delegates {
namespace {

struct ContextOptions;
struct Op;
struct OpLibrary;
struct Registry;  // A TF_Graph, which knows the operators.

// A TF_Buffer.
struct Blob {
  const char* data;
  size_t size;
  void (*release)(void*, size_t);
};

// A TF_TString. All zeros is the empty one.
struct Text {
  uint64_t words[3];
};
using FreeText = void(Text*);

// A ConfigProto that asks for so many threads within an operator, one between them, and no GPU.
std::string Config(int threads) {
  constexpr char kNoGpu[] = "\x0A\x07\x0A\x03GPU\x10\x00";
  return std::string(kNoGpu, sizeof(kNoGpu) - 1) + '\x10' +
         static_cast<char>(std::min(threads, 127)) + "\x28\x01";
}

}  // namespace

// Each function: our name for it, TensorFlow's, and its type.
#define DARTER_TENSORFLOW_API(F)                                                            \
  F(new_outcome, "TF_NewStatus", Outcome*())                                                \
  F(delete_outcome, "TF_DeleteStatus", void(Outcome*))                                      \
  F(code, "TF_GetCode", int(const Outcome*))                                                \
  F(message, "TF_Message", const char*(const Outcome*))                                     \
  F(new_options, "TFE_NewContextOptions", ContextOptions*())                                \
  F(set_config, "TFE_ContextOptionsSetConfig",                                              \
    void(ContextOptions*, const void*, size_t, Outcome*))                                   \
  F(delete_options, "TFE_DeleteContextOptions", void(ContextOptions*))                      \
  F(new_context, "TFE_NewContext", Context*(const ContextOptions*, Outcome*))               \
  F(delete_context, "TFE_DeleteContext", void(Context*))                                    \
  F(is_stateful, "TF_OpIsStateful", int(const char*, Outcome*))                             \
  F(new_registry, "TF_NewGraph", Registry*())                                               \
  F(delete_registry, "TF_DeleteGraph", void(Registry*))                                     \
  F(new_blob, "TF_NewBuffer", Blob*())                                                      \
  F(delete_blob, "TF_DeleteBuffer", void(Blob*))                                            \
  F(definition, "TF_GraphGetOpDef", void(Registry*, const char*, Blob*, Outcome*))          \
  F(load_library, "TF_LoadLibrary", OpLibrary*(const char*, Outcome*))                      \
  F(delete_library, "TF_DeleteLibraryHandle", void(OpLibrary*))                             \
  F(new_op, "TFE_NewOp", Op*(Context*, const char*, Outcome*))                              \
  F(delete_op, "TFE_DeleteOp", void(Op*))                                                   \
  F(set_attribute, "TFE_OpSetAttrValueProto",                                               \
    void(Op*, const char*, const void*, size_t, Outcome*))                                  \
  F(add_input, "TFE_OpAddInput", void(Op*, TensorHandle*, Outcome*))                        \
  F(execute, "TFE_Execute", void(Op*, TensorHandle**, int*, Outcome*))                      \
  F(new_handle, "TFE_NewTensorHandle", TensorHandle*(const Dense*, Outcome*))               \
  F(delete_handle, "TFE_DeleteTensorHandle", void(TensorHandle*))                           \
  F(type, "TFE_TensorHandleDataType", int(TensorHandle*))                                   \
  F(rank, "TFE_TensorHandleNumDims", int(TensorHandle*, Outcome*))                          \
  F(extent, "TFE_TensorHandleDim", int64_t(TensorHandle*, int, Outcome*))                   \
  F(resolve, "TFE_TensorHandleResolve", Dense*(TensorHandle*, Outcome*))                    \
  F(allocate, "TF_AllocateTensor", Dense*(int, const int64_t*, int, size_t))                \
  F(adopt, "TF_NewTensor",                                                                  \
    Dense*(int, const int64_t*, int, void*, size_t, void (*)(void*, size_t, void*), void*)) \
  F(delete_dense, "TF_DeleteTensor", void(Dense*))                                          \
  F(data, "TF_TensorData", void*(const Dense*))                                             \
  F(set_text, "TF_StringCopy", void(Text*, const char*, size_t))                            \
  F(text_data, "TF_StringGetDataPointer", const char*(const Text*))                         \
  F(text_size, "TF_StringGetSize", size_t(const Text*))                                     \
  F(free_text, "TF_StringDealloc", FreeText)

struct TensorFlow::Api {
#define DARTER_MEMBER(name, symbol, ...) std::add_pointer_t<__VA_ARGS__> name;
  DARTER_TENSORFLOW_API(DARTER_MEMBER)
#undef DARTER_MEMBER
};

TensorFlow::TensorFlow() : api_(std::make_unique<Api>()) {}

TensorFlow::~TensorFlow() {
  if (context_ != nullptr) api_->delete_context(context_);
  if (outcome_ != nullptr) api_->delete_outcome(outcome_);
}

Result<std::unique_ptr<TensorFlow>> TensorFlow::Open(const std::string& library, int threads) {
  std::unique_ptr<TensorFlow> tensorflow(new TensorFlow());
  RETURN_IF_ERROR(tensorflow->Start(library, threads));
  return tensorflow;
}

Status TensorFlow::Start(const std::string& library, int threads) {
  ASSIGN_OR_RETURN(const Library opened, Library::Open(library));
  const char* missing = nullptr;
  const auto find = [&]<typename T>(T*& function, const char* symbol) {
    function = opened.Find<T>(symbol);
    if (function == nullptr && missing == nullptr) missing = symbol;
  };
#define DARTER_FIND(name, symbol, ...) find(api_->name, symbol);
  DARTER_TENSORFLOW_API(DARTER_FIND)
#undef DARTER_FIND
  REQUIRE(missing == nullptr, "{} is not TensorFlow's library, as it lacks {}", library, missing);
  outcome_ = api_->new_outcome();
  const std::shared_ptr<ContextOptions> options(api_->new_options(), api_->delete_options);
  const std::string config = Config(threads);
  api_->set_config(options.get(), config.data(), config.size(), outcome_);
  RETURN_IF_ERROR(Check());
  context_ = api_->new_context(options.get(), outcome_);
  return Check();
}

Status TensorFlow::Check() const {
  REQUIRE(api_->code(outcome_) == 0, "TensorFlow says: {}", api_->message(outcome_));
  return {};
}

TensorFlow::Handle TensorFlow::Own(TensorHandle* handle) const {
  return {handle, api_->delete_handle};
}

std::optional<bool> TensorFlow::IsStateful(const flex::NodeDef& def) {
  const int is_stateful = api_->is_stateful(std::string(def.op).c_str(), outcome_);
  return Check().ok() ? std::optional(is_stateful != 0) : std::nullopt;
}

Status TensorFlow::CheckInputCount(const flex::NodeDef& def, size_t count) {
  const std::shared_ptr<Registry> registry(api_->new_registry(), api_->delete_registry);
  const std::shared_ptr<Blob> definition(api_->new_blob(), api_->delete_blob);
  api_->definition(registry.get(), std::string(def.op).c_str(), definition.get(), outcome_);
  RETURN_IF_ERROR(Check());
  const size_t wanted = flex::InputCount({definition->data, definition->size}).value_or(count);
  REQUIRE(count == wanted, "it takes {} inputs, not {}", wanted, count);
  return {};
}

Status TensorFlow::LoadOperators(const std::string& library) {
  // Deleting the handle leaves the operators registered.
  api_->delete_library(api_->load_library(library.c_str(), outcome_));
  return Check();
}

Result<std::vector<TensorFlow::Handle>> TensorFlow::Execute(const flex::NodeDef& def,
                                                            std::span<const Handle> inputs,
                                                            size_t num_outputs) {
  const std::shared_ptr<Op> op(api_->new_op(context_, std::string(def.op).c_str(), outcome_),
                               api_->delete_op);
  RETURN_IF_ERROR(Check());
  for (const auto& [name, value] : def.attributes) {
    if (name.starts_with('_')) continue;  // Notes for TensorFlow's own graph passes.
    api_->set_attribute(op.get(), std::string(name).c_str(), value.data(), value.size(), outcome_);
    RETURN_IF_ERROR(Check());
  }
  for (const Handle& input : inputs) {
    api_->add_input(op.get(), input.get(), outcome_);
    RETURN_IF_ERROR(Check());
  }
  std::vector<TensorHandle*> results(num_outputs);
  int count = static_cast<int>(num_outputs);
  api_->execute(op.get(), results.data(), &count, outcome_);
  RETURN_IF_ERROR(Check());
  std::vector<Handle> outputs(count);
  for (int i = 0; i < count; ++i) outputs[i] = Own(results[i]);
  REQUIRE(outputs.size() == num_outputs, "it has {} outputs, not {}", count, num_outputs);
  return outputs;
}

TensorFlow::Dense* TensorFlow::NewStrings(const Tensor& tensor,
                                          std::span<const int64_t> extents) const {
  const StringsView strings(tensor);
  auto* const texts = new Text[strings.size()]();
  for (int64_t i = 0; i < strings.size(); ++i) {
    api_->set_text(&texts[i], strings[i].data(), strings[i].size());
  }
  const auto release = [](void* data, size_t bytes, void* free_text) {
    auto* const owned = static_cast<Text*>(data);
    for (Text& text : std::span(owned, bytes / sizeof(Text))) {
      reinterpret_cast<FreeText*>(free_text)(&text);
    }
    delete[] owned;
  };
  return api_->adopt(flex::TensorFlowType(DType::kString), extents.data(), tensor.rank(), texts,
                     strings.size() * sizeof(Text), release,
                     reinterpret_cast<void*>(api_->free_text));
}

Result<TensorFlow::Handle> TensorFlow::Import(const Tensor& tensor) {
  const int type = flex::TensorFlowType(tensor.type);
  if (type == 0) return Unsupported("TensorFlow has no type {}", tensor.type);
  const std::vector<int64_t> extents(tensor.shape.begin(), tensor.shape.end());
  const bool is_text = tensor.type == DType::kString;
  const std::shared_ptr<Dense> dense(
      is_text ? NewStrings(tensor, extents)
              : api_->allocate(type, extents.data(), tensor.rank(), tensor.bytes),
      api_->delete_dense);
  if (dense == nullptr || (!is_text && tensor.bytes != 0 && api_->data(dense.get()) == nullptr)) {
    return Fail(StatusCode::kOutOfMemory, "TensorFlow has no memory for {} bytes", tensor.bytes);
  }
  if (!is_text) ops::CopyBytes(api_->data(dense.get()), tensor.data, tensor.bytes);
  Handle handle = Own(api_->new_handle(dense.get(), outcome_));
  RETURN_IF_ERROR(Check());
  return handle;
}

Result<Shape> TensorFlow::ShapeOf(const Handle& value, DType type) {
  REQUIRE(api_->type(value.get()) == flex::TensorFlowType(type),
          "the model declares {}, but TensorFlow gives its type number {}", type,
          api_->type(value.get()));
  const int rank = api_->rank(value.get(), outcome_);
  RETURN_IF_ERROR(Check());
  std::vector<int64_t> extents(rank);
  for (int axis = 0; axis < rank; ++axis) extents[axis] = api_->extent(value.get(), axis, outcome_);
  return Shape::From(std::span<const int64_t>(extents));
}

Status TensorFlow::Export(const Handle& value, OpContext& node, int output) {
  Tensor& tensor = node.output(output);
  ASSIGN_OR_RETURN(const Shape shape, ShapeOf(value, tensor.type));
  const std::shared_ptr<Dense> dense(api_->resolve(value.get(), outcome_), api_->delete_dense);
  RETURN_IF_ERROR(Check());
  const void* const data = api_->data(dense.get());
  if (tensor.type != DType::kString) {
    RETURN_IF_ERROR(node.SetShape(output, shape));
    ops::CopyBytes(tensor.data, data, tensor.bytes);
    return {};
  }
  return ops::WriteStrings(node, output, shape, [&](auto emit) {
    for (const Text& text : std::span(static_cast<const Text*>(data), shape.elements())) {
      emit(std::string_view(api_->text_data(&text), api_->text_size(&text)));
    }
  });
}

}  // namespace darter::delegates
