#include "delegates/library.h"

#include <dlfcn.h>

#include "base/check.h"

namespace darter::delegates {

Result<Library> Library::Open(const std::string& path) {
  REQUIRE(!path.empty() && path.find('\0') == std::string::npos,
          "the path of a library may neither be empty nor hold a null character");
  void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return Fail(StatusCode::kIo, "cannot open a library: {}", dlerror());
  return Library(handle);
}

void* Library::Address(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace darter::delegates
