#include "diff/sides/native.h"

#include <dlfcn.h>

#include "base/check.h"

namespace darter::diff {

Result<std::unique_ptr<Runtime>> OpenNamed(const std::string& name, const SideOptions& options) {
  if (name == "micro") return OpenMicro();
  if (name == "eager") {
    return OpenDarter(
        {.threads = options.threads, .delegation = {.eager = {.prefer_native = false}}});
  }
  return OpenDarter({.backend = name == "reference" ? Backend::kReference : Backend::kCpu,
                     .threads = options.threads,
                     .isa = name.starts_with("cpu:") ? name.substr(4) : ""});
}

Result<std::unique_ptr<Runtime>> OpenLibrary(const std::string& path, const SideOptions& options) {
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  REQUIRE(library != nullptr, "{}", dlerror());
  if (dlsym(library, "tflite_plugin_create_delegate") == nullptr) {
    REQUIRE(dlsym(library, "TfLiteInterpreterCreate") != nullptr,
            "it has neither tflite_plugin_create_delegate nor TfLiteInterpreterCreate");
    return OpenCLibrary(library, options.threads);
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<Delegate> plugin,
                   LoadDelegate(path, options.delegate_options));
  return OpenDarter({.threads = options.threads, .delegation = {.delegates = {plugin}}});
}

}  // namespace darter::diff
