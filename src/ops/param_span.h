#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace darter::ops {

// How prepared parameters refer to an array from NewArray. It has one layout on 32-bit and 64-bit
// processors, so that a desktop can prepare parameters for a microcontroller's flash. For that,
// parameters hold no other pointer, no std::span and no size_t.
template <typename T>
class ParamSpan {
 public:
  ParamSpan() = default;
  ParamSpan(T* data, size_t size) : data_(data), size_(size) {}
  ParamSpan(std::span<std::remove_const_t<T>> values)
      : data_(values.data()), size_(values.size()) {}
  operator std::span<const T>() const { return {data_, size_}; }

  T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) const { return data_[i]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

 private:
  alignas(8) T* data_ = nullptr;
  alignas(8) size_t size_ = 0;
};

}  // namespace darter::ops
