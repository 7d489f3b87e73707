#pragma once

#include <string>

#include "darter/status.h"

namespace darter::delegates {

// A shared library. It is never unloaded, as threads and exit handlers of its own may remain.
class Library {
 public:
  static Result<Library> Open(const std::string& path);

  // Null if there is none.
  template <typename T>
  T* Find(const char* symbol) const {
    return reinterpret_cast<T*>(Address(symbol));
  }

 private:
  explicit Library(void* handle) : handle_(handle) {}
  void* Address(const char* symbol) const;

  void* handle_;
};

}  // namespace darter::delegates
