#pragma once

// Tensors to and from NumPy arrays, through the buffer protocol, so that no NumPy version is
// compiled in. NumPy has no sub-byte types: their elements take one int8 or uint8 each.

#include <nanobind/nanobind.h>

#include <cstddef>
#include <span>
#include <string>

#include "darter/status.h"
#include "darter/tensor.h"
#include "python/errors.h"

namespace darter::python {

void ImportNumPy();

nb::handle NumPyType(DType type);

// A new array with a copy of the elements. Strings become an object array of bytes.
nb::object CopyToArray(const Tensor& tensor);

template <typename T>
nb::object CopyToArray(std::span<const T> values) {
  return CopyToArray(Tensor{.type = kDTypeOf<T>,
                            .shape = {static_cast<int32_t>(values.size())},
                            .data = const_cast<T*>(values.data()),
                            .bytes = values.size_bytes()});
}

// An array over the memory of `exporter`, which it keeps alive.
nb::object ViewAsArray(const Tensor& tensor, nb::handle exporter);

// The contiguous memory of an object, while this lives.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  bool TryOpen(nb::handle object);
  void Open(nb::handle object);

  std::span<std::byte> bytes() const {
    return {static_cast<std::byte*>(view_.buf), static_cast<size_t>(view_.len)};
  }
  std::span<const Py_ssize_t> shape() const {
    return {view_.shape, static_cast<size_t>(view_.ndim)};
  }

 private:
  Py_buffer view_{};
};

// A Python value as a tensor: the array's own memory if it is laid out as one, or else a copy.
class ArrayReader {
 public:
  // Never converts between element types. The tensor lasts as long as the reader.
  Result<Tensor> Read(nb::handle value, DType type);

 private:
  Result<Tensor> ReadStrings(nb::handle array);
  Status Pack(Tensor& tensor);

  Buffer buffer_;
  std::string encoded_;
};

}  // namespace darter::python
