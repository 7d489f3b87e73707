#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "darter/export.h"
#include "darter/status.h"

namespace darter {

inline constexpr int kMaxRank = 8;

// Up to kMaxRank integers, one per axis, held inline.
template <typename Self>
class PerAxis {
 public:
  constexpr PerAxis() = default;
  constexpr PerAxis(std::initializer_list<int32_t> values) {
    for (const int32_t value : values) push_back(value);
  }
  static constexpr Self Filled(int rank, int32_t value) {
    Self result;
    for (int i = 0; i < rank; ++i) result.push_back(value);
    return result;
  }

  constexpr int rank() const { return rank_; }
  constexpr int32_t operator[](int axis) const { return values_[axis]; }
  constexpr int32_t& operator[](int axis) { return values_[axis]; }
  constexpr int32_t back() const { return values_[rank_ - 1]; }
  constexpr int32_t& back() { return values_[rank_ - 1]; }
  constexpr const int32_t* begin() const { return values_; }
  constexpr const int32_t* end() const { return values_ + rank_; }
  constexpr std::span<const int32_t> span() const { return {begin(), end()}; }

  constexpr void push_back(int32_t value) {
    assert(rank_ < kMaxRank);
    values_[rank_++] = value;
  }

  // The axes from `first` up to `last`.
  constexpr Self slice(int first, int last) const {
    Self result;
    for (int i = first; i < last; ++i) result.push_back(values_[i]);
    return result;
  }

  friend constexpr bool operator==(const Self& a, const Self& b) {
    if (a.rank() != b.rank()) return false;
    for (int i = 0; i < a.rank(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  int32_t values_[kMaxRank] = {};
  int32_t rank_ = 0;
};

// The position of one element.
class Index : public PerAxis<Index> {
 public:
  using PerAxis::PerAxis;
};

// The extents of a row-major tensor. The default is a scalar: rank 0, one element.
class Shape : public PerAxis<Shape> {
 public:
  using PerAxis::PerAxis;

  // For extents from outside: refuses a rank above kMaxRank and a negative or huge extent.
  DARTER_API static Result<Shape> From(std::span<const int32_t> extents);
  DARTER_API static Result<Shape> From(std::span<const int64_t> extents);

  constexpr int64_t elements() const { return elements(0, rank()); }
  constexpr int64_t elements(int first, int last) const {
    int64_t count = 1;
    for (int i = first; i < last; ++i) count *= (*this)[i];
    return count;
  }

  constexpr int64_t OffsetOf(const Index& index) const {
    assert(index.rank() == rank());
    int64_t offset = 0;
    for (int i = 0; i < rank(); ++i) offset = offset * (*this)[i] + index[i];
    return offset;
  }

  constexpr Index IndexAt(int64_t offset) const {
    Index index = Index::Filled(rank(), 0);
    for (int i = rank() - 1; i >= 0; --i) {
      index[i] = static_cast<int32_t>(offset % (*this)[i]);
      offset /= (*this)[i];
    }
    return index;
  }
};

// Every index of a shape, in row-major order: `for (const Index& at : Indices(shape))`.
class Indices {
 public:
  struct End {};

  class Iterator {
   public:
    constexpr explicit Iterator(const Shape& shape)
        : shape_(shape), index_(Index::Filled(shape.rank(), 0)), left_(shape.elements()) {}
    constexpr const Index& operator*() const { return index_; }
    constexpr bool operator==(End /*end*/) const { return left_ == 0; }
    constexpr Iterator& operator++() {
      --left_;
      for (int i = shape_.rank() - 1; i >= 0 && ++index_[i] == shape_[i]; --i) index_[i] = 0;
      return *this;
    }

   private:
    Shape shape_;
    Index index_;
    int64_t left_;
  };

  constexpr explicit Indices(const Shape& shape) : shape_(shape) {}
  constexpr Iterator begin() const { return Iterator(shape_); }
  static constexpr End end() { return {}; }

 private:
  Shape shape_;
};

}  // namespace darter
