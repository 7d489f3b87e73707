#include "python/registerers.h"

#include <dlfcn.h>

#include <memory>

#include "base/check.h"
#include "python/errors.h"
#include "tensorflow/lite/op_resolver.h"

namespace darter::python {
namespace {

Dl_info LibraryOf(const void* symbol) {
  Dl_info library{};
  return dladdr(symbol, &library) != 0 ? library : Dl_info{};
}

}  // namespace

bool IsRegisterer(const std::string& name) {
  const Dl_info library = LibraryOf(dlsym(RTLD_DEFAULT, name.c_str()));
  if (library.dli_fbase == nullptr) return false;
  const std::unique_ptr<void, int (*)(void*)> handle(
      dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  return handle != nullptr &&
         LibraryOf(dlsym(handle.get(), "DarterOpResolverV1")).dli_fbase == library.dli_fbase;
}

abi::CustomNodes::FindKernel CallRegisterers(std::span<const std::string> names) {
  using Registerer = void (*)(tflite::MutableOpResolver*);
  tflite::MutableOpResolver resolver;
  for (const std::string& name : names) {
    if (!IsRegisterer(name)) Raise(PyExc_ValueError, Invalid("{} is not a registerer", name));
    reinterpret_cast<Registerer>(dlsym(RTLD_DEFAULT, name.c_str()))(&resolver);
  }
  return [resolver](const Node& node) -> std::optional<TfLiteRegistration> {
    const TfLiteRegistration* const kernel =
        node.code == OpCode::kCustom
            ? resolver.FindOp(std::string(node.custom_name).c_str(), node.version)
            : resolver.FindOp(static_cast<tflite::BuiltinOperator>(node.code), node.version);
    if (kernel == nullptr) return {};
    return *kernel;
  };
}

}  // namespace darter::python
