#pragma once

#include <nanobind/nanobind.h>

#include <string_view>
#include <utility>

#include "darter/status.h"

namespace darter::python {

namespace nb = nanobind;

// Text from a model need not be UTF-8, so what is not becomes U+FFFD.
inline nb::str Text(std::string_view text) {
  PyObject* const decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

[[noreturn]] inline void Raise(PyObject* exception_type, const Status& failure) {
  PyErr_SetObject(exception_type, Text(failure.message()).ptr());
  throw nb::python_error();
}

inline void OkOrRaise(PyObject* exception_type, const Status& status) {
  if (!status.ok()) Raise(exception_type, status);
}

template <typename T>
T ValueOrRaise(PyObject* exception_type, Result<T> result) {
  OkOrRaise(exception_type, result.status());
  return *std::move(result);
}

}  // namespace darter::python
