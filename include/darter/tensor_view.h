#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "darter/shape.h"

namespace darter {

// Typed, row-major access to elements that someone else owns. T may be const.
template <typename T>
class TensorView {
 public:
  constexpr TensorView(T* data, const Shape& shape) : data_(data), shape_(shape) {}
  constexpr operator TensorView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data_, shape_};
  }

  constexpr const Shape& shape() const { return shape_; }
  constexpr int32_t dim(int axis) const { return shape_[axis]; }
  constexpr int64_t size() const { return shape_.elements(); }
  constexpr T* data() const { return data_; }
  constexpr T* begin() const { return data_; }
  constexpr T* end() const { return data_ + size(); }
  constexpr std::span<T> flat() const { return {begin(), end()}; }

  constexpr T& operator[](const Index& index) const { return data_[shape_.OffsetOf(index)]; }

  // One coordinate per axis; none for a scalar.
  template <typename... Coordinates>
  constexpr T& operator()(Coordinates... at) const {
    assert(sizeof...(at) == shape_.rank());
    int64_t offset = 0;
    [[maybe_unused]] int axis = 0;
    ((offset = offset * shape_[axis++] + at), ...);
    return data_[offset];
  }

  // The tensor that remains when the leading axes are fixed at `prefix`.
  constexpr TensorView slice(const Index& prefix) const {
    const Shape rest = shape_.slice(prefix.rank(), shape_.rank());
    return {data_ + shape_.slice(0, prefix.rank()).OffsetOf(prefix) * rest.elements(), rest};
  }

 private:
  T* data_;
  Shape shape_;
};

}  // namespace darter
