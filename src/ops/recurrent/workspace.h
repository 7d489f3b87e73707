#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace darter::ops {

// Cuts scratch memory into arrays. With no memory it only measures, so that prepare and eval can
// share the code that lays the arrays out.
class Workspace {
 public:
  explicit Workspace(std::byte* memory = nullptr) : memory_(memory) {}

  template <typename T>
  std::span<T> Take(int64_t count) {
    const size_t offset = (bytes_ + alignof(T) - 1) / alignof(T) * alignof(T);
    bytes_ = offset + count * sizeof(T);
    if (memory_ == nullptr) return {};
    return {reinterpret_cast<T*>(memory_ + offset), static_cast<size_t>(count)};
  }

  size_t bytes() const { return bytes_; }

 private:
  std::byte* memory_;
  size_t bytes_ = 0;
};

// The scratch that a kernel takes when it is constructed from a Workspace and `arguments`.
template <typename Kernel, typename... Arguments>
size_t ScratchOf(const Arguments&... arguments) {
  Workspace workspace;
  [[maybe_unused]] const Kernel kernel(workspace, arguments...);
  return workspace.bytes();
}

}  // namespace darter::ops
