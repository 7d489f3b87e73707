#include "python/arrays.h"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "base/check.h"
#include "darter/packed_views.h"
#include "toolkit/array.h"

namespace darter::python {
namespace {

// Held for the life of the process.
struct NumPy {
  nb::handle asarray;
  nb::handle dtype;
  nb::handle empty;
  nb::handle ndarray;
  nb::handle dtype_attribute;
  std::array<nb::handle, kNumDTypes> dtypes;
} numpy;

bool IsSubByte(DType type) { return BitsOf(type) == 2 || BitsOf(type) == 4; }

nb::object TypeName(DType type) {
  using enum DType;
  switch (type) {
    case kString:
      return nb::str("bytes");
    case kResource:
    case kVariant:
      return nb::str("object");
    case kInt2:
    case kInt4:
      return nb::str("int8");
    case kUInt4:
      return nb::str("uint8");
    case kBFloat16:
    case kFloat8E4M3:
    case kFloat8E5M2:
      return nb::module_::import_("ml_dtypes").attr(Text(Name(type)));
    default:
      return Text(Name(type));
  }
}

nb::object TupleOf(const Shape& shape) {
  nb::object tuple = nb::steal(PyTuple_New(shape.rank()));
  if (!tuple.is_valid()) throw nb::python_error();
  for (int i = 0; i < shape.rank(); ++i) {
    PyTuple_SetItem(tuple.ptr(), i, nb::int_(shape[i]).release().ptr());
  }
  return tuple;
}

Result<Shape> ShapeOf(const Buffer& buffer) {
  std::array<int64_t, PyBUF_MAX_NDIM> extents;
  std::ranges::copy(buffer.shape(), extents.begin());
  return Shape::From(std::span<const int64_t>(extents.data(), buffer.shape().size()));
}

// The elements of an array of objects.
std::span<PyObject*> ObjectsIn(const Buffer& buffer) {
  const std::span<std::byte> bytes = buffer.bytes();
  return {reinterpret_cast<PyObject**>(bytes.data()), bytes.size() / sizeof(PyObject*)};
}

nb::object StringsToArray(const Tensor& tensor) {
  const StringsView strings(tensor);
  nb::object array = numpy.empty(TupleOf(tensor.shape), "object");
  Buffer buffer;
  buffer.Open(array);
  for (int64_t i = 0; PyObject*& item : ObjectsIn(buffer)) {
    const std::string_view text = strings[i++];
    nb::handle(std::exchange(item, nb::bytes(text.data(), text.size()).release().ptr())).dec_ref();
  }
  return array;
}

Result<std::string_view> TextOf(nb::handle item) {
  if (nb::isinstance<nb::bytes>(item)) {
    const auto bytes = nb::borrow<nb::bytes>(item);
    return std::string_view(bytes.c_str(), bytes.size());
  }
  std::string_view text;
  REQUIRE(nb::try_cast(item, text), "it takes bytes or Unicode text, not {}",
          nb::inst_name(item).c_str());
  return text;
}

}  // namespace

void ImportNumPy() {
  const nb::module_ module = nb::module_::import_("numpy");
  const auto hold = [&](const char* name) { return nb::getattr(module, name).release(); };
  numpy = {.asarray = hold("asarray"),
           .dtype = hold("dtype"),
           .empty = hold("empty"),
           .ndarray = hold("ndarray"),
           .dtype_attribute = PyUnicode_InternFromString("dtype"),
           .dtypes = {}};
}

nb::handle NumPyType(DType type) {
  nb::handle& dtype = numpy.dtypes[static_cast<int>(type)];
  if (!dtype.is_valid()) dtype = numpy.dtype(TypeName(type)).release();
  return dtype;
}

nb::object CopyToArray(const Tensor& tensor) {
  if (tensor.type == DType::kString) return StringsToArray(tensor);
  nb::object array = numpy.empty(TupleOf(tensor.shape), NumPyType(tensor.type));
  Buffer buffer;
  buffer.Open(array);
  const std::span<std::byte> out = buffer.bytes();
  if (IsSubByte(tensor.type)) {
    const SubByteView packed(tensor);
    for (int64_t i = 0; i < std::ssize(out); ++i) out[i] = static_cast<std::byte>(packed[i]);
  } else {
    std::ranges::copy(tensor.raw().first(out.size()), out.begin());
  }
  return array;
}

nb::object ViewAsArray(const Tensor& tensor, nb::handle exporter) {
  return numpy.ndarray(TupleOf(tensor.shape), NumPyType(tensor.type), exporter);
}

bool Buffer::TryOpen(nb::handle object) {
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_ND) == 0) return true;
  PyErr_Clear();
  return false;
}

void Buffer::Open(nb::handle object) {
  if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_ND) != 0) throw nb::python_error();
}

Result<Tensor> ArrayReader::Read(nb::handle value, DType type) {
  if (type == DType::kString) return ReadStrings(numpy.asarray(value, "object", "C"));
  REQUIRE(type != DType::kResource && type != DType::kVariant, "a {} is not an array", type);

  const nb::handle wanted = NumPyType(type);
  if (!value.type().is(numpy.ndarray) || !nb::getattr(value, numpy.dtype_attribute).is(wanted) ||
      !buffer_.TryOpen(value)) {
    const nb::object array = numpy.asarray(value);
    const nb::object given = array.attr("dtype").attr("newbyteorder")("=");
    REQUIRE(given.equal(wanted), "it takes {}, not {}", nb::str(wanted).c_str(),
            nb::str(given.attr("name")).c_str());
    buffer_.Open(numpy.asarray(array, wanted, "C"));
  }
  Tensor tensor{.type = type, .data = buffer_.bytes().data(), .bytes = buffer_.bytes().size()};
  ASSIGN_OR_RETURN(tensor.shape, ShapeOf(buffer_));
  if (IsSubByte(type)) RETURN_IF_ERROR(Pack(tensor));
  return tensor;
}

Result<Tensor> ArrayReader::ReadStrings(nb::handle array) {
  buffer_.Open(array);
  ASSIGN_OR_RETURN(const Shape shape, ShapeOf(buffer_));
  std::vector<std::string_view> texts;
  texts.reserve(shape.elements());
  for (PyObject* const item : ObjectsIn(buffer_)) {
    ASSIGN_OR_RETURN(texts.emplace_back(), TextOf(item != nullptr ? item : Py_None));
  }
  ASSIGN_OR_RETURN(Array strings, FromStrings([&](int64_t i) { return texts[i]; }, shape));
  encoded_ = std::move(strings.bytes);
  return Tensor{DType::kString, shape, {}, encoded_.data(), encoded_.size()};
}

Status ArrayReader::Pack(Tensor& tensor) {
  const std::span<const std::byte> values = tensor.raw();
  ASSIGN_OR_RETURN(tensor.bytes, ByteSize(tensor.type, tensor.shape));
  encoded_.resize(tensor.bytes);
  tensor.data = encoded_.data();
  SubByteView packed(tensor);
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const int32_t value = tensor.type == DType::kUInt4 ? std::to_integer<int32_t>(values[i])
                                                       : std::to_integer<int8_t>(values[i]);
    packed.Set(i, value);
    REQUIRE(packed[i] == value, "{} does not fit {}", value, tensor.type);
  }
  return {};
}

}  // namespace darter::python
